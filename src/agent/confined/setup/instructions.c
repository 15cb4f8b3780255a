#include "agent/confined/setup/instructions.h"

#include "agent/confined/setup/imports.h"
#include "agent/confined/setup/plan_texts.h"
#include "base/file.h"
#include "base/path.h"

#include <fnmatch.h>

#define FIELD "agent.instructions"
#define ANY_DEPTH "/**/"

enum {
    NESTED_ENTRIES_MAX = 20000
};

struct gathering {
    struct plan *plan;
    struct agent_plan *agent;
    const struct instruction_search *search;
    const char *top;        /* the root of the repository, or else the workspace */
    struct strings visited; /* directories */
    size_t lookups;
    struct buffer text;
    struct error *error;
};

static void gathering_release(struct gathering *gathering)
{
    buffer_release(&gathering->text);
}

/* The boundary grants .git and /etc, but the run sees substitutes for parts of them. */
static bool run_may_read(const struct plan *plan, const char *path)
{
    const bool inside = path_within(path, plan->workspace);
    if (!access_includes(authority_access(&plan->authority, path), ACCESS_READ) ||
        plan_is_secret(plan, path) ||
        strstr(inside ? path + strlen(plan->workspace) : path, "/.git/"))
        return false;
    list_each (masked, &plan->masked)
        if (path_within(path, *masked))
            return false;
    return inside ||
           !(path_within(path, "/etc") || path_within(path, "/proc") || path_within(path, "/dev"));
}

/* Whether `path` leads to something of that type which the run may read. */
static bool find(struct gathering *gathering, const char *path, mode_t type, const char *importer,
                 struct resolved *found)
{
    struct plan *plan = gathering->plan;
    if (++gathering->lookups > IMPORTS_MAX || !plan_try_resolve(plan, path, found) ||
        !found->exists || (found->status.st_mode & S_IFMT) != type)
        return false;
    if (run_may_read(plan, found->path))
        return true;
    if (authority_denies(&plan->authority, found->path) ||
        (!importer && !path_within(path, gathering->top)))
        return false;
    /* A repository chooses where its imports and symlinks lead, so no grant is advised for them. */
    if (importer || !text_equal(path, found->path))
        plan_notice(plan,
                    "%s leads to %s, which the run may not read, so the model goes without it",
                    importer ?: path, found->path);
    else
        plan_notice(plan,
                    "the run may not read the instructions in %s; to give them, add --read %s",
                    path, path);
    return false;
}

/* The model gets paths as it would write them from its working directory. */
static void append_path(struct gathering *gathering, const char *path)
{
    const char *cwd = gathering->plan->cwd;
    text_append_printable(&gathering->text,
                          path_below(path, cwd) ? path_relative(path, cwd) : path);
}

static int append_file(struct gathering *gathering, const char *path, const char *content)
{
    struct buffer *text = &gathering->text;
    list_add(&gathering->plan->arena, &gathering->agent->instruction_files, path);
    buffer_append_text(text, "# Instructions from ");
    append_path(gathering, path);
    buffer_append_text(text, "\n\n");
    text_append_utf8(text, content);
    buffer_append_text(text, "\n\n");
    if (text->size > TEXT_BYTES_MAX)
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    FIELD ": together over %d MiB; name fewer files", TEXT_BYTES_MAX >> 20);
    return 0;
}

/* An unreadable import is skipped, not refused: an @ may mention any file, such as an image. */
static int add_file(struct gathering *gathering, const char *path, uint64_t depth)
{
    struct plan *plan = gathering->plan;
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer bytes = {0};
    scoped(buffer) struct buffer kept = {0};
    struct error fault;
    if (strings_contain(&gathering->agent->instruction_files, path))
        return 0;
    if (!agent_text_read(plan, FIELD, path, &bytes, depth ? &fault : gathering->error)) {
        if (!depth)
            return -1;
        plan_notice(plan, "an import is left out: %s", fault.message);
        return 0;
    }
    const struct strings imports =
        imports_find(&arena, buffer_text(&bytes), gathering->search->strips_comments, &kept);
    if (append_file(gathering, path, buffer_text(&kept)) < 0)
        return -1;
    if (depth >= gathering->search->import_depth)
        return 0;
    const char *directory = path_parent(&arena, path);
    list_each (written, &imports) {
        struct resolved file;
        if (find(gathering, path_from(&arena, plan->home, directory, *written), S_IFREG, path,
                 &file) &&
            add_file(gathering, file.path, depth + 1) < 0)
            return -1;
    }
    return 0;
}

