/* What a launch needs, declared or implied, and the one delta that would meet all of it. */
#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"

enum {
    DESCRIBED_MAX = 3
};

void need_to_read(struct plan *plan, const char *what, const struct resolved *resolved)
{
    wish_trail(plan, resolved);
    if (authority_access(&plan->authority, resolved->path) != ACCESS_NONE &&
        !plan_is_secret(plan, resolved->path))
        return;
    const bool folder = resolved->exists && S_ISDIR(resolved->status.st_mode);
    const struct grant grant = {resolved->path, ACCESS_READ, folder ? SCOPE_SUBTREE : SCOPE_EXACT,
                                false};
    list_add(&plan->arena, &plan->draft->implied, (struct implied_need){grant, what});
}

int plan_declared(struct plan *plan, struct error *error)
{
    const struct needs *needs = &plan->contract->needs;
    if (needs->has_revision && needs->revision != plan->boundary.revision)
        return fail(error, REASON_STALE_REVISION,
                    "requires.revision is %ju, and the boundary is at revision %ju; look at the "
                    "boundary again, and update the contract",
                    (uintmax_t)needs->revision, (uintmax_t)plan->boundary.revision);
    list_each (written, &needs->delta.grants) {
        struct resolved resolved;
        struct grant need = *written;
        if (plan_resolve(plan, need.path, &resolved, error) < 0 ||
            check_escape(plan, "requires", &resolved, need.access, error) < 0)
            return -1;
        need.path = resolved.path;
        const bool folder = resolved.exists && S_ISDIR(resolved.status.st_mode);
        if (folder && need.scope == SCOPE_EXACT)
            return fail(error, REASON_INVALID_CONTRACT,
                        "/requires/grants: %s is a folder, and \"exact\" names one file; use "
                        "\"subtree\"",
                        need.path);
        if (resolved.exists && !folder &&
            authority_access(&plan->authority, need.path) >= need.access)
            need.scope = SCOPE_EXACT;
        if (resolved.exists || !need.optional)
            list_add(&plan->arena, &plan->draft->declared.grants, need);
        wish_trail(plan, &resolved);
    }
    authority_sort(&plan->draft->declared);
    return 0;
}

static int plan_links(struct plan *plan, const char *folder, struct error *error)
{
    struct arena *arena = &plan->arena;
    plan_add_mount(
        plan,
        &(struct mount){.kind = MOUNT_PRIVATE, .path = folder, .writable = true, .type = S_IFDIR});
    list_each (link, &plan->contract->links) {
        const char *what = arena_printf(arena, "links.%s", link->name);
        struct resolved target;
        if (plan_resolve(plan, link->text, &target, error) < 0 ||
            check_escape(plan, what, &target, ACCESS_READ, error) < 0)
            return -1;
        need_to_read(plan, what, &target);
        list_add(arena, &plan->links, (struct named_text){link->name, target.path});
        plan_add_mount(plan, &(struct mount){.kind = MOUNT_LINK,
                                             .path = path_join(arena, folder, link->name),
                                             .source = target.path,
                                             .type = S_IFLNK});
    }
    return 0;
}

int plan_links_and_cwd(struct plan *plan, struct error *error)
{
    const struct contract *contract = plan->contract;
    if (contract->links.count) {
        plan->cwd = plan_inside(plan, &plan->arena, "links");
        if (plan_links(plan, plan->cwd, error) < 0)
            return -1;
        if (!contract->cwd)
            return 0;
    }
    struct resolved cwd;
    if (plan_resolve(plan, contract->cwd ? contract->cwd : ".", &cwd, error) < 0 ||
        check_escape(plan, "cwd", &cwd, ACCESS_READ, error) < 0)
        return -1;
    if (!cwd.exists || !S_ISDIR(cwd.status.st_mode))
        return fail(error, REASON_PATH_MISSING, "cwd: %s is not a folder; create it first",
                    cwd.path);
    plan->cwd = cwd.path;
    if (!text_equal(cwd.path, plan->tmp_inside) && !text_equal(cwd.path, plan->home_inside))
        need_to_read(plan, "the working folder", &cwd);
    return 0;
}

