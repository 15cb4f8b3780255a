/* Seccomp instructions that are made at launch, and go before the allowlist. */
#pragma once

#include "base/arena.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>

#ifdef __x86_64__
#define NATIVE_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define NATIVE_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
/* Its low half, which comes first on the little-endian machines that are supported. */
#define LOAD_ARGUMENT(place)                                                                       \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8U * (uint32_t)(place))

struct filter_rules LIST(struct sock_filter);

static inline void filter_add(struct arena *arena, const struct sock_filter *instructions,
                              size_t count, struct filter_rules *rules)
{
    for (size_t i = 0; i < count; i++)
        list_add(arena, rules, instructions[i]);
}

/* Adds `tests`, which must be fewer than 256, behind a jump that calls of other ABIs take. */
static inline void filter_add_native(struct arena *arena, const struct filter_rules *tests,
                                     struct filter_rules *rules)
{
    if (!tests->count)
        return;
    list_add(arena, rules, (struct sock_filter)LOAD(arch));
    list_add(arena, rules,
             (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, NATIVE_ARCHITECTURE, 0,
                                          (uint8_t)tests->count));
    list_add_all(arena, rules, tests);
}
