#include "run/delivery.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    RESERVED_BYTES = 32 * 1024, /* a short receipt fits, whatever its message */
    SHORT_TEXT_BYTES = 256,
};

static int reserve(int dir_fd, struct receipt_file *file)
{
    scoped(fd) int fd = openat(dir_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, file->mode);
    if (fd < 0 && errno == EOPNOTSUPP)
        return file_publish(dir_fd, path_name(file->path), "\n", 1, file->mode, PUBLISH_REPLACE);
    if (fd < 0 ||
        (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, RESERVED_BYTES) < 0 && errno != EOPNOTSUPP))
        return -1;
    file->reserved_fd = fd_take(&fd);
    return 0;
}

int receipt_file_reserve(struct arena *arena, const char *path, mode_t mode,
                         struct receipt_file *file, struct error *error)
{
    char folder[PATH_MAX];
    struct stat status;
    const char *name = path_name(path);
    if (text_equal(name, "-"))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "cannot write the receipt to \"-\"; for stdout, use --receipt-fd 1");
    if (!realpath(path_parent(arena, path), folder))
        return fail_system(error, "cannot write the receipt %s", path);
    if (!*name || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
        text_equal(folder, "/dev") || path_within(folder, "/proc"))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "cannot write the receipt %s, which is not a regular file; name one, or use "
                    "--receipt-fd",
                    path);
    struct receipt_file reserved = {path_join(arena, folder, name), mode, -1};
    scoped(fd) int dir_fd = open_no_links(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    if (dir_fd < 0 || reserve(dir_fd, &reserved) < 0 ||
        (unlinkat(dir_fd, name, 0) < 0 && errno != ENOENT)) {
        fd_release(&reserved.reserved_fd);
        return fail_system(error, "cannot write the receipt %s", path);
    }
    *file = reserved;
    return 0;
}

static int rename_away(struct arena *arena, int dir_fd, const char *name, const char *run_id)
{
    return renameat2(dir_fd, name, dir_fd, arena_printf(arena, "%.200s.tallybox-%s", name, run_id),
                     RENAME_NOREPLACE);
}

/* The run may have removed a directory on the way to the receipt, or put a symlink in its place. */
static int reopen_folder(struct arena *arena, const char *path, const char *run_id)
{
    const int fd = open_no_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
    if (fd >= 0 || (errno != ENOENT && errno != ELOOP && errno != ENOTDIR))
        return fd;
    const char *name = path_name(path);
    scoped(fd) int parent_fd = reopen_folder(arena, path_parent(arena, path), run_id);
    if (parent_fd < 0 || (rename_away(arena, parent_fd, name, run_id) < 0 && errno != ENOENT) ||
        mkdirat(parent_fd, name, 0777) < 0)
        return -1;
    return open_no_links(parent_fd, name, O_PATH | O_DIRECTORY, 0);
}

static int link_reserved(struct arena *arena, struct receipt_file *file, int dir_fd,
                         const struct buffer *bytes)
{
    /* If a long receipt does not fit, the reserved space stays held for a shortened one. */
    if (file->reserved_fd >= 0 && bytes->size > RESERVED_BYTES &&
        fallocate(file->reserved_fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes->size) < 0 &&
        errno != EOPNOTSUPP)
        return -1;
    scoped(fd) int fd = fd_take(&file->reserved_fd);
    if (fd < 0 || fd_write_all(fd, bytes->data, bytes->size) < 0)
        return -1;
    return linkat(AT_FDCWD, arena_printf(arena, "/proc/self/fd/%d", fd), dir_fd,
                  path_name(file->path), AT_SYMLINK_FOLLOW);
}

static int write_file(struct receipt_file *file, const struct buffer *bytes, const char *run_id)
{
    scoped(arena) struct arena arena = {0};
    if (!file->path)
        return 0;
    const char *name = path_name(file->path);
    scoped(fd) int dir_fd = reopen_folder(&arena, path_parent(&arena, file->path), run_id);
    if (dir_fd < 0 || (unlinkat(dir_fd, name, 0) < 0 && errno == EISDIR &&
                       rename_away(&arena, dir_fd, name, run_id) < 0))
        return -1;
    if (link_reserved(&arena, file, dir_fd, bytes) == 0)
        return 0;
    return file_publish(dir_fd, name, bytes->data, bytes->size, file->mode, PUBLISH_REPLACE);
}

/* Also syncs the directories that lead to the file, since they may be as new as it is. */
static int sync_file(const char *path)
{
    scoped(arena) struct arena arena = {0};
    for (bool is_file = true; path; is_file = false) {
        scoped(fd) int fd = open_no_links(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0);
        if ((fd < 0 && (is_file || errno != EACCES)) ||
            (fd >= 0 && fsync(fd) < 0 && (is_file || errno != EINVAL)))
            return -1;
        path = path[1] ? path_parent(&arena, path) : NULL;
    }
    return 0;
}

/* A receipt without the parts that grow with a run. They read as not observed, or as truncated. */
static struct receipt shortened(const struct receipt *whole)
{
    struct receipt brief = {
        .contract_digest = whole->contract_digest,
        .run_id = whole->run_id,
        .id = whole->id && strlen(whole->id) <= SHORT_TEXT_BYTES ? whole->id : NULL,
        .started_at = whole->started_at,
        .finished_at = whole->finished_at,
        .verdict = whole->verdict,
        .exit = whole->exit,
        .enforcement = whole->enforcement,
        .out = whole->out,
        .err = whole->err,
        .resources = whole->resources,
        .usage = whole->usage,
    };
    struct changes_record changes = {0};
    if (json_get_count(whole->changes, "count", &changes.count)) {
        changes.truncated = changes.count > 0;
        brief.changes = changes_to_json(&changes);
    }
    return brief;
}