const char *delta_describe(struct arena *arena, const struct delta *delta)
{
    scoped(buffer) struct buffer text = {0};
    const size_t count = delta->grants.count + delta->network.count;
    for (size_t i = 0; i < count && i < DESCRIBED_MAX; i++) {
        buffer_append_text(&text, i ? ", " : "");
        if (i < delta->grants.count)
            buffer_printf(&text, "%s %.400s", access_names[delta->grants.items[i].access],
                          delta->grants.items[i].path);
        else
            buffer_printf(&text, "reach %s",
                          host_rule_text(arena, &delta->network.items[i - delta->grants.count]));
    }
    if (count > DESCRIBED_MAX)
        buffer_printf(&text, " and %zu more", count - DESCRIBED_MAX);
    return arena_text(arena, buffer_text(&text));
}

static const char *out_of_reach(const struct plan *plan, const struct grant *grant)
{
    if (plan_is_secret(plan, grant->path))
        return "it is tallybox's own";
    if (grant->access != ACCESS_WRITE)
        return NULL;
    if (plan->boundary.policy == POLICY_READ_ONLY)
        return "a read-only boundary never gains write access";
    list_each (path, &plan->draft->unwritable)
        if (path_within(*path, grant->path))
            return "it holds the boundary or ceiling file";
    list_each (pinned, &plan->draft->pinned)
        if (path_within(grant->path, pinned->path))
            return "it stays read-only whatever is granted";
    return NULL;
}

static int check_within_reach(const struct plan *plan, const struct grants *grants,
                              bool only_secrets, struct error *error)
{
    list_each (grant, grants) {
        const char *cause =
            only_secrets && !plan_is_secret(plan, grant->path) ? NULL : out_of_reach(plan, grant);
        if (cause)
            return fail(error, REASON_BOUNDARY_DENIED, "no expansion can allow it to %s %s: %s",
                        access_names[grant->access], grant->path, cause);
    }
    return 0;
}

int check_expandable(struct plan *plan, const struct delta *missing, const char *denied,
                     struct error *error)
{
    if (denied)
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s is needed, but the boundary denies it, and deny beats any grant", denied);
    if (missing->network.count && plan->boundary.policy == POLICY_READ_ONLY)
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s is needed, but a read-only boundary never gains network access",
                    host_rule_text(&plan->arena, missing->network.items));
    return check_within_reach(plan, &missing->grants, false, error);
}

static int check_under_ceiling(struct plan *plan, const struct delta *missing, struct error *error)
{
    const struct authority need = authority_of_needs(&plan->arena, missing, &plan->authority);
    if (ceiling_check_boundary(plan, &plan->boundary, &need, error) == 0)
        return 0;
    return fail_wrap(error, REASON_BOUNDARY_DENIED, "no expansion can meet the launch's needs");
}

static int refuse_required(struct plan *plan, const struct delta *missing, struct error *error)
{
    plan->required = *missing;
    list_each (need, &plan->draft->implied) {
        scoped(buffer) struct buffer word = {0};
        text_append_shell_word(&word, need->grant.path);
        if (authority_access(&plan->draft->declared, need->grant.path) == ACCESS_NONE)
            return fail(error, REASON_BOUNDARY_REQUIRED,
                        "%s, %s, is outside the boundary; allow it with --read %s", need->what,
                        need->grant.path, word.data);
    }
    return fail(error, REASON_BOUNDARY_REQUIRED,
                "the launch needs to %s, beyond the boundary; add the delta in `required` to it",
                delta_describe(&plan->arena, missing));
}

int plan_check_needs(struct plan *plan, struct error *error)
{
    struct delta needs = {.network = plan->contract->needs.delta.network};
    list_add_all(&plan->arena, &needs.grants, &plan->draft->declared.grants);
    list_each (need, &plan->draft->implied)
        if (plan->boundary.kind != KIND_BYPASS)
            list_add(&plan->arena, &needs.grants, need->grant);
    if (delta_empty(&needs))
        return 0;
    if (check_within_reach(plan, &needs.grants, true, error) < 0)
        return -1;

    const struct authority need = authority_of_needs(&plan->arena, &needs, &plan->authority);
    struct delta missing;
    const char *denied;
    if (authority_contains(&plan->arena, &plan->authority, &need, &missing, &denied))
        return 0;
    if (check_expandable(plan, &missing, denied, error) < 0 ||
        check_under_ceiling(plan, &missing, error) < 0)
        return -1;
    return refuse_required(plan, &missing, error);
}
