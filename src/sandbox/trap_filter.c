#include "sandbox/trap_filter.h"

#include "sandbox/filter_rules.h"

#include <string.h>
#include <sys/syscall.h>

int exceptions_add(struct filter_exceptions *exceptions, const struct call_match *call,
                   uint32_t action)
{
    const struct sock_filter test[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, (uint32_t)call->number, 0, 7),
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ, NATIVE_ARCHITECTURE, 0, 5),
        LOAD_ARGUMENT(call->argument),
        BPF_JUMP(BPF_JMP | BPF_JSET, call->unless, 3, 0),
        LOAD_ARGUMENT(call->null_argument),
        BPF_JUMP(BPF_JMP | BPF_JSET, call->null_argument ? UINT32_MAX : 0, 1, 0),
        BPF_STMT(BPF_RET, action),
    };
    errno = E2BIG;
    if (exceptions->count + COUNT(test) > EXCEPTIONS_MAX)
        return -1;
    memcpy(exceptions->instructions + exceptions->count, test, sizeof test);
    exceptions->count += COUNT(test);
    return 0;
}

int filter_load(const struct sock_fprog *program, unsigned flags)
{
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
}
