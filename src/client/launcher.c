#include "client/launcher.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/request.h"
#include "receipt/envelope.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static int open_capture(bool wanted, int *fd)
{
    if (!wanted)
        return 0;
    *fd = memfd_create("tallybox", MFD_CLOEXEC);
    return *fd < 0 ? -1 : 0;
}

static int open_pipe(bool wanted, int read_flags, int *read_end, int *write_end)
{
    int ends[2];
    if (!wanted)
        return 0;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *read_end = ends[0];
    *write_end = ends[1];
    return fcntl(*read_end, F_SETFL, read_flags);
}

/* In the child. Returns only after a failure, with errno set. */
static void become_launcher(const struct launcher *launcher, const char *program,
                            const struct launcher_call *call, int status_fd, int stderr_fd,
                            int stdin_fd)
{
    scoped(arena) struct arena arena = {0};
    struct strings argv = {0};
    list_add(&arena, &argv, program);
    for (const char *const *word = call->words; *word; word++)
        list_add(&arena, &argv, *word);
    if (call->reports_status) {
        if (fcntl(status_fd, F_SETFD, 0) < 0)
            return;
        list_add(&arena, &argv, arena_printf(&arena, "--status-fd=%d", status_fd));
    }
    if (call->contract) {
        const int contract_fd = file_from_memory(call->contract->data, call->contract->size);
        if (contract_fd < 0 || fcntl(contract_fd, F_SETFD, 0) < 0 ||
            fcntl(launcher->receipt_fd, F_SETFD, 0) < 0)
            return;
        list_add(&arena, &argv, arena_printf(&arena, "--receipt-fd=%d", launcher->receipt_fd));
        list_add(&arena, &argv, arena_printf(&arena, "/proc/self/fd/%d", contract_fd));
    }
    for (const char *const *variable = call->variables; variable && *variable; variable++)
        if (putenv((char *)*variable) != 0)
            return;
    if ((call->captures_stdout && dup2(launcher->stdout_fd, STDOUT_FILENO) < 0) ||
        (call->captures_stderr && dup2(launcher->stderr_fd, STDERR_FILENO) < 0) ||
        (call->pipes_stderr && dup2(stderr_fd, STDERR_FILENO) < 0) ||
        (call->pipes_stdin && dup2(stdin_fd, STDIN_FILENO) < 0) ||
        sigprocmask(SIG_SETMASK, call->mask, NULL) < 0)
        return;
    execv(program, (char *const *)argv.items);
}

int launcher_start(struct launcher *launcher, const struct places *places,
                   const struct launcher_call *call)
{
    *launcher = (struct launcher){.receipt_fd = -1,
                                  .stdout_fd = -1,
                                  .stderr_fd = -1,
                                  .status_pipe = -1,
                                  .stderr_pipe = -1,
                                  .stdin_pipe = -1};
    scoped(fd) int status_fd = -1;
    scoped(fd) int stderr_fd = -1;
    scoped(fd) int stdin_fd = -1;
    if (open_capture(call->contract, &launcher->receipt_fd) < 0 ||
        open_capture(call->captures_stdout, &launcher->stdout_fd) < 0 ||
        open_capture(call->captures_stderr, &launcher->stderr_fd) < 0 ||
        open_pipe(call->pipes_stdin, 0, &stdin_fd, &launcher->stdin_pipe) < 0 ||
        open_pipe(call->reports_status, O_NONBLOCK, &launcher->status_pipe, &status_fd) < 0 ||
        open_pipe(call->pipes_stderr, O_NONBLOCK, &launcher->stderr_pipe, &stderr_fd) < 0)
        return -1;
    /* If the caller ignores SIGCHLD, the kernel discards the launcher's exit status. */
    (void)signal(SIGCHLD, SIG_DFL);
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0)
        return -1;
    launcher->pid = pid;
    if (pid > 0)
        return 0;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
        become_launcher(launcher, places->program, call, status_fd, stderr_fd, stdin_fd);
    print_message("launcher_error: cannot start %s: %s", places->program, strerror(errno));
    _exit(EXIT_REFUSED);
}

int launcher_read(int fd, struct buffer *bytes)
{
    if (lseek(fd, 0, SEEK_SET) < 0)
        return -1;
    return fd_read_all(fd, ENVELOPE_BYTES_MAX, bytes);
}

void launcher_release(struct launcher *launcher)
{
    fd_release(&launcher->receipt_fd);
    fd_release(&launcher->stdout_fd);
    fd_release(&launcher->stderr_fd);
    fd_release(&launcher->status_pipe);
    fd_release(&launcher->stderr_pipe);
    fd_release(&launcher->stdin_pipe);
}

int launcher_ask(const struct places *places, struct launcher_call call, struct buffer *answer,
                 struct error *error)
{
    static const char prefix[] = "tallybox: ";
    call.captures_stdout = call.captures_stderr = true;
    scoped(launcher) struct launcher launcher;
    if (launcher_start(&launcher, places, &call) < 0 || waitpid(launcher.pid, NULL, 0) < 0 ||
        launcher_read(call.contract ? launcher.receipt_fd : launcher.stdout_fd, answer) < 0)
        return fail_system(error, "cannot run %s", places->program);
    if (answer->size)
        return 0;
    scoped(buffer) struct buffer said = {0};
    if (launcher_read(launcher.stderr_fd, &said) < 0 || !text_starts(buffer_text(&said), prefix))
        return fail(error, REASON_LAUNCHER_ERROR, "%s ended without an answer", places->program);
    const char *message = said.data + strlen(prefix);
    return fail(error, REASON_LAUNCHER_ERROR, "%.*s", (int)strcspn(message, "\n"), message);
}

struct strings launcher_flags(const struct arguments *arguments, const char *except)
{
    struct arena *arena = arguments->arena;
    struct strings words = {0};
    for (const struct flag *flag = launch_flags; flag->name; flag++) {
        const char *value = arguments_get(arguments, flag->name);
        if (value && !text_equal(flag->name, except))
            list_add(arena, &words,
                     arena_printf(arena, "--%s%s%s", flag->name, flag->value ? "=" : "", value));
    }
    return words;
}
