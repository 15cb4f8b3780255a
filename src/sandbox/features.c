#include "sandbox/features.h"

#include <sched.h>
#include <sys/syscall.h>

enum {
    NEW_NAMESPACES = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC |
                     CLONE_NEWUTS | CLONE_NEWCGROUP,
};

/* Landlock keeps tracing within the run's own processes, and forbids mounts in any namespace. */
static const struct feature_call {
    unsigned feature;
    uint32_t number;
    uint32_t flags;   /* if set, only with one of them in the first argument */
    uint32_t telling; /* the flags for which a refusal is reported as this feature's */
} calls[] = {
    {FEATURE_DEBUG, SYS_ptrace, 0, 0},
    {FEATURE_DEBUG, SYS_process_vm_readv, 0, 0},
    {FEATURE_DEBUG, SYS_process_vm_writev, 0, 0},
    {FEATURE_NAMESPACES, SYS_clone, NEW_NAMESPACES, CLONE_NEWUSER},
    {FEATURE_NAMESPACES, SYS_unshare, NEW_NAMESPACES, CLONE_NEWUSER},
    {FEATURE_NAMESPACES, SYS_chroot, 0, 0},
};

static void add_call(struct arena *arena, const struct feature_call *call, uint32_t action,
                     struct filter_rules *rules)
{
    const uint32_t flags = action == SECCOMP_RET_ALLOW ? call->flags : call->telling;
    const uint8_t flag_tests = flags ? 2 : 0;
    list_add(arena, rules, (struct sock_filter)LOAD(nr));
    list_add(arena, rules,
             (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, call->number, 0, flag_tests + 1));
    if (flags) {
        list_add(arena, rules, (struct sock_filter)LOAD(args[0]));
        list_add(arena, rules, (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET, flags, 0, 1));
    }
    list_add(arena, rules, (struct sock_filter)BPF_STMT(BPF_RET, action));
}

void features_add_rules(struct arena *arena, unsigned features, uint32_t action,
                        struct filter_rules *rules)
{
    struct filter_rules tests = {0};
    for (size_t i = 0; i < COUNT(calls); i++)
        /* chroot also needs a capability, so its refusal does not point at this feature. */
        if ((features & calls[i].feature) &&
            (action == SECCOMP_RET_ALLOW || calls[i].number != SYS_chroot))
            add_call(arena, &calls[i], action, &tests);
    filter_add_native(arena, &tests, rules);
}

unsigned feature_of_call(int number)
{
    for (size_t i = 0; i < COUNT(calls); i++)
        if ((int)calls[i].number == number)
            return calls[i].feature;
    return 0;
}
