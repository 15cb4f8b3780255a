#include "client/trust.h"

#include "base/digest.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/cli.h"
#include "client/excess.h"
#include "contract/document.h"

/* In the state directory. It has a record for each trusted file, named by its path's digest. */
#define STATE_TRUSTED "trusted"

enum {
    RECORD_BYTES_MAX = 256 * DOCUMENT_BYTES_MAX,
    REFUSAL_BYTES = 1200, /* of the excess that a refusal lists */
};

static const char *store_of(const struct project *project)
{
    return path_join(project->arena, project->places->state, STATE_TRUSTED);
}

static const char *record_name(struct arena *arena, const char *path)
{
    return arena_printf(arena, "%s.json", digest_text(path).hex);
}

/* A record that is absent, damaged or of a later version trusts nothing. */
static cJSON *read_record(const struct project *project, const char *name)
{
    scoped(buffer) struct buffer bytes = {0};
    uint64_t version = 0;
    if (file_read(path_join(project->arena, store_of(project), name), RECORD_BYTES_MAX, &bytes) < 0)
        return NULL;
    scoped(json) cJSON *record =
        json_parse(buffer_text(&bytes), bytes.size, JSON_STRICT, &(struct error){0});
    if (!json_get_count(record, "version", &version) || version != 1)
        return NULL;
    return json_take(&record);
}

struct verdicts {
    struct strings trusted;
    struct strings untrusted;
};

static struct verdicts verdicts_of(const struct project *project)
{
    struct arena *arena = project->arena;
    scoped(json) cJSON *excess = excess_of(project);
    scoped(json) cJSON *record = read_record(project, record_name(arena, project->path));
    struct strings accepted = {0};
    struct verdicts verdicts = {0};
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(record, "accepted"))
        list_add(arena, &accepted, json_text(arena, item));
    paths_sort_unique(&accepted);
    cJSON_ArrayForEach (item, excess) {
        struct strings *list = paths_contain(&accepted, json_text(arena, item))
                                   ? &verdicts.trusted
                                   : &verdicts.untrusted;
        list_add(arena, list, excess_describe(arena, item));
    }
    return verdicts;
}

/* The words after `tallybox trust` that mean this file, and the same start for its paths. */
static const char *trust_words(const struct project *project)
{
    struct arena *arena = project->arena;
    const bool is_own = text_equal(project->path, path_join(arena, project->base, PROJECT_NAME));
    const char *here = real_path(arena, ".");
    const char *shown = project_shown(project);
    if (!project->named && text_equal(here, project->workspace))
        return "";
    const char *file =
        arena_printf(arena, " %s%s", *shown == '-' ? "./" : "", text_shell_word(arena, shown));
    if (is_own ||
        (text_equal(here, project->workspace) && !text_equal(path_name(shown), PROJECT_NAME)))
        return file;
    return arena_printf(arena, "%s --workspace %s", file,
                        text_shell_word(arena, project->workspace));
}

int trust_check(const struct project *project, struct error *error)
{
    if (!project->json)
        return 0;
    const struct verdicts verdicts = verdicts_of(project);
    if (!verdicts.untrusted.count)
        return 0;
    const char *words = trust_words(project);
    scoped(buffer) struct buffer list = {0};
    size_t listed = 0;
    list_each (asks, &verdicts.untrusted)
        if (list.size + strlen(*asks) < REFUSAL_BYTES)
            buffer_printf(&list, "%s%s", listed++ ? "; " : "", *asks);
    if (listed < verdicts.untrusted.count)
        buffer_printf(&list, "%s%zu %s `tallybox trust --show%s` lists",
                      listed ? "; and do " : "do ", verdicts.untrusted.count - listed,
                      listed ? "more that" : "that", words);
    return fail(error, REASON_UNTRUSTED_PROJECT,
                "%s asks to %s. If you agree, run `tallybox trust%s`; to do without the file, add "
                "--from /dev/null",
                project_shown(project), buffer_text(&list), words);
}

static int remove_record(const struct project *project, const char *path)
{
    return unlink(path_join(project->arena, store_of(project), record_name(project->arena, path)));
}

static int write_record(const struct project *project, const cJSON *excess, struct error *error)
{
    const char *store = store_of(project);
    if (!excess->child) {
        if (remove_record(project, project->path) < 0 && errno != ENOENT)
            return fail_system(error, "cannot remove a record from %s", store);
        return 0;
    }
    scoped(json) cJSON *record = cJSON_CreateObject();
    scoped(buffer) struct buffer text = {0};
    json_add_count(record, "version", 1);
    json_add_text(record, "path", project->path);
    json_add(record, "accepted", cJSON_Duplicate(excess, true));
    json_print(&text, record, JSON_INDENTED);
    buffer_append_text(&text, "\n");
    scoped(fd) int fd =
        folder_create(store, 0700) < 0 ? -1 : open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || file_publish(fd, record_name(project->arena, project->path), text.data, text.size,
                               0600, PUBLISH_REPLACE | PUBLISH_DURABLE) < 0)
        return fail_system(error, "cannot record the trust in %s", store);
    return 0;
}

int trust_accept(const struct project *project, struct error *error)
{
    scoped(json) cJSON *excess = excess_of(project);
    if (write_record(project, excess, error) < 0)
        return -1;
    return cJSON_GetArraySize(excess);
}

static void append_line(struct buffer *page, const char *before, const char *text,
                        const char *after)
{
    buffer_append_text(page, before);
    text_append_printable(page, text);
    buffer_printf(page, "%s\n", after);
}

