#include "agent/lane_check.h"
#include "agent/lane_load.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/request.h"
#include "client/task.h"
#include "contract/platforms.h"
#include "observe/observe.h"

enum {
    PIPED_BYTES_MAX = DOCUMENT_BYTES_MAX / 2
};

#define refuse(error, ...) fail(error, REASON_INVALID_CONTRACT, __VA_ARGS__)

static bool is_installed(struct arena *arena, const char *program)
{
    const struct strings folders = search_path_folders(arena, getenv("PATH"));
    list_each (folder, &folders)
        if (access(path_join(arena, *folder, program), X_OK) == 0)
            return true;
    return false;
}

/* A user's lane file is read again by the run, which says what is wrong with it. */
static bool read_lane(struct arena *arena, const struct places *places, const char *name,
                      struct lane *lane)
{
    scoped(buffer) struct buffer bytes = {0};
    struct error ignored;
    const char *path = lane_is_path(name)
                           ? name
                           : arena_printf(arena, "%s/lanes/%s/lane.json", places->policies, name);
    *lane = (struct lane){0};
    return document_read(path, &bytes, &ignored) == 0 &&
           lane_parse(arena, &bytes, lane, &ignored) == 0;
}

struct choice {
    const char *lane;
    const char *api; /* NULL for the lane's own */
    bool metered;
};

/* A lane that speaks several APIs takes the first whose key is set. */
static bool has_key(const struct lane *lane, struct choice *choice)
{
    if (first_set_variable(lane->key_variables.items))
        return true;
    list_each (api, &lane->apis) {
        if (first_set_variable(
                platform_defaults(PLATFORM_DIRECT, lane_api_family(*api))->key_variables)) {
            choice->api = api == lane->apis.items ? NULL : *api;
            return true;
        }
    }
    return false;
}

static int choose_lane(const struct arguments *arguments, const struct places *places,
                       struct choice *choice, struct error *error)
{
    struct arena *arena = arguments->arena;
    const char *named = arguments_get(arguments, "agent");
    bool brings_key = false;
    for (const char *const *flag = WORDS("provider-key-file", "keyless", "platform", "api"); *flag;
         flag++)
        brings_key = brings_key || arguments_get(arguments, *flag);

    struct strings names = {0};
    const struct strings shipped = shipped_lanes(arena, places);
    for (const char *const *name = named ? WORDS(named)
                                         : WORDS("claude-code", "codex", "gemini-cli");
         *name; name++)
        list_add(arena, &names, *name);
    list_each (name, &shipped)
        if (!named)
            strings_add_once(arena, &names, *name);

    const char *keyless = NULL;
    list_each (name, &names) {
        struct lane lane;
        const bool known = read_lane(arena, places, *name, &lane);
        *choice = (struct choice){*name, NULL, lane.apis.count > 0};
        if (!named && !(known && is_installed(arena, lane.program)))
            continue;
        if (brings_key || has_key(&lane, choice) || named)
            return 0;
        if (!keyless)
            keyless = arena_printf(arena, "%s is installed, but has no key; export %s", *name,
                                   lane.key_variables.count ? lane.key_variables.items[0]
                                                            : "its provider's");
    }
    if (keyless)
        return fail(error, REASON_CREDENTIAL_MISSING, "%s", keyless);
    return fail(error, REASON_EXECUTABLE_MISSING,
                "no agent CLI is on PATH; `tallybox doctor` says how to install one");
}

