/* Runs the generated seccomp program on every call number, which a sandbox cannot safely do. */
#include "sandbox/filter.h"
#include "support/check.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define NATIVE AUDIT_ARCH_X86_64
#else
#define NATIVE AUDIT_ARCH_AARCH64
#endif

enum {
    X32_BIT = 0x40000000,
    NEWEST_ALLOWED = 452,
};

static uint32_t verdict(uint32_t architecture, int number)
{
    const struct seccomp_data call = {.nr = number, .arch = architecture};
    uint32_t value = 0;
    for (const struct sock_filter *at = filter_instructions;
         at < filter_instructions + filter_length; at++) {
        switch (at->code) {
        case BPF_LD | BPF_W | BPF_ABS:
            memcpy(&value, (const char *)&call + at->k, sizeof value);
            break;
        case BPF_ALU | BPF_AND:
            value &= at->k;
            break;
        case BPF_JMP | BPF_JA:
            at += at->k;
            break;
        case BPF_JMP | BPF_JEQ:
            at += value == at->k ? at->jt : at->jf;
            break;
        case BPF_JMP | BPF_JGE:
            at += value >= at->k ? at->jt : at->jf;
            break;
        case BPF_JMP | BPF_JGT:
            at += value > at->k ? at->jt : at->jf;
            break;
        case BPF_RET:
            return at->k;
        default:
            abort();
        }
    }
    abort();
}

static bool allowed(int number)
{
    return verdict(NATIVE, number) == SECCOMP_RET_ALLOW;
}

int main(void)
{
    /* Each is next to an allowed call, where a run that is one too long would take it in. */
    static const int refused[] = {SYS_ptrace,
                                  SYS_syslog,
                                  SYS_vhangup,
                                  SYS_pivot_root,
                                  SYS_chroot,
                                  SYS_acct,
                                  SYS_setns,
                                  SYS_kcmp,
                                  SYS_bpf,
                                  SYS_userfaultfd,
                                  SYS_clone3,
                                  SYS_io_uring_setup,
                                  SYS_pidfd_getfd,
                                  SYS_process_madvise,
                                  SYS_finit_module,
                                  SYS_keyctl,
                                  SYS_perf_event_open,
                                  SYS_kexec_load,
                                  SYS_memfd_secret,
                                  SYS_socket};
    static const int ordinary[] = {SYS_read,   SYS_execveat, SYS_openat2,     SYS_close_range,
                                   SYS_getuid, SYS_times,    SYS_futex_waitv, SYS_pidfd_open};
    int wrong = 0;
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        wrong += allowed(refused[i]);
    check(!wrong, "the neighbours of allowed calls are refused");
    wrong = 0;
    for (size_t i = 0; i < sizeof ordinary / sizeof *ordinary; i++)
        wrong += !allowed(ordinary[i]);
    check(!wrong, "the ends of runs are allowed");
    wrong = 0;
    for (int number = 0; number < 4096; number++)
        wrong += (number > NEWEST_ALLOWED && allowed(number)) || allowed(number | X32_BIT) ||
                 allowed(-1 - number) || verdict(AUDIT_ARCH_I386, number) == SECCOMP_RET_ALLOW ||
                 verdict(AUDIT_ARCH_ARM, number) == SECCOMP_RET_ALLOW;
    check(!wrong, "newer calls and foreign ABIs are refused, whatever the number");
    wrong = 0;
    for (int number = 0; number < 4096; number++)
        wrong += !allowed(number) &&
                 (verdict(NATIVE, number) & SECCOMP_RET_ACTION_FULL) != SECCOMP_RET_ERRNO;
    check(!wrong, "a refusal is an error, and never a kill");
    return check_finish();
}
