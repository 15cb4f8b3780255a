#include "plan/needs.h"

#include "authority/endpoints.h"
#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>

void need_to_read(struct plan *plan, struct launch_needs *needs, const char *what,
                  const struct resolved *resolved)
{
    request_trail(&plan->requests, resolved);
    if (authority_access(&plan->authority, resolved->path) != ACCESS_NONE &&
        !plan_is_secret(plan, resolved->path))
        return;
    const bool folder = resolved->exists && S_ISDIR(resolved->status.st_mode);
    const struct grant grant = {resolved->path, ACCESS_READ, folder ? SCOPE_SUBTREE : SCOPE_EXACT,
                                false};
    list_add(&plan->arena, &needs->implied, (struct implied_need){grant, what});
}

int plan_declared(struct plan *plan, struct launch_needs *needs, struct error *error)
{
    const struct needs *written_needs = &plan->contract->needs;
    if (written_needs->has_revision && written_needs->revision != plan->boundary.revision)
        return fail(error, REASON_STALE_REVISION,
                    "requires.revision is %ju, and the boundary is at revision %ju; look at the "
                    "boundary again, and update the contract",
                    (uintmax_t)written_needs->revision, (uintmax_t)plan->boundary.revision);
    list_each (written, &written_needs->delta.grants) {
        struct resolved resolved;
        struct grant need = *written;
        if (plan_resolve(plan, need.path, &resolved, error) < 0 ||
            plan_check_escape(plan, "requires", &resolved, need.access, error) < 0)
            return -1;
        need.path = resolved.path;
        const bool folder = resolved.exists && S_ISDIR(resolved.status.st_mode);
        if (folder && need.scope == SCOPE_EXACT)
            return fail(error, REASON_INVALID_CONTRACT,
                        "/requires/grants: %s is a folder, and \"exact\" names one file; use "
                        "\"subtree\"",
                        need.path);
        if (resolved.exists && !folder &&
            access_includes(authority_access(&plan->authority, need.path), need.access))
            need.scope = SCOPE_EXACT;
        if (resolved.exists || !need.optional)
            list_add(&plan->arena, &needs->declared.grants, need);
        request_trail(&plan->requests, &resolved);
    }
    authority_sort(&needs->declared);
    return 0;
}

static int plan_links(struct plan *plan, struct launch_needs *needs, const char *folder,
                      struct error *error)
{
    struct arena *arena = &plan->arena;
    request_own_private(&plan->requests, folder);
    list_each (link, &plan->contract->links) {
        const char *what = arena_printf(arena, "links.%s", link->name);
        struct resolved target;
        if (plan_resolve(plan, link->text, &target, error) < 0 ||
            plan_check_escape(plan, what, &target, ACCESS_READ, error) < 0)
            return -1;
        need_to_read(plan, needs, what, &target);
        list_add(arena, &plan->links, (struct named_text){link->name, target.path});
        request_own_mount(&plan->requests,
                          &(struct mount){.kind = MOUNT_LINK,
                                          .path = path_join(arena, folder, link->name),
                                          .source = target.path,
                                          .type = S_IFLNK});
    }
    return 0;
}

int plan_links_and_cwd(struct plan *plan, struct launch_needs *needs, struct error *error)
{
    const struct contract *contract = plan->contract;
    if (contract->links.count) {
        plan->cwd = plan_inside(plan, &plan->arena, "links");
        if (plan_links(plan, needs, plan->cwd, error) < 0)
            return -1;
        if (!contract->cwd)
            return 0;
    }
    struct resolved cwd;
    if (plan_resolve(plan, contract->cwd ? contract->cwd : ".", &cwd, error) < 0 ||
        plan_check_escape(plan, "cwd", &cwd, ACCESS_READ, error) < 0)
        return -1;
    if (!cwd.exists || !S_ISDIR(cwd.status.st_mode))
        return fail(error, REASON_PATH_MISSING, "cwd: %s is not a folder; create it first",
                    cwd.path);
    plan->cwd = cwd.path;
    if (!text_equal(cwd.path, plan->tmp_inside) && !text_equal(cwd.path, plan->home_inside))
        need_to_read(plan, needs, "the working folder", &cwd);
    return 0;
}

static int check_under_ceiling(struct plan *plan, const struct delta *missing, struct error *error)
{
    const struct authority need = authority_of_needs(&plan->arena, missing, &plan->authority);
    if (ceiling_check_boundary(plan->permissions.ceiling, &plan->boundary, &need, error) == 0)
        return 0;
    return fail_wrap(error, REASON_BOUNDARY_DENIED, "no expansion can meet the launch's needs");
}

static int refuse_required(struct plan *plan, const struct launch_needs *needs,
                           const struct delta *missing, struct error *error)
{
    plan->required = *missing;
    list_each (need, &needs->implied) {
        if (authority_access(&needs->declared, need->grant.path) == ACCESS_NONE)
            return fail(error, REASON_BOUNDARY_REQUIRED,
                        "%s, %s, is outside the boundary; allow it with --read %s", need->what,
                        need->grant.path, text_shell_word(&plan->arena, need->grant.path));
    }
    return fail(error, REASON_BOUNDARY_REQUIRED,
                "the launch needs to %s, beyond the boundary; add the delta in `required` to it",
                delta_describe(&plan->arena, missing));
}

int plan_check_needs(struct plan *plan, const struct launch_needs *needs, struct error *error)
{
    struct delta all = {.network = plan->contract->needs.delta.network,
                        .features = plan->contract->needs.delta.features};
    if (endpoints_resolve(&plan->permissions.resolver, &plan->contract->needs.delta.endpoints,
                          &all.endpoints, error) < 0)
        return -1;
    list_add_all(&plan->arena, &all.grants, &needs->declared.grants);
    list_each (need, &needs->implied)
        if (plan->kind->confines)
            list_add(&plan->arena, &all.grants, need->grant);
    if (delta_empty(&all))
        return 0;
    if (permissions_check_secrets(&plan->permissions, &all.grants, error) < 0)
        return -1;

    const struct authority need = authority_of_needs(&plan->arena, &all, &plan->authority);
    struct delta missing;
    const char *denied;
    if (authority_contains(&plan->arena, &plan->authority, &need, &missing, &denied))
        return 0;
    if (permissions_check_expandable(&plan->permissions, &missing, denied, error) < 0 ||
        check_under_ceiling(plan, &missing, error) < 0)
        return -1;
    return refuse_required(plan, needs, &missing, error);
}
