/* Whether the boundary and ceiling files, as they are now, still allow a run that is under way. */
#include "base/text.h"
#include "plan/draft.h"

static int recheck_boundary(struct plan *now, struct error *error)
{
    const struct boundary *held = &now->boundary;
    struct boundary boundary;
    struct found_boundary found;
    struct delta missing;
    const char *denied;
    if (boundary_file_read(now, now->boundary_file, &boundary, error) < 0 ||
        boundary_find(now, &boundary, USE_COMPARE, &found, error) < 0)
        return -1;
    if (boundary.kind < held->kind || boundary.git > held->git ||
        boundary.on_blocked < held->on_blocked)
        return fail(error, REASON_BOUNDARY_REVOKED, "%s now has a stricter kind, git or on_blocked",
                    now->boundary_file);
    if (authority_contains(&now->arena, &found.authority, &now->authority, &missing, &denied))
        return 0;
    if (denied)
        return fail(error, REASON_BOUNDARY_REVOKED, "%s now denies %s", now->boundary_file, denied);
    return fail(error, REASON_BOUNDARY_REVOKED, "%s no longer lets the run %s", now->boundary_file,
                delta_describe(&now->arena, &missing));
}

static int recheck_hosts(struct plan *now, struct error *error)
{
    const struct host_rules held = now->authority.network;
    ceiling_restrict_hosts(now);
    for (size_t i = 0; i < held.count; i++)
        if (now->authority.network.items[i].public_only && !held.items[i].public_only)
            return fail(error, REASON_BOUNDARY_REVOKED,
                        "the ceiling no longer names %s, which may be a private address",
                        held.items[i].host);
    return 0;
}

static int recheck_ceiling(struct plan *now, struct error *error)
{
    const struct ceiling *before = now->ceiling;
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        now->limits.given[i] = true;
    if (ceiling_load(now, now->context.ceiling_path, error) < 0 ||
        ceiling_check_boundary(now, &now->boundary, &now->authority, error) < 0 ||
        ceiling_check_variables(now, error) < 0 ||
        ceiling_check_limits(now, &now->limits, error) < 0 ||
        ceiling_check_provider(now, error) < 0 || recheck_hosts(now, error) < 0)
        return -1;
    list_each (grant, &now->reached)
        if (ceiling_check_grant(now, "the contract", grant, error) < 0)
            return -1;
    /* A lane without a gateway holds its key through the ceiling's pass_env. */
    list_each (name, &before->pass_env)
        if (now->agent && !now->provider && !strings_contain(&now->ceiling->pass_env, *name))
            return fail(error, REASON_BOUNDARY_REVOKED, "the ceiling no longer passes %s", *name);
    if (now->ceiling->approver && !text_equal(now->ceiling->approver, before->approver))
        return fail(error, REASON_BOUNDARY_REVOKED, "the ceiling now asks for another approval");
    return 0;
}

int plan_recheck(const struct plan *plan, struct error *error)
{
    /* Paths keep the meaning that they had at launch, whatever the child has done to them since. */
    struct plan now = *plan;
    now.arena = (struct arena){0};
    now.draft = arena_new(&now.arena, struct draft);
    now.draft->earlier = plan->draft;
    now.draft->home = plan->draft->home;
    now.draft->workspace = plan->draft->workspace;

    int result = 0;
    list_each (file, &plan->authority_files)
        if (result == 0)
            result = file->path == plan->boundary_file ? recheck_boundary(&now, error)
                                                       : recheck_ceiling(&now, error);
    arena_release(&now.arena);
    return result;
}
