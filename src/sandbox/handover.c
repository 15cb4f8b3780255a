/* Starts a command that has traps, and turns the first process into tallybox-init. */
#include "sandbox/handover.h"

#include "base/system.h"
#include "base/text.h"
#include "sandbox/diagnosis.h"
#include "sandbox/init.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Runs in the command's process. It waits for tallybox-init, which answers the trapped calls. */
static int take_filter(const struct init *init, int fd, struct error *error)
{
    struct filter_exceptions trapped = {0};
    if (packet_receive(fd, 0, sizeof(uint64_t) + sizeof trapped, carry_exceptions, &trapped) <= 0)
        return fail(error, REASON_LAUNCHER_ERROR, "tallybox-init did not start");
    int listener = privileges_drop_except(init, &trapped, LISTENER_FLAGS, false, error);
    if (listener < 0)
        return -1;
    /* Only a dumpable process can be traced through its exec, which makes it dumpable anyway. */
    if (prctl(PR_SET_DUMPABLE, 1) < 0 || packet_send(fd, 0, carry_fd, &listener) < 0)
        return fail_system(error, "cannot hand over the command's calls");
    return 0;
}

static int confine_self(const struct init *init, struct error *error)
{
    static const struct call_match calls[] = {{.number = SYS_ptrace},
                                              {.number = SYS_process_vm_readv},
                                              {.number = SYS_process_vm_writev}};
    struct filter_exceptions allowed = {0};
    for (size_t i = 0; i < COUNT(calls); i++)
        exceptions_add(&allowed, &calls[i], SECCOMP_RET_ALLOW);
    /* CAP_SYS_PTRACE reads undumpable programs, and reaches only the sandbox's user namespace. */
    return privileges_drop_except(init, &allowed, 0, init->spec->kind->has_mounts, error);
}

static int become_program(struct init *init, struct handover *handover, struct error *error)
{
    const int state = message_to_file(carry_handover, handover);
    const char *const *argv = WORDS("tallybox-init", arena_printf(&init->arena, "%d", state));
    const int kept[] = {init->program_fd,
                        state,
                        init->channel,
                        init->terminal,
                        handover->reaper.child_signals,
                        handover->reaper.socket_requests,
                        handover->command_fd,
                        handover->traps.records_fd};
    bool ready = state >= 0 && close_other_fds(STDIN_FILENO, kept, COUNT(kept)) == 0;
    for (size_t i = 1; ready && i < COUNT(kept); i++)
        ready = kept[i] < 0 || fcntl(kept[i], F_SETFD, 0) == 0;
    if (ready)
        execveat(init->program_fd, "", (char *const *)argv, (char *const[]){NULL}, AT_EMPTY_PATH);
    return fail_system(error, "cannot start %s", init->spec->traps.program);
}

int handover_open(struct init *init, struct error *error)
{
    const char *program = init->spec->traps.program;
    init->program_fd = open(program, O_PATH | O_CLOEXEC);
    return init->program_fd < 0 ? fail_system(error, "cannot open %s", program) : 0;
}

int handover_run(struct init *init, const struct reaper *reaper, struct error *error)
{
    /* The command's Landlock domain nests in this one, so tracing works only one way. */
    if (ruleset_allow(&init->ruleset, init->program_fd, RIGHT_EXECUTE | RIGHT_READ_FILE) < 0 ||
        ruleset_enforce(&init->ruleset) < 0)
        return diagnose(STAGE_LANDLOCK, "enforce Landlock", error);
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_system(error, "cannot make a socket for the command");
    struct handover handover = {*reaper, init->spec->traps, pair[0]};
    handover.traps.records_fd = handover.traps.records_fd ?: -1;
    handover.reaper.command = fork();
    if (handover.reaper.command < 0)
        return fail_system(error, "cannot start a process");
    if (handover.reaper.command == 0) {
        close(pair[0]);
        /* The command's process group must exist before tallybox-init passes on any signal. */
        setpgid(0, 0);
        return take_filter(init, pair[1], error) < 0 ? -1 : command_become(init, error);
    }
    return confine_self(init, error) < 0 ? -1 : become_program(init, &handover, error);
}
