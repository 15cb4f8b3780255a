#include "client/project.h"

#include "agent/lane_load.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/request.h"
#include "client/json_place.h"
#include "client/settings.h"

#define refuse(error, ...) fail(error, REASON_INVALID_CONTRACT, __VA_ARGS__)

static bool holds(struct arena *arena, const char *directory, const char *name)
{
    return faccessat(AT_FDCWD, path_join(arena, directory, name), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static const char *repository_top(struct arena *arena, const char *workspace)
{
    for (const char *at = workspace; at[1]; at = path_parent(arena, at))
        if (holds(arena, at, ".git"))
            return at;
    return workspace;
}

int project_find(struct project *project, const char *workspace, const char *named,
                 struct error *error)
{
    struct arena *arena = project->arena;
    const char *written = path_from(arena, project->places->home, ".", workspace ?: ".");
    if (!(project->workspace = real_path(arena, written)))
        return fail(error, REASON_PATH_MISSING, "the workspace %s is not a folder; create it first",
                    workspace ?: ".");
    project->top = repository_top(arena, project->workspace);
    project->base = project->workspace;
    project->named = named;
    if (text_equal(named, "/dev/null"))
        return 0;
    if (!named) {
        if (!holds(arena, project->workspace, PROJECT_NAME) &&
            holds(arena, project->top, PROJECT_NAME))
            project->base = project->top;
        project->path = path_join(arena, project->base, PROJECT_NAME);
        return 0;
    }
    const char *directory = real_path(arena, path_parent(arena, named));
    if (!directory)
        return fail_errno(error, REASON_INVALID_CONTRACT, "cannot find %s", named);
    project->path = path_join(arena, directory, path_name(named));
    if (text_equal(project->path, path_join(arena, project->top, PROJECT_NAME)))
        project->base = project->top;
    return 0;
}

const char *project_shown(const struct project *project)
{
    const char *here = real_path(project->arena, ".");
    if (here && path_within(here, project->top) && path_within(project->path, project->top))
        return path_seen_from(project->arena, here, project->path);
    return project->path;
}

int project_blame(const struct project *project, struct error *error)
{
    if (text_starts(error->message, "line "))
        return fail_wrap(error, error->reason, "%s", project_shown(project));
    return fail_wrap(error, error->reason, "%s: line %zu", project_shown(project),
                     json_place_of(&project->bytes, error->message).line);
}

static int check_choice(struct arena *arena, const char *pointer, const char *word,
                        const char *const *choices, struct error *error)
{
    struct suggestion suggestion = {.word = word};
    struct strings all = {0};
    if (text_among(word, choices))
        return 0;
    for (; choices && *choices; choices++) {
        suggestion_offer(&suggestion, *choices);
        list_add(arena, &all, *choices);
    }
    if (suggestion.best)
        return refuse(error, "%s: unknown value \"%.100s\"; did you mean \"%s\"?", pointer, word,
                      suggestion.best);
    return refuse(error, "%s: unknown value \"%.100s\"; use one of: %s", pointer, word,
                  text_join(arena, &all, ", "));
}

/* A run checks these names too, but by then it is not known which line they came from. */
static int check_names(const struct project *project, const struct contract *contract,
                       struct error *error)
{
    struct arena *arena = project->arena;
    const struct flag *include = contract_flags;
    while (!text_equal(include->name, "include"))
        include++;
    for (size_t i = 0; i < contract->boundary.include.count; i++)
        if (check_choice(arena, arena_printf(arena, "/boundary/include/%zu", i),
                         contract->boundary.include.items[i], include->choices, error) < 0)
            return -1;
    if (lane_is_path(contract->agent->lane))
        return 0;
    return check_choice(arena, "/agent/lane", contract->agent->lane,
                        shipped_lanes(arena, project->places).items, error);
}

/* Adds what flags may supply later, so that the contract's own reader can check the rest. */
static void complete(cJSON *settings)
{
    cJSON *agent = json_object_in(settings, "agent");
    cJSON *accept = json_get(settings, "accept");
    if (cJSON_IsObject(agent) && !json_get(agent, "lane"))
        json_add_text(agent, "lane", "./lane.json");
    if (cJSON_IsObject(agent))
        json_add_text(agent, "prompt", "-");
    if (cJSON_IsObject(accept) && !json_get(accept, "command"))
        json_add_text(json_add_array(accept, "command"), NULL, "true");
}

int project_check(const struct project *project, const cJSON *settings, struct error *error)
{
    static const struct named_text excluded[] = {
        {"/command", "a task runs an agent; remove it, or name the check in accept.command"},
        {"/workspace", "it is the current directory, or --workspace; remove it"},
        {"/agent/prompt", "each task has its own; remove it, and give it to `tallybox task`"},
        {"/agent/prompt_file", "each task has its own; remove it, and use --prompt-file"},
        {"/agent/continues", "it names one run; remove it, and use --continue"},
        {"/agent/wrapped", "a task has a prompt; remove it, and use `tallybox wrap`"},
        {"/agent/resume", "it names one conversation; remove it, and use --continue"},
    };
    for (size_t i = 0; i < COUNT(excluded); i++)
        if (json_at(settings, excluded[i].name))
            return refuse(error, "%s: %s", excluded[i].name, excluded[i].text);
    scoped(json) cJSON *whole = cJSON_Duplicate(settings, true);
    scoped(buffer) struct buffer text = {0};
    if (cJSON_IsObject(whole))
        complete(whole);
    json_print(&text, whole, JSON_COMPACT);
    scoped(contract) struct contract *contract = contract_parse(text.data, text.size, error);
    if (!contract)
        return -1;
    return check_names(project, contract, error);
}

static int refuse_unreadable(const struct project *project, struct error *error)
{
    const int cause = errno;
    const char *shown = project_shown(project);
    errno = cause;
    if (cause == ELOOP)
        return refuse(error,
                      "%s is a symlink, which could lead anywhere; replace it with a copy, or give "
                      "the real file to --from",
                      shown);
    if (cause == EINVAL || cause == EISDIR || cause == ENXIO)
        return refuse(error, "%s is not a regular file; remove it, or name another with --from",
                      shown);
    if (cause == EFBIG)
        return refuse(error, "%s is larger than the limit of 1 MiB", shown);
    return fail_errno(error, REASON_INVALID_CONTRACT, "cannot read %s", shown);
}

int project_read(struct project *project, bool needed, struct error *error)
{
    if (!project->path)
        return 0;
    scoped(fd) int fd = open_regular(AT_FDCWD, project->path);
    if (fd < 0 && !needed && (errno == ENOENT || errno == ENOTDIR))
        return 0;
    if (fd < 0 || fstat(fd, &project->status) < 0 ||
        fd_read_all(fd, DOCUMENT_BYTES_MAX, &project->bytes) < 0)
        return refuse_unreadable(project, error);
    scoped(json) cJSON *json =
        json_parse(buffer_text(&project->bytes), project->bytes.size, JSON_STRICT, error);
    if (!json || project_check(project, json, error) < 0)
        return project_blame(project, error);
    project->json = json_take(&json);
    return 0;
}

/* A pristine path must lie below the workspace. One that holds the workspace covers all of it. */
static void confine_pristine(cJSON *settings)
{
    cJSON *paths = json_get(json_get(settings, "accept"), "pristine");
    for (cJSON *item = paths ? paths->child : NULL, *next; item; item = next) {
        const char *path = cJSON_GetStringValue(item) ?: "-";
        const bool holds_all = !path[strspn(path, "./")];
        if (holds_all)
            json_add_text(json_add_object(paths, NULL), "glob", "*");
        next = item->next;
        if (holds_all || path_within(path, ".."))
            cJSON_Delete(cJSON_DetachItemViaPointer(paths, item));
    }
}

cJSON *project_settings(const struct project *project)
{
    cJSON *settings = cJSON_Duplicate(project->json, true);
    if (!settings) {
        settings = cJSON_CreateObject();
        json_add_count(settings, "version", 1);
    }
    if (!text_equal(project->base, project->workspace)) {
        settings_move_paths(project->arena, settings, project->base, project->workspace);
        settings_move_globs(project->arena, settings,
                            path_relative(project->workspace, project->base));
        confine_pristine(settings);
    }
    return settings;
}

void project_release(struct project *project)
{
    buffer_release(&project->bytes);
    json_release(&project->json);
}
