/* From a boundary as written to what it allows, and the links that must not widen that. */
#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"

struct finder {
    struct plan *plan;
    enum boundary_use use;
    struct found_boundary *found;
    struct error *error;
};

static bool applies(const struct finder *finder, const char *path)
{
    return finder->use != USE_ALONE || !path_needs_workspace(path);
}

static int find_grants(const struct finder *finder, const struct grants *grants, bool from_policy)
{
    list_each (grant, grants) {
        struct found_grant found = {.grant = *grant, .from_policy = from_policy};
        const bool dispensable = from_policy && grant->optional;
        if (!applies(finder, grant->path))
            continue;
        if (plan_resolve(finder->plan, grant->path, &found.resolved, finder->error) < 0) {
            if (dispensable && errno == EACCES)
                continue;
            return -1;
        }
        if (found.resolved.exists || !dispensable || finder->use != USE_LAUNCH)
            list_add(&finder->plan->arena, &finder->found->grants, found);
    }
    return 0;
}

static int find_paths(const struct finder *finder, const struct strings *paths, bool from_policy,
                      struct resolveds *found, struct strings *resolved_paths)
{
    list_each (path, paths) {
        struct resolved resolved;
        if (!applies(finder, *path))
            continue;
        if (plan_resolve(finder->plan, *path, &resolved, finder->error) < 0) {
            /* What the caller cannot reach, the child cannot either. */
            if (from_policy && errno == EACCES && !path_needs_workspace(*path))
                continue;
            return -1;
        }
        list_add(&finder->plan->arena, found, resolved);
        list_add(&finder->plan->arena, resolved_paths, resolved.path);
    }
    return 0;
}

static struct grant resolved_grant(const struct found_grant *found)
{
    struct grant grant = found->grant;
    grant.path = found->resolved.path;
    return grant;
}

const char *planted_link(const struct plan *plan, const struct resolved *resolved)
{
    list_each (link, &resolved->trail)
        if (link->target &&
            ((plan->workspace && path_within(link->path, plan->workspace)) ||
             authority_granted(&plan->draft->boundary.writes, link->path) == ACCESS_WRITE))
            return link->path;
    return NULL;
}

int check_escape(const struct plan *plan, const char *what, const struct resolved *resolved,
                 enum access access, struct error *error)
{
    const char *link = planted_link(plan, resolved);
    if (!link || (authority_access(&plan->draft->boundary.authority, resolved->path) >= access &&
                  !plan_is_secret(plan, resolved->path)))
        return 0;
    return fail(error, REASON_PATH_ESCAPES,
                "%s goes through the link %s, which a run could have made, to %s, which the "
                "boundary does not let it %s; if that is meant, name and grant the real path",
                what, link, resolved->path, access_names[access]);
}

/* The grants that go through no planted link come first, and the others must lie within them. */
static int admit_grants(const struct finder *finder)
{
    struct plan *plan = finder->plan;
    struct found_boundary *found = finder->found;
    list_each (item, &found->grants)
        if (item->grant.access == ACCESS_WRITE)
            list_add(&plan->arena, &found->writes.grants, resolved_grant(item));
    authority_sort(&found->writes);
    list_each (item, &found->grants)
        if (finder->use != USE_LAUNCH || !planted_link(plan, &item->resolved))
            list_add(&plan->arena, &found->authority.grants, resolved_grant(item));
    authority_sort(&found->authority);
    if (finder->use != USE_LAUNCH)
        return 0;

    struct grants linked = {0};
    size_t kept = 0;
    list_each (item, &found->grants) {
        if (planted_link(plan, &item->resolved)) {
            const char *what = text_equal(item->grant.path, ".")
                                   ? "the workspace"
                                   : arena_printf(&plan->arena, "the grant %s", item->grant.path);
            if (check_escape(plan, what, &item->resolved, item->grant.access, finder->error) == 0)
                list_add(&plan->arena, &linked, resolved_grant(item));
            else if (item->from_policy && item->grant.optional)
                continue;
            else
                return -1;
        }
        found->grants.items[kept++] = *item;
    }
    found->grants.count = kept;
    list_add_all(&plan->arena, &found->authority.grants, &linked);
    if (linked.count)
        authority_sort(&found->authority);
    return 0;
}

int boundary_find(struct plan *plan, const struct boundary *boundary, enum boundary_use use,
                  struct found_boundary *found, struct error *error)
{
    /* A failure that is passed over must not reach the caller's error. */
    struct error cause;
    const struct finder finder = {plan, use, found, &cause};
    struct authority *authority = &found->authority;
    struct policy policy;
    *found = (struct found_boundary){.authority.network = boundary->network};
    if (policies_load(plan, boundary, &policy, &cause) < 0 ||
        find_grants(&finder, &policy.grants, true) < 0 ||
        find_grants(&finder, &boundary->grants, false) < 0 ||
        find_paths(&finder, &policy.deny, true, &found->deny, &authority->deny) < 0 ||
        find_paths(&finder, &boundary->deny, false, &found->deny, &authority->deny) < 0 ||
        find_paths(&finder, &policy.protect, true, &found->protect, &authority->protect) < 0 ||
        find_paths(&finder, &boundary->protect, false, &found->protect, &authority->protect) < 0 ||
        admit_grants(&finder) < 0) {
        *error = cause;
        return -1;
    }
    found->env = policy.env;
    return 0;
}

int boundary_file_read(struct plan *plan, const char *path, struct boundary *boundary,
                       struct error *error)
{
    scoped(buffer) struct buffer bytes = {0};
    if (document_read(path, &bytes, error) < 0)
        return fail_wrap(error, error->reason, "the boundary file");
    if (boundary_parse(&plan->arena, &bytes, boundary, error) < 0)
        return fail_wrap(error, error->reason, "%s", path);
    return 0;
}

bool plan_is_secret(const struct plan *plan, const char *path)
{
    list_each (secret, &plan->secrets)
        if (path_within(path, *secret))
            return true;
    return false;
}

int plan_reach(struct plan *plan, const char *field, const char *path, enum access access,
               struct resolved *resolved, struct error *error)
{
    if (plan_resolve(plan, path, resolved, error) < 0 ||
        check_escape(plan, field, resolved, access, error) < 0)
        return -1;
    /* /proc/self/environ holds the caller's secrets. */
    if (plan_is_secret(plan, resolved->path) || path_within(resolved->path, "/proc"))
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s: %s is tallybox's own, and no contract may use it; name another path",
                    field, resolved->path);
    const struct grant grant = {resolved->path, access,
                                access == ACCESS_WRITE ? SCOPE_SUBTREE : SCOPE_EXACT, false};
    list_add(&plan->arena, &plan->reached, grant);
    return ceiling_check_grant(plan, field, &grant, error);
}