static struct strings sorted_entries(struct arena *arena, const char *directory)
{
    struct strings paths = {0};
    scoped(dir) DIR *dir = opendir(directory);
    for (const struct dirent *entry; dir && paths.count <= IMPORTS_MAX && (entry = readdir(dir));)
        if (!text_among(entry->d_name, WORDS(".", "..", ".git")))
            list_add(arena, &paths, path_join(arena, directory, entry->d_name));
    paths_sort_unique(&paths);
    return paths;
}

/* Adds the files at any depth below `path` whose names fit the pattern. */
static int add_rules(struct gathering *gathering, const char *path, const char *pattern)
{
    struct plan *plan = gathering->plan;
    struct resolved found;
    if (!find(gathering, path, S_IFDIR, NULL, &found) ||
        strings_contain(&gathering->visited, found.path))
        return 0;
    list_add(&plan->arena, &gathering->visited, found.path);
    const struct strings paths = sorted_entries(&plan->arena, found.path);
    list_each (entry, &paths) {
        const bool is_rule = fnmatch(pattern, path_name(*entry), 0) == 0 &&
                             find(gathering, *entry, S_IFREG, NULL, &found);
        if (is_rule && add_file(gathering, found.path, 0) < 0)
            return -1;
        if (!is_rule && add_rules(gathering, *entry, pattern) < 0)
            return -1;
    }
    return 0;
}

/* Adds the first of the names that the directory holds. */
static int add_first(struct gathering *gathering, const char *directory,
                     const struct strings *names)
{
    struct arena *arena = &gathering->plan->arena;
    list_each (name, names) {
        struct resolved file;
        const char *pattern = strstr(*name, ANY_DEPTH);
        const char *start = pattern ? arena_bytes(arena, *name, (size_t)(pattern - *name)) : *name;
        const char *path = path_join(arena, directory, start);
        if (pattern)
            return add_rules(gathering, path, pattern + strlen(ANY_DEPTH));
        if (find(gathering, path, S_IFREG, NULL, &file) && file.status.st_size)
            return add_file(gathering, file.path, 0);
    }
    return 0;
}

/* The outermost directory comes first, so that the nearer instructions have the last word. */
static int add_directories(struct gathering *gathering, const char *directory, const char *last)
{
    struct arena *arena = &gathering->plan->arena;
    if (path_below(directory, last) &&
        add_directories(gathering, path_parent(arena, directory), last) < 0)
        return -1;
    list_each (names, &gathering->agent->lane->instructions)
        if (add_first(gathering, directory, names) < 0)
            return -1;
    return 0;
}

/* A search of the directories nearest to `start`, which follows no symlink. */
static struct strings find_nested(struct gathering *gathering, const char *start)
{
    struct plan *plan = gathering->plan;
    struct strings queue = {0};
    struct strings files = {0};
    size_t entries = 0;
    list_add(&plan->arena, &queue, start);
    for (size_t i = 0; i < queue.count && entries < NESTED_ENTRIES_MAX; i++) {
        scoped(dir) DIR *dir = run_may_read(plan, queue.items[i]) ? opendir(queue.items[i]) : NULL;
        for (const struct dirent *entry;
             dir && entries++ < NESTED_ENTRIES_MAX && (entry = readdir(dir));) {
            const char *name = entry->d_name;
            if (i && strings_contain(&gathering->search->subdirectories, name))
                list_add(&plan->arena, &files, path_join(&plan->arena, queue.items[i], name));
            else if (entry->d_type == DT_DIR && *name != '.' &&
                     !text_among(name, WORDS("node_modules", "site-packages")))
                list_add(&plan->arena, &queue, path_join(&plan->arena, queue.items[i], name));
        }
    }
    paths_sort_unique(&files);
    return files;
}

