#include "client/subcommands.h"

#include "base/text.h"

/* A row NAME stands for `subcommand_NAME`, which that subcommand's file defines. */
#define SUBCOMMANDS(X)                                                                             \
    X(task)                                                                                        \
    X(run)                                                                                         \
    X(wrap)                                                                                        \
    X(trust)                                                                                       \
    X(init)                                                                                        \
    X(plan)                                                                                        \
    X(why)                                                                                         \
    X(verify)                                                                                      \
    X(show)                                                                                        \
    X(diff)                                                                                        \
    X(apply)                                                                                       \
    X(list)                                                                                        \
    X(prune)                                                                                       \
    X(keygen)                                                                                      \
    X(expand)                                                                                      \
    X(approve)                                                                                     \
    X(qualify)                                                                                     \
    X(doctor)

#define DECLARE(name) extern const struct subcommand subcommand_##name;
SUBCOMMANDS(DECLARE)

#define ADDRESS(name) &subcommand_##name,
const struct subcommand *const subcommands[] = {SUBCOMMANDS(ADDRESS) NULL};

const struct subcommand *subcommand_named(const char *name)
{
    const struct subcommand *const *each = subcommands;
    while (*each && !text_equal((*each)->name, name))
        each++;
    return *each;
}

struct flag_list subcommand_flags(struct arena *arena, const struct subcommand *subcommand)
{
    struct flag_list flags = {0};
    for (size_t i = 0; i < COUNT(subcommand->flags); i++)
        for (const struct flag *flag = subcommand->flags[i]; flag && flag->name; flag++)
            list_add(arena, &flags, *flag);
    return flags;
}
