#include "authority/permissions.h"

#include "authority/endpoints.h"
#include "base/path.h"

int permissions_open(struct permissions *permissions, struct arena *arena,
                     const struct launch_context *context, struct error *error)
{
    struct resolver *resolver = &permissions->resolver;
    *permissions = (struct permissions){
        .resolver.arena = arena, .host = {resolver, context->places->policies, &permissions->own}};
    /* The run's private home needs a path even where the caller cannot enter its own home. */
    if (resolve_for_caller(resolver, context->places->home, &resolver->home, error) < 0 &&
        (errno != EACCES ||
         resolve_for_caller(resolver, "/nonexistent", &resolver->home, error) < 0))
        return -1;
    return own_files_find(&permissions->own, resolver, context, error);
}

int permissions_load_boundary(struct permissions *permissions, const struct contract *contract,
                              struct error *error)
{
    struct resolver *resolver = &permissions->resolver;
    struct boundary boundary = contract->boundary;
    if (contract->boundary_file) {
        const char *file = permissions->boundary_file =
            path_from(resolver->arena, resolver->home.path, resolver->workspace.path,
                      contract->boundary_file);
        if (own_files_add_authority(&permissions->own, resolver, file, error) < 0 ||
            boundary_file_read(resolver->arena, file, &boundary, error) < 0)
            return -1;
    }
    return boundary_resolve(&permissions->host, &boundary, USE_LAUNCH, &permissions->boundary,
                            error);
}

int permissions_load_ceiling(struct permissions *permissions, const char *path, struct error *error)
{
    if (!path)
        return 0;
    if (!(path = path_of_caller(permissions->resolver.arena, path, error)) ||
        own_files_add_authority(&permissions->own, &permissions->resolver, path, error) < 0)
        return -1;
    permissions->ceiling = ceiling_load(&permissions->host, path, error);
    return permissions->ceiling ? 0 : -1;
}

int permissions_check_files(struct permissions *permissions, struct error *error)
{
    list_each (path, &permissions->own.unwritable)
        if (authority_granted(&permissions->boundary.writes, *path) == ACCESS_WRITE)
            return fail(error, REASON_INVALID_CONTRACT,
                        "%s lies under a write grant, so the run could raise its own authority; "
                        "keep boundary and ceiling files outside",
                        *path);
    const struct resolved_ceiling *ceiling = permissions->ceiling;
    if (!ceiling || !ceiling->written.approver)
        return 0;
    return own_files_pin(&permissions->own, &permissions->resolver, ceiling->written.approver,
                         error);
}

int permissions_reach(struct permissions *permissions, const char *field, const char *path,
                      enum access access, struct resolved *resolved, struct error *error)
{
    if (resolve_in_workspace(&permissions->resolver, path, resolved, error) < 0 ||
        boundary_check_escape(&permissions->boundary, field, resolved, access, error) < 0)
        return -1;
    /* /proc/self/environ holds the caller's secrets. */
    if (own_files_hide(&permissions->own, resolved->path) || path_within(resolved->path, "/proc"))
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s: %s is tallybox's own, and no contract may use it; name another path",
                    field, resolved->path);
    const struct grant grant = {resolved->path, access,
                                access == ACCESS_WRITE ? SCOPE_SUBTREE : SCOPE_EXACT, false};
    list_add(permissions->resolver.arena, &permissions->reached, grant);
    return ceiling_check_grant(permissions->ceiling, field, &grant, error);
}

static const char *out_of_reach(const struct permissions *permissions, const struct grant *grant)
{
    if (own_files_hide(&permissions->own, grant->path))
        return "it is tallybox's own";
    if (grant->access == ACCESS_CONNECT && permissions->boundary.written.policy == POLICY_READ_ONLY)
        return "a read-only boundary never gains a socket";
    if (grant->access != ACCESS_WRITE)
        return NULL;
    if (permissions->boundary.written.policy == POLICY_READ_ONLY)
        return "a read-only boundary never gains write access";
    list_each (path, &permissions->own.unwritable)
        if (path_within(*path, grant->path))
            return "it holds the boundary or ceiling file";
    list_each (pinned, &permissions->own.pinned)
        if (path_within(grant->path, pinned->path))
            return "it stays read-only whatever is granted";
    return NULL;
}

static int check_within_reach(const struct permissions *permissions, const struct grants *grants,
                              bool only_secrets, struct error *error)
{
    list_each (grant, grants) {
        if (only_secrets && !own_files_hide(&permissions->own, grant->path))
            continue;
        const char *cause = out_of_reach(permissions, grant);
        if (cause)
            return fail(error, REASON_BOUNDARY_DENIED, "no expansion can allow it to %s %s: %s",
                        access_name(grant->access), grant->path, cause);
    }
    return 0;
}

int permissions_check_expandable(const struct permissions *permissions, const struct delta *missing,
                                 const char *denied, struct error *error)
{
    if (denied)
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s is needed, but the boundary denies it, and deny beats any grant", denied);
    if (missing->network.count && permissions->boundary.written.policy == POLICY_READ_ONLY)
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s is needed, but a read-only boundary never gains network access",
                    host_rule_text(permissions->resolver.arena, missing->network.items));
    if (!endpoints_empty(&missing->endpoints) &&
        permissions->boundary.written.policy == POLICY_READ_ONLY)
        return fail(error, REASON_BOUNDARY_DENIED,
                    "a read-only boundary never gains a service, a request or a published port");
    if (endpoints_check_addable(&permissions->boundary.authority.endpoints, &missing->endpoints,
                                error) < 0)
        return -1;
    return check_within_reach(permissions, &missing->grants, false, error);
}

int permissions_check_secrets(const struct permissions *permissions, const struct grants *grants,
                              struct error *error)
{
    return check_within_reach(permissions, grants, true, error);
}
