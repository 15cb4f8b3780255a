#include "client/kept_contract.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/summary.h"
#include "client/json_place.h"
#include "client/project.h"
#include "client/settings.h"

#define refuse(error, ...) fail(error, REASON_INVALID_CONTRACT, __VA_ARGS__)

/* How the launcher writes a "${" that is the contract's own, and no mask. */
#define ESCAPED_OPENING "$\\u007b"

struct sources {
    struct arena *arena;
    struct strings given; /* NAME=VALUE, from --env */
    const cJSON *project; /* tallybox.json, or NULL */
    bool project_first;   /* otherwise the caller's environment comes before it */
    bool given_only;
};

static const char *value_in_project(const cJSON *project, const char *name)
{
    const char *value = json_get_text(json_get(project, "env"), name);
    const cJSON *servers = json_at(project, "/agent/mcp");
    for (const cJSON *server = servers ? servers->child : NULL; server && !value;
         server = server->next)
        value = json_get_text(json_get(server, "env"), name);
    return value;
}

static const char *value_of(const struct sources *sources, const char *name)
{
    const char *given = environment_get(&sources->given, name);
    const char *saved = value_in_project(sources->project, name);
    if (given || sources->given_only)
        return given;
    if (saved && (sources->project_first || !getenv(name)))
        return saved;
    return getenv(name);
}

/* Appends the text with each mask replaced. Gives the name of the first that has no value. */
static const char *unmask(const struct sources *sources, const char *text, struct buffer *out)
{
    struct arena *arena = sources->arena;
    for (const char *mask; (mask = strstr(text, "${"));) {
        const char *name = arena_bytes(arena, mask + 2, strcspn(mask + 2, "}"));
        const char *value = value_of(sources, name);
        if (!value)
            return name;
        /* A mask stands for a value without the space around it. */
        scoped(json) cJSON *string = json_string(text_trimmed(arena, value));
        const char *quoted = json_text(arena, string);
        buffer_append(out, text, (size_t)(mask - text));
        buffer_append(out, quoted + 1, strlen(quoted) - 2);
        text = mask + 2 + strlen(name);
        text += *text == '}';
    }
    buffer_append_text(out, text);
    return NULL;
}

static bool gives_same_contract(const struct sources *sources, const struct buffer *masked,
                                const struct saved_run *run)
{
    scoped(buffer) struct buffer text = {0};
    scoped(buffer) struct buffer receipt = {0};
    struct statement statement;
    struct error ignored;
    if (unmask(sources, buffer_text(masked), &text) ||
        receipt_read(run->receipt_path ?: path_join(run->arena, run->folder, RECEIPT_NAME),
                     &receipt, &ignored) < 0 ||
        receipt_open(&receipt, NULL, &statement, &ignored) < 0)
        return false;
    json_release(&statement.predicate);
    const char *original = text_replace(run->arena, buffer_text(&text), ESCAPED_OPENING, "${");
    return text_equal(digest_text(original).hex, statement.subject_digest.hex);
}

/* Neither a prompt nor a client's arguments are used again, so their values are not needed. */
static const char *without_prompt(struct arena *arena, const struct buffer *text)
{
    for (const char *const *pointer = WORDS("/agent/prompt", "/agent/arguments"); *pointer;
         pointer++) {
        const struct json_place place = json_place_of(text, *pointer);
        if (place.followed == strlen(*pointer))
            return arena_printf(arena, "%.*s\"\"%s", (int)place.start, text->data,
                                text->data + place.end);
    }
    return buffer_text(text);
}

static struct strings given_variables(const struct arguments *arguments)
{
    struct strings given = {0};
    const struct strings flags = arguments_get_all(arguments, "env");
    list_each (flag, &flags) {
        char *value = arena_text(arguments->arena, *flag);
        const char *name = strsep(&value, "=");
        if (value || getenv(name))
            environment_set(arguments->arena, &given, name, value ?: getenv(name));
    }
    return given;
}

/*
 * The caller's variable of the same name may be another value, such as the real database's URL
 * where the run had a test one's, so the name alone is not enough.
 */
