#include "sandbox/no_sockets.h"

#include "sandbox/filter.h"
#include "sandbox/filter_rules.h"
#include "sandbox/trap_filter.h"

#include <sys/syscall.h>

/* The sandbox's filter refuses other ABIs, so this rule needs only the call's number. */
int filter_load_without_sockets(void)
{
    static const struct sock_filter no_sockets[] = {
        /* This stops the kernel from trying the filter on every call in advance, which is slow. */
        LOAD(instruction_pointer),
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    scoped(arena) struct arena arena = {0};
    struct filter_rules rules = {0};
    for (size_t i = 0; i < COUNT(no_sockets); i++)
        list_add(&arena, &rules, no_sockets[i]);
    for (size_t i = 0; i < filter_length; i++)
        list_add(&arena, &rules, filter_instructions[i]);
    return filter_load(&(struct sock_fprog){(unsigned short)rules.count, rules.items}, 0);
}
