/* Files that decide what a run may do or that prove what it did, and so must be out of its reach.
 */
#include "base/path.h"
#include "plan/draft.h"

static int add_secret(struct plan *plan, const char *path, struct error *error)
{
    struct resolved secret;
    if (resolve_from(plan, NULL, path, &secret, error) < 0)
        return errno == EACCES ? 0 : -1;
    /* A key that came through a descriptor has no name to hide. */
    if (path_within(secret.path, "/proc"))
        return 0;
    list_add(&plan->arena, &plan->secrets, secret.path);
    list_add(&plan->arena, &plan->draft->secrets, secret);
    return 0;
}

static int add_pinned(struct plan *plan, const char *path, struct error *error)
{
    struct resolved pinned;
    if (resolve_from(plan, NULL, path, &pinned, error) < 0)
        return -1;
    if (pinned.exists && !path_within(pinned.path, "/proc"))
        list_add(&plan->arena, &plan->draft->pinned, pinned);
    return 0;
}

int plan_own_files(struct plan *plan, struct error *error)
{
    const struct plan_context *context = &plan->context;
    const struct places *places = context->places;
    const char *key = context->key_path;
    /* The default key is named by itself too, because it may be a link out of its folder. */
    const char *const secrets[] = {places->config, places->state, places->default_key, key};
    const char *const pinned[] = {context->contract_path, places->program, places->net_program,
                                  places->policies,
                                  key ? arena_printf(&plan->arena, "%s.pub", key) : NULL};
    for (size_t i = 0; i < COUNT(secrets); i++)
        if (secrets[i] && add_secret(plan, secrets[i], error) < 0)
            return -1;
    for (size_t i = 0; i < COUNT(pinned); i++)
        if (pinned[i] && add_pinned(plan, pinned[i], error) < 0)
            return -1;
    return 0;
}

int plan_authority_file(struct plan *plan, const char *path, struct error *error)
{
    struct resolved file;
    if (resolve_from(plan, NULL, path, &file, error) < 0)
        return -1;
    if (!file.exists || !S_ISREG(file.status.st_mode))
        return 0;
    list_add(&plan->arena, &plan->authority_files, (struct authority_file){path, file.status});
    list_add(&plan->arena, &plan->draft->unwritable, file.path);
    list_each (link, &file.trail)
        if (link->target)
            list_add(&plan->arena, &plan->draft->unwritable, link->path);
    return 0;
}

int plan_check_authority_files(struct plan *plan, struct error *error)
{
    list_each (path, &plan->draft->unwritable)
        if (authority_granted(&plan->draft->boundary.writes, *path) == ACCESS_WRITE)
            return fail(error, REASON_INVALID_CONTRACT,
                        "%s lies under a write grant, so the run could raise its own authority; "
                        "keep boundary and ceiling files outside",
                        *path);
    const char *approver = plan->ceiling ? plan->ceiling->approver : NULL;
    return approver ? add_pinned(plan, approver, error) : 0;
}

int plan_receipt_path(struct plan *plan, struct error *error)
{
    const char *path = plan->context.receipt_path;
    struct resolved folder;
    if (!path)
        return 0;
    plan->context.receipt_path = NULL;
    if (resolve_from(plan, NULL, path_parent(&plan->arena, path), &folder, error) < 0)
        return fail_wrap(error, REASON_LAUNCHER_ERROR, "cannot write the receipt");
    if (check_escape(plan, "--receipt", &folder, ACCESS_WRITE, error) < 0)
        return -1;
    plan->context.receipt_path = path_join(&plan->arena, folder.path, path_name(path));
    return 0;
}