static int restore(const struct saved_run *run, const struct arguments *arguments,
                   const char *workspace, const struct buffer *masked, struct buffer *text,
                   struct error *error)
{
    scoped(project) struct project project = {.arena = run->arena, .places = &run->places};
    struct sources sources = {run->arena, given_variables(arguments), .given_only = true};
    const char *needed = without_prompt(run->arena, masked);
    const char *missing = unmask(&sources, needed, text);
    if (!missing)
        return 0;
    if (project_find(&project, workspace, NULL, error) == 0 &&
        project_read(&project, false, error) == 0)
        sources.project = project.json;
    sources.given_only = false;
    for (int turn = 0; turn < 2; turn++) {
        sources.project_first = !turn;
        buffer_release(text);
        if (gives_same_contract(&sources, masked, run) && !unmask(&sources, needed, text))
            return 0;
    }
    return refuse(error,
                  "run %s did not keep the value of %.200s, and neither " PROJECT_NAME
                  " nor the environment "
                  "has the same one; give it with --env %.200s=VALUE",
                  run_id_short(run->id), missing, missing);
}

/* A relative `workspace` started at a directory that no record names. */
static const char *recorded_workspace(const struct saved_run *run, const cJSON *contract)
{
    const char *written = json_get_text(contract, "workspace");
    if (run->staged)
        return run->stage.workspace;
    if (written && written[0] == '/')
        return written;
    if (json_get(contract, "cwd") || json_get(contract, "links"))
        return NULL;
    return json_get_text(json_get(run->predicate, "launch"), "cwd");
}

static int find_ceiling(const struct saved_run *run, struct kept_contract *kept,
                        struct error *error)
{
    scoped(buffer) struct buffer path = {0};
    struct stat status;
    if (file_read_regular(AT_FDCWD, path_join(run->arena, run->folder, CEILING_NAME),
                          DOCUMENT_BYTES_MAX, &path) < 0 &&
        errno == ENOENT)
        return 0;
    kept->ceiling = arena_text(run->arena, buffer_text(&path));
    /* A descriptor's path would name some other file now. */
    const bool is_descriptor = text_equal(kept->ceiling, "/dev/stdin") ||
                               path_within(kept->ceiling, "/dev/fd") ||
                               path_within(kept->ceiling, "/proc");
    if (!is_descriptor && stat(kept->ceiling, &status) == 0 && S_ISREG(status.st_mode))
        return 0;
    return refuse(
        error, "run %s had the ceiling %s, which cannot be read again; name it with --ceiling FILE",
        run_id_short(run->id), kept->ceiling);
}

int kept_contract_load(const struct saved_run *run, const struct arguments *arguments,
                       struct kept_contract *kept, struct error *error)
{
    scoped(buffer) struct buffer masked = {0};
    scoped(buffer) struct buffer text = {0};
    const char *id = run_id_short(run->id);
    const char *path = path_join(run->arena, run->folder, CONTRACT_NAME);
    const char *named = arguments_get(arguments, "workspace");
    if (file_read_regular(AT_FDCWD, path, (size_t)8 * DOCUMENT_BYTES_MAX, &masked) < 0)
        return fail_errno(error, REASON_INVALID_CONTRACT, "run %s has not kept its contract: %s",
                          id, path);
    if (restore(run, arguments, recorded_workspace(run, NULL), &masked, &text, error) < 0)
        return -1;
    if (!(kept->json = json_parse(buffer_text(&text), text.size, JSON_STRICT, error)))
        return fail_wrap(error, error->reason, "%s", path);
    kept->workspace = arena_text(run->arena, recorded_workspace(run, kept->json));
    if (!kept->workspace && !(named && (kept->workspace = real_path(run->arena, named))))
        return refuse(error, "run %s does not record its workspace; name it with --workspace DIR",
                      id);
    settings_remove(kept->json, "/agent/prompt");
    settings_remove(kept->json, "/agent/prompt_file");
    settings_remove(kept->json, "/workspace");
    json_add_bytes(kept->json, "workspace", kept->workspace);
    if ((kept->ceiling = arguments_get(arguments, "ceiling")))
        return 0;
    return find_ceiling(run, kept, error);
}

void kept_contract_release(struct kept_contract *kept)
{
    json_release(&kept->json);
}