/* Lists the subdirectories' instruction files, which the CLI would load on reaching each one. */
static void describe_nested(struct gathering *gathering, const char *start)
{
    const char *heading =
        "# Instructions in subdirectories\n\nEach of these files has instructions "
        "for its own directory. Read it, and the files that it names with @, "
        "before you work there:\n";
    const struct strings files = find_nested(gathering, start);
    list_each (path, &files) {
        if (!run_may_read(gathering->plan, *path) ||
            strings_contain(&gathering->agent->instruction_files, *path))
            continue;
        buffer_printf(&gathering->text, "%s- ", heading);
        append_path(gathering, *path);
        buffer_append_text(&gathering->text, "\n");
        heading = "";
    }
    buffer_append_text(&gathering->text, *heading ? "" : "\n");
}

static const char *top_of(struct plan *plan)
{
    struct resolved git;
    for (const char *at = plan->workspace; at[1]; at = path_parent(&plan->arena, at))
        if (plan_try_resolve(plan, path_join(&plan->arena, at, ".git"), &git) && git.exists)
            return at;
    return plan->workspace;
}

static int add_usual(struct gathering *gathering)
{
    struct plan *plan = gathering->plan;
    const enum instruction_parents parents = gathering->search->parents;
    const char *start = path_within(plan->cwd, plan->workspace) ? plan->cwd : plan->workspace;
    gathering->top = top_of(plan);
    const char *const last[] = {[PARENTS_NONE] = plan->workspace,
                                [PARENTS_REPOSITORY] = gathering->top,
                                [PARENTS_ALL] = "/"};
    if (add_directories(gathering, start, last[parents]) < 0)
        return -1;
    if (gathering->lookups > IMPORTS_MAX)
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    "the instruction files in %s lead to over %d paths; shorten them, or name the "
                    "ones to give in " FIELD,
                    start, IMPORTS_MAX);
    if (gathering->search->subdirectories.count)
        describe_nested(gathering, start);
    return 0;
}

static int add_named(struct gathering *gathering, const struct strings *paths)
{
    struct plan *plan = gathering->plan;
    list_each (path, paths) {
        scoped(buffer) struct buffer bytes = {0};
        struct resolved file;
        if (plan_resolve(plan, *path, &file, gathering->error) < 0)
            return -1;
        if (authority_denies(&plan->authority, file.path))
            return fail(gathering->error, REASON_BOUNDARY_DENIED,
                        FIELD ": the boundary denies %s, so the model may not see it; remove it "
                              "from one of the two",
                        file.path);
        if (!strings_contain(&gathering->agent->instruction_files, file.path) &&
            (!agent_text_read(plan, FIELD, *path, &bytes, gathering->error) ||
             append_file(gathering, file.path, buffer_text(&bytes)) < 0))
            return -1;
    }
    return 0;
}

static void describe_links(const struct named_texts *links, struct buffer *text)
{
    if (!links->count)
        return;
    buffer_append_text(text, "# Linked paths\n\nYour work is reached through these symbolic links. "
                             "Search tools do not follow links that they come across, so search "
                             "each one by its name:\n");
    list_each (link, links) {
        buffer_append_text(text, "- ");
        text_append_printable(text, link->name);
        buffer_append_text(text, "\n");
    }
    buffer_append_text(text, "\n");
}

int plan_agent_instructions(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    const struct strings *named = plan->contract->agent->instructions;
    scoped(gathering) struct gathering gathering = {
        .plan = plan, .agent = agent, .search = &agent->lane->instruction_search, .error = error};
    if (named && add_named(&gathering, named) < 0)
        return -1;
    if (!named && add_usual(&gathering) < 0)
        return -1;
    describe_links(&plan->contract->links, &gathering.text);
    agent->instructions = arena_text(&plan->arena, buffer_text(&gathering.text));
    return 0;
}
