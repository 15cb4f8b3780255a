#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"

struct plan *plan_new(const struct contract *contract, const struct plan_context *context)
{
    struct plan *plan = must_realloc(NULL, sizeof *plan);
    *plan = (struct plan){.contract = contract, .context = *context};
    plan->draft = arena_new(&plan->arena, struct draft);
    return plan;
}

void plan_release(struct plan **plan)
{
    if (*plan)
        arena_release(&(*plan)->arena);
    free(*plan);
    *plan = NULL;
}

const char *plan_inside(const struct plan *plan, struct arena *arena, const char *name)
{
    return path_join(arena, plan->boundary.kind == KIND_MANAGED ? INSIDE_FOLDER : plan->scratch,
                     name);
}

int plan_places(struct plan *plan, struct error *error)
{
    const struct places *places = plan->context.places;
    struct resolved *home = &plan->draft->home;
    /* A home that is closed to the caller is still a name for the child's private one. */
    if (resolve_from(plan, NULL, places->home, home, error) < 0 &&
        (errno != EACCES || resolve_from(plan, NULL, "/nonexistent", home, error) < 0))
        return -1;
    plan->home = home->path;
    return plan_own_files(plan, error);
}

static int plan_run_folder(struct plan *plan, struct error *error)
{
    const struct places *places = plan->context.places;
    struct resolved runs;
    if (resolve_from(plan, NULL, places->runs, &runs, error) < 0)
        return -1;
    plan->run_folder = path_join(&plan->arena, runs.path, plan->context.run_id);
    plan->scratch = path_join(&plan->arena, plan->run_folder, "scratch");
    plan->cache = (struct digest_cache){path_join(&plan->arena, places->state, "digests"),
                                        plan->context.dry_run};
    return 0;
}

static int plan_workspace(struct plan *plan, struct error *error)
{
    const char *named = plan->contract->workspace;
    struct resolved *workspace = &plan->draft->workspace;
    if (resolve_from(plan, NULL, named ? named : ".", workspace, error) < 0)
        return -1;
    if (!workspace->exists || !S_ISDIR(workspace->status.st_mode))
        return fail(error, REASON_PATH_MISSING, "the workspace %s is not a folder; create it first",
                    workspace->path);
    if (!named && (!workspace->path[1] || text_equal(workspace->path, plan->home)))
        return fail(error, REASON_INVALID_CONTRACT,
                    "the workspace would be all of %s; change to the project's folder, or name "
                    "one with --workspace",
                    workspace->path);
    plan->workspace = workspace->path;
    return 0;
}

static int check_kind(const struct plan *plan, struct error *error)
{
    const enum boundary_kind kind = plan->boundary.kind;
    const char *owner = plan->context.external_owner;
    if (kind == KIND_EXTERNAL && (!owner || !*owner))
        return fail(error, REASON_KIND_NOT_ALLOWED,
                    "the external kind leaves isolation to someone else; name them with "
                    "--external-owner NAME");
    if (kind == KIND_BYPASS && !plan->context.allow_bypass)
        return fail(error, REASON_KIND_NOT_ALLOWED,
                    "the bypass kind confines nothing; if that is meant, pass --allow-bypass");
    if (kind != KIND_MANAGED && plan->boundary.deny.count)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the %s kind cannot enforce `deny`; remove it, or use the managed kind",
                    kind_names[kind]);
    return 0;
}

static int plan_boundary(struct plan *plan, struct error *error)
{
    const char *file = plan->contract->boundary_file;
    plan->boundary = plan->contract->boundary;
    if (file) {
        plan->boundary_file = path_from(&plan->arena, plan->home, plan->workspace, file);
        if (plan_authority_file(plan, plan->boundary_file, error) < 0 ||
            boundary_file_read(plan, plan->boundary_file, &plan->boundary, error) < 0)
            return -1;
    }
    if (boundary_find(plan, &plan->boundary, USE_LAUNCH, &plan->draft->boundary, error) < 0)
        return -1;
    plan->authority = plan->draft->boundary.authority;
    return 0;
}

int plan_load_ceiling(struct plan *plan, struct error *error)
{
    const char **path = &plan->context.ceiling_path;
    if (!*path)
        return 0;
    if (!(*path = path_of_caller(&plan->arena, *path, error)) ||
        plan_authority_file(plan, *path, error) < 0)
        return -1;
    return ceiling_load(plan, *path, error);
}

static int plan_authority(struct plan *plan, struct error *error)
{
    plan->limits = plan->contract->limits;
    if (plan_boundary(plan, error) < 0 || plan_load_ceiling(plan, error) < 0 ||
        plan_receipt_path(plan, error) < 0 || plan_check_authority_files(plan, error) < 0 ||
        ceiling_check_boundary(plan, &plan->boundary, &plan->authority, error) < 0 ||
        ceiling_check_variables(plan, error) < 0 ||
        ceiling_check_limits(plan, &plan->limits, error) < 0)
        return -1;
    ceiling_restrict_hosts(plan);
    return check_kind(plan, error);
}

static int plan_needs(struct plan *plan, struct error *error)
{
    if (plan->context.stdin_claimed && json_get(plan->contract->json, "stdin") &&
        plan->contract->stdin_mode == STDIN_INHERIT)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/stdin: the contract itself came from stdin, so the command cannot inherit "
                    "it; put the contract in a file");
    if (plan_system_folders(plan, error) < 0)
        return -1;
    plan_environment(plan);
    if (plan_declared(plan, error) < 0 || plan_links_and_cwd(plan, error) < 0 ||
        (!plan->contract->agent && plan_command(plan, error) < 0) ||
        plan_accept_command(plan, error) < 0)
        return -1;
    return plan_check_needs(plan, error);
}

static int plan_view(struct plan *plan, struct hasher *agent_texts, struct error *error)
{
    if (plan_grants(plan, error) < 0 || plan_boundary_shields(plan, error) < 0)
        return -1;
    if ((plan->contract->agent ? plan_agent(plan, agent_texts, error)
                               : plan_provider(plan, NULL, error)) < 0)
        return -1;
    plan_own_shields(plan);
    if (plan_closed_files(plan, error) < 0 || plan_git(plan, error) < 0 ||
        (plan->boundary.kind == KIND_MANAGED ? plan_order_mounts(plan, error)
                                             : plan_without_mounts(plan, error)) < 0)
        return -1;
    paths_sort_unique(&plan->absent);
    paths_sort_unique(&plan->read_only);
    return 0;
}

int plan_build(struct plan *plan, struct error *error)
{
    /* Steps pass over some failures, and those must not be left in the caller's error. */
    struct error cause;
    struct hasher agent_texts;
    hasher_start(&agent_texts);
    if (plan_places(plan, &cause) < 0 || plan_run_folder(plan, &cause) < 0 ||
        plan_workspace(plan, &cause) < 0 || plan_authority(plan, &cause) < 0 ||
        plan_needs(plan, &cause) < 0 || plan_view(plan, &agent_texts, &cause) < 0) {
        *error = cause;
        return -1;
    }
    plan->digest = plan_digest(plan, &agent_texts);
    return 0;
}
