#include "agent/confined/setup/attachments.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define FIELD "agent.attachments"
#define FOLDER "attachments"

/* Finds the path as a whole argument or an option's value. `=` and a JSON object may follow it. */
static const char *find_path(const char *argument, const char *path)
{
    const char *equals = strchr(argument, '=');
    const char *value = equals && !text_starts(argument, path) ? equals + 1 : argument;
    if (!text_starts(value, path))
        return NULL;
    const char *rest = value + strlen(path);
    return !*rest || text_starts(rest, "={") ? value : NULL;
}

/* Gives the copy's path inside. */
static const char *add_copy(struct plan *plan, struct agent_plan *agent, const char *path,
                            const char *bytes, size_t size)
{
    struct arena *arena = &plan->arena;
    const char *name = arena_printf(arena, FOLDER "/%zu/%s", agent->copies.count, path_name(path));
    const struct copied_file copy = {name, arena_bytes(arena, bytes, size), size, S_IRUSR};
    list_add(arena, &agent->copies, copy);
    return plan_inside(plan, arena, name);
}

static int read_attachment(const char *path, size_t *room, struct buffer *bytes,
                           struct error *error)
{
    if (file_read_regular(AT_FDCWD, path, *room, bytes) < 0)
        return fail_errno(error, errno == ENOENT ? REASON_PATH_MISSING : REASON_INVALID_CONTRACT,
                          "an argument names %s, which must be a regular file, of up to %d MiB "
                          "with the others",
                          path, ATTACHED_BYTES_MAX >> 20);
    *room -= bytes->size;
    return 0;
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
    const char *inside =
        authority_access(&plan->authority, file.path) != ACCESS_NONE ? file.path : NULL;
    list_each (argument, &agent->arguments) {
        const char *value = find_path(*argument, path);
        if (!value)
            continue;
        const char *new_text = value[strlen(path)] ? value + strlen(path) + 1 : NULL;
        if (!new_text && !inside) {
            scoped(buffer) struct buffer bytes = {0};
            if (read_attachment(file.path, room, &bytes, error) < 0)
                return -1;
            inside = add_copy(plan, agent, path, buffer_text(&bytes), bytes.size);
        }
        *argument = arena_printf(arena, "%.*s%s", (int)(value - *argument), *argument,
                                 new_text ? add_copy(plan, agent, path, new_text, strlen(new_text))
                                          : inside);
    }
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
