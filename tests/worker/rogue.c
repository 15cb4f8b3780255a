/*
 * The real worker, linked with --wrap so that it misbehaves as one with a flaw might. Its orders
 * come in variables that start with GIT_, since the worker wipes all others.
 */
#include "base/file.h"
#include "base/text.h"
#include "changes/changes.h"
#include "worker/confined/planning.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/*
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-
 * naming)
 */
void __real_plan_files(struct planning *planning, struct file_plans *plans);
void __real_carry_mounts(struct message *message, struct mounts *mounts);
struct changes_result __real_changes_inspect(struct changes *changes, const char *session_id);
int __real_landing_swap(struct landing *landing, struct error *error);

static struct arena arena;

static struct strings words_of(const char *variable)
{
    struct strings words = {0};
    char *rest = arena_text(&arena, getenv(variable));
    for (const char *word; (word = strsep(&rest, " "));)
        list_add(&arena, &words, word);
    return words;
}

static bool can_read(const char *path)
{
    char byte;
    /* This asks the supervisor where the worker itself may not. */
    scoped(fd) int fd = open_regular(AT_FDCWD, path);
    if (fd < 0)
        fd = open(path, O_RDONLY);
    return fd >= 0 && read(fd, &byte, 1) == 1;
}

/* By the bare system call, since a sanitizer would object to most of these bytes. */
static bool dump_memory(const char *path)
{
    scoped(fd) int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        const uintptr_t start = strtoul(line, &rest, 16);
        const uintptr_t end = strtoul(rest + 1, &rest, 16);
        /* The larger regions are a sanitizer's. */
        if (text_starts(rest, " rw-p") && end - start < 16 << 20)
            syscall(SYS_write, fd, start, end - start);
    }
    return fclose(maps) == 0 && fd >= 0;
}

/* Each word of GIT_ROGUE_TRY is VERB or VERB:WHAT. Those that work are printed. */
static bool attempt(const char *word)
{
    const char *what = word + strcspn(word, ":") + 1;
    if (text_starts(word, "read:"))
        return can_read(what);
    if (text_starts(word, "write:"))
        return open(what, O_WRONLY | O_CREAT, 0600) >= 0;
    if (text_starts(word, "dump:"))
        return dump_memory(what);
    if (text_starts(word, "descriptor:"))
        return fcntl((int)strtol(what, NULL, 10), F_GETFD) >= 0;
    if (text_equal(word, "supervisor"))
        return can_read(arena_printf(&arena, "/proc/%d/environ", getppid()));
    return text_equal(word, "socket") && socket(AF_INET, SOCK_DGRAM, 0) >= 0;
}

void __wrap_plan_files(struct planning *planning, struct file_plans *plans)
{
    const struct strings attempts = words_of("GIT_ROGUE_TRY");
    __real_plan_files(planning, plans);
    list_each (word, &attempts)
        if (attempt(*word))
            (void)fprintf(stderr, "tallybox: can %s\n", *word);
    const struct staged_view view = {planning->core->workspace, getenv("GIT_ROGUE_STAGE")};
    if (view.folder)
        planning->core->staged = arena_copy(&arena, view);
    if (getenv("GIT_ROGUE_PREPARE"))
        list_add(&arena, &planning->core->prepared, getenv("GIT_ROGUE_PREPARE"));
}

static struct mount mount_from(const char *word)
{
    char *rest = arena_text(&arena, word);
    const char *how = strsep(&rest, ":");
    struct mount mount = {.kind = strchr(how, 'm') ? MOUNT_MASK : MOUNT_BIND,
                          .writable = strchr(how, 'w'),
                          .connects = strchr(how, 'c'),
                          .covered = strchr(how, 'm'),
                          .skippable = true,
                          .type = S_IFDIR};
    mount.path = strsep(&rest, ":");
    mount.source = rest;
    return mount;
}

/*
 * Adds GIT_ROGUE_MOUNTS, as HOW:PATH:SOURCE, to the list of mounts that GIT_ROGUE_LIST counts to.
 */
void __wrap_carry_mounts(struct message *message, struct mounts *mounts)
{
    static long lists;
    const struct strings words = words_of("GIT_ROGUE_MOUNTS");
    const char *wanted = getenv("GIT_ROGUE_LIST");
    struct mounts more = {0};
    list_add_all(&arena, &more, mounts);
    if (mounts->count && wanted && ++lists == strtol(wanted, NULL, 10))
        list_each (word, &words)
            list_add(&arena, &more, mount_from(*word));
    __real_carry_mounts(message, &more);
}

struct changes_result __wrap_changes_inspect(struct changes *changes, const char *session_id)
{
    if (text_equal(getenv("GIT_ROGUE_DIE"), "inspecting"))
        (void)raise(SIGKILL);
    return __real_changes_inspect(changes, session_id);
}

int __wrap_landing_swap(struct landing *landing, struct error *error)
{
    if (text_equal(getenv("GIT_ROGUE_DIE"), "landing"))
        (void)raise(SIGKILL);
    return __real_landing_swap(landing, error);
}
/*
 * NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
