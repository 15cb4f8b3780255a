#include "agent/confined/setup/attachments.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define FIELD "agent.attachments"
#define FOLDER "attachments"

/* Gives whether any argument names the path. */
static bool replace_in_arguments(struct arena *arena, struct agent_plan *agent, const char *path,
                                 const char *copy)
{
    bool is_named = false;
    list_each (argument, &agent->arguments) {
        const char *equals = strchr(*argument, '=');
        const char *value = equals && text_equal(equals + 1, path) ? equals + 1 : *argument;
        if (!text_equal(value, path))
            continue;
        *argument = arena_printf(arena, "%.*s%s", (int)(value - *argument), *argument, copy);
        is_named = true;
    }
    return is_named;
}

static int attach(struct plan *plan, struct agent_plan *agent, const char *path, size_t *room,
                  struct error *error)
{
    struct arena *arena = &plan->arena;
    struct resolved file;
    if (permissions_reach(&plan->permissions, FIELD, path, ACCESS_READ, &file, error) < 0)
        return -1;
    if (authority_denies(&plan->authority, file.path))
        return fail(error, REASON_BOUNDARY_DENIED,
                    "an argument names %s, which the boundary hides; name another file", file.path);
    /* The CLI reads such a file itself, and in a staged run finds it as the last turn left it. */
    if (authority_access(&plan->authority, file.path) != ACCESS_NONE) {
        replace_in_arguments(arena, agent, path, file.path);
        return 0;
    }
    const char *name = arena_printf(arena, FOLDER "/%zu/%s", agent->copies.count, path_name(path));
    if (!replace_in_arguments(arena, agent, path, plan_inside(plan, arena, name)))
        return 0;
    scoped(buffer) struct buffer bytes = {0};
    if (file_read_regular(AT_FDCWD, file.path, *room, &bytes) < 0)
        return fail_errno(error, errno == ENOENT ? REASON_PATH_MISSING : REASON_INVALID_CONTRACT,
                          "an argument names %s, which must be a regular file, of up to %d MiB "
                          "with the others",
                          file.path, ATTACHED_BYTES_MAX >> 20);
    *room -= bytes.size;
    const struct copied_file copy = {name, arena_bytes(arena, buffer_text(&bytes), bytes.size),
                                     bytes.size, S_IRUSR};
    list_add(arena, &agent->copies, copy);
    return 0;
}

int plan_agent_attachments(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    struct arena *arena = &plan->arena;
    const struct agent *asked = plan->contract->agent;
    const size_t before = agent->copies.count;
    size_t room = ATTACHED_BYTES_MAX;
    list_add_all(arena, &agent->arguments, &asked->arguments);
    list_each (path, &asked->attachments)
        if (attach(plan, agent, *path, &room, error) < 0)
            return -1;
    if (agent->copies.count > before)
        request_own_bind(&plan->requests, plan_inside(plan, arena, FOLDER),
                         path_join(arena, plan->scratch, FOLDER), S_IFDIR, false);
    return 0;
}