static void append_accepted(struct arena *arena, struct buffer *page, const char *path,
                            const cJSON *items)
{
    const cJSON *item;
    append_line(page, "", path, cJSON_GetArraySize(items) ? " is trusted to:" : " needs no trust.");
    cJSON_ArrayForEach (item, items)
        append_line(page, "  ", excess_describe(arena, item), "");
}

static int list_records(const struct project *project, struct buffer *page)
{
    const struct strings names = directory_names(project->arena, store_of(project));
    list_each (name, &names) {
        scoped(json) cJSON *record = **name == '.' ? NULL : read_record(project, *name);
        if (record)
            append_accepted(project->arena, page, json_get_text(record, "path") ?: *name,
                            json_get(record, "accepted"));
    }
    if (!page->size)
        print_message("no file is trusted");
    return EXIT_SUCCESS;
}

static int show(const struct project *project, struct buffer *page)
{
    const struct verdicts verdicts = verdicts_of(project);
    if (!verdicts.trusted.count && !verdicts.untrusted.count)
        append_line(page, "", project->path, " needs no trust.");
    if (verdicts.trusted.count)
        append_line(page, "", project->path, " is trusted to:");
    list_each (asks, &verdicts.trusted)
        append_line(page, "  ", *asks, "");
    if (!verdicts.untrusted.count)
        return EXIT_SUCCESS;
    append_line(page, "", project->path, " is not trusted to:");
    list_each (asks, &verdicts.untrusted)
        append_line(page, "  ", *asks, "");
    return EXIT_FAILURE;
}

static int accept_all(const struct project *project, struct buffer *page)
{
    struct error error;
    scoped(json) cJSON *excess = excess_of(project);
    if (write_record(project, excess, &error) < 0)
        return print_verdict(&error);
    append_accepted(project->arena, page, project->path, excess);
    if (excess->child)
        append_line(page, "To withdraw this: tallybox trust --revoke", trust_words(project), "");
    return EXIT_SUCCESS;
}

static int revoke_path(const struct project *project, const char *path, struct buffer *page)
{
    struct error error;
    if (remove_record(project, path) == 0) {
        append_line(page, "", path, " is no longer trusted.");
        return EXIT_SUCCESS;
    }
    if (errno == ENOENT) {
        print_message("%s was not trusted; `tallybox trust --list` shows what is", path);
        return EXIT_FAILURE;
    }
    error_set_errno(&error, REASON_LAUNCHER_ERROR, "cannot remove a record from %s",
                    store_of(project));
    return print_verdict(&error);
}

/* A directory stands for the workspace, and so does that of a file with the usual name. */
static int find_named(struct project *project, const struct arguments *arguments,
                      struct error *error)
{
    const char *named = arguments->operands.count ? arguments->operands.items[0] : NULL;
    const char *workspace = arguments_get(arguments, "workspace");
    struct stat status;
    if (named && stat(named, &status) == 0 && S_ISDIR(status.st_mode))
        return project_find(project, named, NULL, error);
    if (named && !workspace && text_equal(path_name(named), PROJECT_NAME))
        workspace = path_parent(project->arena, named);
    if (project_find(project, workspace, named, error) < 0)
        return -1;
    if (!project->path)
        return fail(error, REASON_INVALID_CONTRACT, "%s has no settings to trust", named);
    return 0;
}

static int carry_out(const struct arguments *arguments, struct project *project,
                     struct buffer *page)
{
    struct error error;
    const bool revokes = arguments_get(arguments, "revoke");
    if (arguments_get(arguments, "list"))
        return list_records(project, page);
    if (find_named(project, arguments, &error) < 0) {
        /* The project's directory may have been deleted. */
        if (revokes && arguments->operands.count && arguments->operands.items[0][0] == '/')
            return revoke_path(project, arguments->operands.items[0], page);
        return print_verdict(&error);
    }
    if (revokes)
        return revoke_path(project, project->path, page);
    if (project_read(project, true, &error) < 0)
        return print_verdict(&error);
    if (arguments_get(arguments, "show"))
        return show(project, page);
    return accept_all(project, page);
}

static int trust_main(const struct arguments *arguments)
{
    struct places places;
    struct error error;
    scoped(project) struct project project = {.arena = arguments->arena, .places = &places};
    scoped(buffer) struct buffer page = {0};
    if (arguments->flags.count - arguments_get_all(arguments, "workspace").count > 1 ||
        (arguments_get(arguments, "list") && arguments->operands.count)) {
        print_message("give one of --show, --revoke and --list, and no file with --list");
        return EXIT_USAGE;
    }
    if (places_find(arguments->arena, &places, &error) < 0)
        return print_verdict(&error);
    const int code = carry_out(arguments, &project, &page);
    return print_bytes(&page) < 0 ? EXIT_FAILURE : code;
}

static const struct flag trust_flags[] = {
    {"show", .help = "only show what it asks for; exit 1 unless all is trusted"},
    {"revoke", .help = "withdraw the trust"},
    {"list", .help = "show every trusted file"},
    {"workspace", "DIR", .help = "the workspace; by default the current directory"},
    {0},
};

const struct subcommand subcommand_trust = {
    .name = "trust",
    .summary = "Accept what a tallybox.json asks for beyond task's defaults",
    .usage = "[FILE | DIR] [--show | --revoke]\n--list",
    .example = "tallybox trust --show; tallybox trust",
    .flags = {trust_flags},
    .most_operands = 1,
    .operand_completes = COMPLETE_FILE,
    .main = trust_main,
};