static int write_descriptor(struct delivery *delivery, const struct buffer *bytes)
{
    const int fd = fd_take(&delivery->fd);
    if (fd < 0 || fd_write_all(fd, bytes->data, bytes->size) < 0)
        return fd < 0 ? 0 : -1;
    /* EINVAL means a pipe, which cannot be synced. */
    return !delivery->sync || fsync(fd) == 0 || errno == EINVAL ? 0 : -1;
}

/*
 * Gives the first place that could not be written, or NULL. The descriptor comes last, since what
 * went there cannot be taken back.
 */
static const char *write_all(struct delivery *delivery, const struct receipt *receipt,
                             const struct signing_key *key, bool keeps_going)
{
    struct receipt_file *const files[] = {&delivery->named, &delivery->own};
    scoped(buffer) struct buffer bytes = {0};
    receipt_seal(receipt, key, &bytes);
    for (size_t i = 0; i < COUNT(files); i++) {
        if (write_file(files[i], &bytes, receipt->run_id) == 0 &&
            (!delivery->sync || sync_file(files[i]->path) == 0 || keeps_going))
            continue;
        if (!keeps_going)
            return files[i]->path;
        scoped(buffer) struct buffer fewer = {0};
        struct receipt brief = shortened(receipt);
        receipt_seal(&brief, key, &fewer);
        json_release(&brief.changes);
        write_file(files[i], &fewer, receipt->run_id);
    }
    return write_descriptor(delivery, &bytes) < 0 ? "--receipt-fd" : NULL;
}

static int fail_unwritten(struct error *verdict, const char *place)
{
    return fail_errno(verdict, REASON_LAUNCHER_ERROR,
                      "the run's outcome was %s, but its receipt cannot be written to %s",
                      outcome_name(reason_outcome(verdict->reason)), place);
}

/*
 * If the worker is lost in the middle of a landing, only its journal can tell what has landed. So
 * the supervisor goes too, and the next command recovers as it does after any crash.
 */
static struct work_reply ask_lander(struct arena *arena, struct delivery *delivery,
                                    struct work_request request)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const struct work_reply reply = worker_call(delivery->worker, arena, request);
    if (delivery->worker->failure.reason)
        (void)raise(SIGKILL);
    return reply;
}

static void set_applied(struct receipt *receipt, bool applied)
{
    cJSON_ReplaceItemInObjectCaseSensitive(receipt->stage, "applied", cJSON_CreateBool(applied));
}

/*
 * The receipt in the run's directory commits the landing, so it must be on the disk before any file
 * moves.
 */
static int write_and_swap(struct arena *arena, struct delivery *delivery,
                          const struct receipt *receipt, const struct signing_key *key,
                          struct error *verdict)
{
    scoped(buffer) struct buffer bytes = {0};
    receipt_seal(receipt, key, &bytes);
    if (write_file(&delivery->own, &bytes, receipt->run_id) < 0 ||
        sync_file(delivery->own.path) < 0)
        return fail_unwritten(verdict, delivery->own.path);
    if (write_file(&delivery->named, &bytes, receipt->run_id) < 0 ||
        (delivery->sync && sync_file(delivery->named.path) < 0))
        return fail_unwritten(verdict, delivery->named.path);
    *verdict = ask_lander(arena, delivery, (struct work_request){.work = WORK_SWAP}).error;
    if (verdict->reason)
        return fail_wrap(verdict, verdict->reason, "the patch is kept, not applied");
    return write_descriptor(delivery, &bytes) < 0 ? fail_unwritten(verdict, "--receipt-fd") : 0;
}

/* Whether the patch has landed and its receipts are written. Otherwise the verdict says why not. */
static bool land(struct arena *arena, struct delivery *delivery, struct receipt *receipt,
                 const struct signing_key *key)
{
    struct error verdict = receipt->verdict;
    set_applied(receipt, true);
    const bool swapped =
        !verdict.reason && write_and_swap(arena, delivery, receipt, key, &verdict) == 0;
    const struct work_reply ended = ask_lander(
        arena, delivery, (struct work_request){WORK_END_LANDING, .keeps_landing = swapped});
    worker_dismiss(delivery->worker);
    if (ended.error.reason && delivery->notice)
        delivery->notice(ended.error.message);
    set_applied(receipt, ended.landed);
    if (ended.landed)
        return true;
    if (!verdict.reason)
        error_set(&verdict, REASON_LAUNCHER_ERROR,
                  "the patch is kept, since its landing was undone");
    error_after_launch(&verdict);
    receipt->verdict = verdict;
    return false;
}

void delivery_send(struct arena *arena, struct delivery *delivery, struct receipt *receipt,
                   const struct signing_key *key)
{
    receipt->finished_at = clock_calendar();
    if (delivery->landing_prepared && land(arena, delivery, receipt, key))
        return;
    const char *failed = write_all(delivery, receipt, key, false);
    if (!failed)
        return;
    const enum outcome otherwise = reason_outcome(receipt->verdict.reason);
    fail_unwritten(&receipt->verdict, failed);
    if (receipt->exit || otherwise == OUTCOME_REJECTED)
        error_after_launch(&receipt->verdict);
    write_all(delivery, receipt, key, true);
}
