#include "worker/uplink.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

void uplink_write(const struct uplink *uplink, const struct message *message)
{
    if (message_write(uplink->fd, message, INFINITY) < 0)
        _exit(EXIT_FAILURE);
}

void uplink_read(const struct uplink *uplink, struct message *message)
{
    if (message_read(uplink->fd, SIZE_MAX - 1, uplink->arena, message, INFINITY) < 0)
        _exit(EXIT_SUCCESS);
}

/* A second thread may need a file opened while the first makes an upcall of its own. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Keeps errno, since a notice often comes between a failure and its report. */
static void tell(const struct uplink *uplink, struct upcall *upcall)
{
    const int cause = errno;
    scoped(message) struct message message = {0};
    carry_upcall(&message, upcall);
    pthread_mutex_lock(&turn);
    uplink_write(uplink, &message);
    pthread_mutex_unlock(&turn);
    errno = cause;
}

static struct upcall_answer ask(const struct uplink *uplink, struct upcall *upcall)
{
    scoped(message) struct message message = {0};
    struct upcall_answer answer = {0};
    pthread_mutex_lock(&turn);
    tell(uplink, upcall);
    uplink_read(uplink, &message);
    pthread_mutex_unlock(&turn);
    carry_upcall_answer(&message, &answer);
    return answer;
}

static int error_of(const struct upcall_answer *answer, struct error *error)
{
    if (!answer->error.reason)
        return 0;
    *error = answer->error;
    return -1;
}

void uplink_notice(const struct uplink *uplink, const char *format, ...)
{
    struct error notice;
    error_set_variadic(&notice, REASON_NONE, format);
    /* A further round would repeat many of them. */
    static struct strings told;
    if (strings_contain(&told, notice.message))
        return;
    list_add(uplink->arena, &told, arena_text(uplink->arena, notice.message));
    tell(uplink, &(struct upcall){UPCALL_NOTICE, .text = notice.message});
}

void uplink_progress(const struct uplink *uplink, const char *line)
{
    tell(uplink, &(struct upcall){UPCALL_PROGRESS, .text = line});
}

void uplink_finding(const struct uplink *uplink, enum reason reason, const char *format, ...)
{
    struct upcall upcall = {.kind = UPCALL_FINDING};
    error_set_variadic(&upcall.finding, reason, format);
    tell(uplink, &upcall);
}

void uplink_report(const struct uplink *uplink, enum reason reason, const char *format, ...)
{
    struct upcall upcall = {.kind = UPCALL_REPORT};
    error_set_variadic(&upcall.finding, reason, format);
    tell(uplink, &upcall);
}

void uplink_log(const struct uplink *uplink, const char *bytes, size_t size)
{
    tell(uplink, &(struct upcall){UPCALL_LOG, .bytes = bytes, .size = size});
}

int uplink_check_time(const struct uplink *uplink, struct error *error)
{
    const struct upcall_answer answer = ask(uplink, &(struct upcall){.kind = UPCALL_CHECK_TIME});
    return error_of(&answer, error);
}

int uplink_run_job(const struct uplink *uplink, const struct internal_job *job, const char **output,
                   struct error *error)
{
    const struct upcall_answer answer = ask(uplink, &(struct upcall){UPCALL_JOB, .job = *job});
    *output = answer.output;
    return error_of(&answer, error) < 0 ? -1 : answer.status;
}

bool uplink_overlay_works(const struct uplink *uplink, const struct staged_view *view)
{
    return ask(uplink, &(struct upcall){UPCALL_TRY_OVERLAY, .view = view}).status;
}

void uplink_recover(const struct uplink *uplink)
{
    ask(uplink, &(struct upcall){.kind = UPCALL_RECOVER});
}

int uplink_move_submodule(const struct uplink *uplink, const char *git_folder, const char *root,
                          struct error *error)
{
    const struct upcall_answer answer =
        ask(uplink, &(struct upcall){UPCALL_MOVE_SUBMODULE, .text = git_folder, .root = root});
    return error_of(&answer, error);
}

int uplink_withdraw_receipt(const struct uplink *uplink, const char *path)
{
    errno = ask(uplink, &(struct upcall){UPCALL_WITHDRAW_RECEIPT, .text = path}).status;
    return errno ? -1 : 0;
}

int uplink_reopen(const struct uplink *uplink, int path_fd)
{
    char link[sizeof "/proc/self/fd/2147483647"];
    char path[PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", path_fd);
    const ssize_t length = readlink(link, path, sizeof path - 1);
    if (length < 0)
        return -1;
    path[length] = '\0';
    struct opened opened = {0};
    pthread_mutex_lock(&turn);
    tell(uplink, &(struct upcall){UPCALL_OPEN, .text = path});
    const int result = packet_receive(uplink->fd, 0, PATH_MAX, carry_opened, &opened);
    pthread_mutex_unlock(&turn);
    if (result <= 0)
        return -1;
    errno = opened.cause;
    return opened.fd;
}