/* A terminal, or a socket that a service left open, is not input. */
static const char *prompt_of(const struct arguments *arguments, struct error *error)
{
    scoped(buffer) struct buffer piped = {0};
    scoped(buffer) struct buffer text = {0};
    struct stat status;
    const bool is_input = !text_equal(arguments_get(arguments, "prompt-file"), "-") &&
                          fstat(STDIN_FILENO, &status) == 0 &&
                          (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
    if (is_input && fd_read_all(STDIN_FILENO, PIPED_BYTES_MAX, &piped) < 0) {
        error_set(error, REASON_INVALID_CONTRACT, "cannot add the piped input to the prompt: %s",
                  errno == EFBIG ? "it is over 512 KiB; shorten it, or use --prompt-file"
                                 : strerror(errno));
        return NULL;
    }
    for (size_t i = 0; i < piped.size; i++)
        if (!piped.data[i])
            piped.data[i] = ' ';
    const char *given = arguments->operands.count ? arguments->operands.items[0]
                                                  : arguments_get(arguments, "prompt");
    buffer_append_text(&text, given ?: "");
    buffer_append_text(&text, text.size && piped.size ? "\n\n" : "");
    text_append_utf8(&text,
                     buffer_text(&piped) + utf8_mark_length(buffer_text(&piped), piped.size));
    return arena_text(arguments->arena, buffer_text(&text));
}

static void add_flag(struct arguments *flags, const char *name, const char *value)
{
    list_add(flags->arena, &flags->flags, (struct flag_value){name, value});
}

static void add_default(struct arguments *flags, const char *name, const char *value)
{
    if (value && !arguments_get(flags, name))
        add_flag(flags, name, value);
}

static void add_toolchains(struct arguments *flags, const struct kind *kind)
{
    static const char *const toolchains[][2] = {{"node", "node"},  {"python", "python3"},
                                                {"rust", "cargo"}, {"go", "go"},
                                                {"java", "java"},  {"ruby", "ruby"}};
    const struct strings given = arguments_get_all(flags, "include");
    for (size_t i = 0; i < COUNT(toolchains); i++)
        if (is_installed(flags->arena, toolchains[i][1]) &&
            !strings_contain(&given, toolchains[i][0]))
            add_flag(flags, "include", toolchains[i][0]);
    if (kind->has_mounts && !strings_contain(&given, "caches"))
        add_flag(flags, "include", "caches");
}

static void add_observation(struct arguments *flags, const struct kind *kind)
{
    struct error ignored;
    if (!arguments_get(flags, "observe") && observe_available(kind, OBSERVE_COMMANDS, &ignored))
        add_flag(flags, "observe", "commands");
}

/* Nothing is added to a boundary file. Under a ceiling, the toolchains could cause a refusal. */
static void add_boundary(cJSON *contract, struct arguments *flags, const struct kind *kind)
{
    if (arguments_get(flags, "boundary"))
        return;
    cJSON *boundary = json_add_object(contract, "boundary");
    if (kind->needs_owner)
        json_add_text(boundary, "kind", kind_names[kind->id]);
    if (arguments_get(flags, "ceiling"))
        return;
    json_add_text(boundary, "on_blocked", on_blocked_names[BLOCKED_RECORD]);
    add_toolchains(flags, kind);
}

int task_contract(const struct arguments *arguments, const struct places *places, bool several,
                  struct buffer *bytes, struct error *error)
{
    struct choice choice = {0};
    if (arguments->operands.count && arguments_get(arguments, "prompt"))
        return refuse(error, "give the task once, as the argument or as --prompt");
    const char *prompt = prompt_of(arguments, error);
    if (!prompt || choose_lane(arguments, places, &choice, error) < 0)
        return -1;
    if (text_is_blank(prompt) && !arguments_get(arguments, "prompt-file") &&
        !arguments_get(arguments, "interactive"))
        return refuse(error, "there is no task; try: tallybox task 'Make the failing test pass.'");

    struct arguments flags = {.arena = arguments->arena};
    if (several)
        add_flag(&flags, "stage", "keep");
    list_each (flag, &arguments->flags)
        if (!text_equal(flag->name, "prompt") && !(several && text_equal(flag->name, "stage")))
            add_flag(&flags, flag->name, flag->value);
    add_default(&flags, "prompt", *prompt ? prompt : NULL);
    add_default(&flags, "agent", choice.lane);
    add_default(&flags, "api", choice.api);
    add_default(&flags, "stage", arguments_get(arguments, "accept") ? "apply" : "keep");
    add_default(&flags, "on-usage-mismatch", choice.metered ? "record" : NULL);
    add_default(&flags, "allow-incomplete-usage",
                choice.metered && !arguments_get(arguments, "ceiling") ? "" : NULL);

    const struct kind *kind =
        kind_of(arguments_get(arguments, "external-owner") ? KIND_EXTERNAL : KIND_MANAGED);
    scoped(json) cJSON *contract = cJSON_CreateObject();
    json_add_count(contract, "version", 1);
    add_boundary(contract, &flags, kind);
    add_observation(&flags, kind);
    return contract_apply_flags(contract, &flags, bytes, error);
}
