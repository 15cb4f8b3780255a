#include "agent/confined/confine.h"

#include "base/scoped.h"

#include <seccomp.h>

/* A name that this architecture lacks is skipped. */
static const char *const allowed_calls[] = {
    "brk",      "clock_gettime",   "exit_group", "futex",       "madvise",
    "mmap",     "mremap",          "munmap",     "poll",        "ppoll",
    "recvfrom", "restart_syscall", "sendmsg",    "sigaltstack", "write"};

int confine_parser(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? 0 : -ENOMEM;
    for (size_t i = 0; i < COUNT(allowed_calls) && result == 0; i++) {
        const int call = seccomp_syscall_resolve_name(allowed_calls[i]);
        if (call >= 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? -1 : 0;
}
