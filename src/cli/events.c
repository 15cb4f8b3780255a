#include "cli/events.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* An earlier run may have left a link where the file or one of its folders should be. */
static const char *find_file(struct arena *arena, const struct plan *plan, const char *path,
                             struct error *error)
{
    struct resolver *resolver = arena_new(arena, struct resolver);
    struct resolved folder;
    resolver->arena = arena;
    const char *absolute = path_of_caller(arena, path, error);
    if (!absolute ||
        resolve_for_caller(resolver, path_parent(arena, absolute), &folder, error) < 0 ||
        (plan && plan->kind &&
         plan_check_escape(plan, "--events", &folder, ACCESS_WRITE, error) < 0))
        return NULL;
    return path_join(arena, folder.path, path_name(absolute));
}

int events_file_open(struct arena *arena, const struct plan *plan, const char *path,
                     const char **resolved, struct error *error)
{
    if (text_equal(path, "-"))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "cannot write events to \"-\"; for stdout, use --events-fd 1");
    if (!(*resolved = find_file(arena, plan, path, error)))
        return -1;
    /* /dev/stderr and a shell's >(...) are links to descriptors, whose files are not emptied. */
    const bool inherited =
        text_equal(path_parent(arena, *resolved), "/dev") || path_within(*resolved, "/proc");
    const int flags = O_NONBLOCK | O_NOCTTY | O_CLOEXEC | O_APPEND;
    int fd;
    if (inherited)
        fd = open(*resolved, O_WRONLY | flags);
    else
        fd = open_no_links(AT_FDCWD, *resolved, O_WRONLY | O_CREAT | O_TRUNC | flags, 0666);
    /* A FIFO whose reader is still to come. */
    if (fd < 0 && errno == ENXIO && !inherited)
        fd = open_no_links(AT_FDCWD, *resolved, O_RDWR | flags, 0);
    if (fd < 0 && errno == ELOOP)
        return fail(error, REASON_LAUNCHER_ERROR,
                    "cannot write events to %s, which is a link; remove it, or name its target",
                    path);
    if (fd < 0)
        return fail_system(error, "cannot write events to %s", path);
    return fd;
}

cJSON *finished_event(const struct receipt *receipt, const char *path)
{
    const struct error *verdict = &receipt->verdict;
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "id", receipt->id);
    json_add_text(event, "outcome", outcome_name(reason_outcome(verdict->reason)));
    json_add_text(event, "reason", reason_name(verdict->reason));
    json_add_text(event, "message", verdict->reason ? verdict->message : NULL);
    json_add_count(event, "exit_code", (uint64_t)error_exit_code(verdict));
    json_add(event, "required", delta_to_json(&receipt->required));
    json_add_text(event, "receipt", path && access(path, F_OK) == 0 ? path : NULL);
    return event;
}
