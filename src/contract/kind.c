#include "contract/kind.h"

#include <stddef.h>

const char *const kind_names[] = {"managed", "external", "bypass", NULL};

const struct kind *kind_of(enum boundary_kind id)
{
    static const struct kind kinds[] = {
        {KIND_MANAGED, .confines = true, .has_mounts = true, .has_network = true, .has_pids = true},
        {KIND_EXTERNAL, .confines = true, .landlock_only = true, .needs_owner = true},
        {KIND_BYPASS, .confines = false},
    };
    return &kinds[id];
}

bool kind_at_least(enum boundary_kind kind, enum boundary_kind other)
{
    return kind <= other;
}
