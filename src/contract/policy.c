#include "contract/policy.h"

#include "contract/tables.h"

int policy_parse(struct arena *arena, const struct buffer *bytes, struct policy *policy,
                 struct error *error)
{
    static const struct field fields[] = {
        {"description", read_ignored, .offset = 0},
        {"include", read_words, AT(policy, include)},
        {"grants", read_array, AT(policy, grants), .items = &grant_list},
        {"deny", read_paths, AT(policy, deny)},
        {"protect", read_paths, AT(policy, names.protect)},
        {"credentials", read_paths, AT(policy, names.credentials)},
        {"dependencies", read_paths, AT(policy, names.dependencies)},
        {"builds", read_paths, AT(policy, names.builds)},
        {"check_files", read_paths, AT(policy, names.check_files)},
        {"check_settings", read_paths, AT(policy, names.check_settings)},
        {"packages", read_paths, AT(policy, names.packages)},
        {"tool_settings", read_paths, AT(policy, names.tool_settings)},
        {"inspectors", read_paths, AT(policy, names.inspectors)},
        {"manifests", read_paths, AT(policy, names.manifests)},
        {"env", read_variables, AT(policy, env)},
        {0},
    };
    struct reader reader = {.arena = arena, .error = error};
    *policy = (struct policy){0};
    return read_document(&reader, bytes->data, bytes->size, fields, policy, NULL);
}
