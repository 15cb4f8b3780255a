#include "authority/globs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/patch.h"
#include "client/apply_paths.h"
#include "client/receipts.h"
#include "client/show.h"
#include "git/worktree.h"

#include <inttypes.h>

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

/* Files that tools on the host run, or obey, with no further question. As .gitignore patterns. */
static const struct {
    const char *what;
    const char *const *patterns;
} risks[] = {
    {"a git hook", WORDS(".husky/", ".githooks/", ".hooks/", ".pre-commit-config.yaml",
                         "lefthook.y*ml", ".lefthook*")},
    {"git's settings", WORDS(".gitattributes", ".gitmodules", ".gitconfig", ".lfsconfig")},
    {"run by CI", WORDS(".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/",
                        ".ci/", "Jenkinsfile", ".buildkite/")},
    {"run by a build or an install",
     WORDS("[Mm]akefile", "GNUmakefile", "*.mk", "[Jj]ustfile", "CMakeLists.txt", "meson.build",
           "package.json", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", "setup.py", "pyproject.toml",
           "conftest.py", "tox.ini", "noxfile.py", "*.pth", "build.rs", ".cargo/", "*.gradle",
           "*.gradle.kts", "pom.xml", "Gemfile", "Rakefile", "*.nix", "Dockerfile")},
    {"run by an editor, a shell or an agent",
     WORDS(".envrc", ".vscode/", ".idea/", ".zed/", ".devcontainer/", ".claude/", ".codex/",
           ".cursor/", ".gemini/", ".mcp.json", "mise.toml", ".mise.toml", ".exrc", ".nvim.lua")},
};

/* `hooks` is the repository's own folder of them, relative, or NULL. */
static const char *risk_of(const struct staged_file *file, const char *hooks)
{
    if (!file->after.mode)
        return NULL;
    if (hooks && path_within(file->path, hooks))
        return risks[0].what;
    for (size_t i = 0; i < COUNT(risks); i++) {
        struct strings patterns = {.items = (const char **)risks[i].patterns};
        while (patterns.items[patterns.count])
            patterns.count++;
        if (globs_select(&patterns, file->path))
            return risks[i].what;
    }
    return file->after.mode == FILE_EXECUTABLE ? "executable"
           : file->after.mode == FILE_LINK     ? "a link"
                                               : NULL;
}

static const char *hooks_of(const struct saved_run *run)
{
    const char *workspace = run->stage.workspace;
    const char *hooks = git_worktree_read(run->arena, workspace, run->places.home).hooks;
    return hooks && path_below(hooks, workspace) ? path_relative(hooks, workspace) : NULL;
}

static void append_line(struct buffer *out, const char *colour, char *line, size_t size)
{
    buffer_append_text(out, colour ?: "");
    for (char *part = line; part <= line + size; part += strlen(part) + 1) {
        if (part > line)
            buffer_append_text(out, "\\x00");
        const size_t length = strcspn(part, "\t");
        for (size_t at = length; part[at]; at = strcspn(part, "\t")) {
            part[at] = '\0';
            text_append_printable(out, part);
            buffer_append_text(out, "\t");
            part += at + 1;
        }
        text_append_printable(out, part);
    }
    buffer_append_text(out, colour ? PLAIN "\n" : "\n");
}

static const char *colour_of(const char *line, bool in_hunks)
{
    if (!in_hunks)
        return BOLD;
    return *line == '+' ? GREEN : *line == '-' ? RED : *line == '@' ? CYAN : NULL;
}

/* Only a file's header starts a line with "diff ". A binary file's data is of no use to people. */
static void append_for_terminal(struct buffer *out, struct buffer *patch, bool colour)
{
    bool in_hunks = false;
    bool in_binary = false;
    char *const end = patch->data + patch->size;
    for (char *line = patch->data, *stop; line && line < end; line = stop + 1) {
        stop = memchr(line, '\n', (size_t)(end - line)) ?: end;
        *stop = '\0';
        if (text_starts(line, "diff "))
            in_hunks = in_binary = false;
        in_hunks = in_hunks || text_starts(line, "@@");
        const bool starts_binary = !in_hunks && text_equal(line, "GIT binary patch");
        if (!in_binary)
            append_line(out, colour ? colour_of(line, in_hunks) : NULL, line,
                        (size_t)(stop - line));
        in_binary = in_binary || starts_binary;
    }
}

static void append_risks(struct buffer *out, const struct saved_run *run, bool colour)
{
    const char *hooks = hooks_of(run);
    const char *heading = "\nReview these before you use the workspace:\n";
    struct strings held = {0};
    list_each (file, &run->stage.review)
        list_add(run->arena, &held, file->path);
    paths_sort_unique(&held);
    list_each (file, &run->stage.files) {
        const char *risk =
            paths_contain(&held, file->path) ? "held for review" : risk_of(file, hooks);
        if (!risk)
            continue;
        buffer_printf(out, "%s%s! ", heading, colour ? YELLOW : "");
        text_append_printable(out, file->path);
        buffer_printf(out, ": %s%s\n", risk, colour ? PLAIN : "");
        heading = "";
    }
}

/* A patch cannot show these moves, but `apply` makes them, so they are listed after it. */
static void append_moves(struct buffer *out, const struct saved_run *run)
{
    const char *heading = "\nLanding also moves these files of yours, which no patch may hold:\n";
    list_each (move, &run->stage.moves) {
        buffer_printf(out, "%s  ", heading);
        text_append_printable(out, move->from);
        buffer_append_text(out, move->to ? " -> " : " is removed");
        text_append_printable(out, move->to ?: "");
        buffer_append_text(out, "\n");
        heading = "";
    }
}

static const char *scratch_parent(void)
{
    return getenv("TMPDIR") ?: "/tmp";
}

static int append_stat(struct buffer *out, const struct saved_run *run, struct error *error)
{
    struct patch_counts counts = {0};
    struct patch_count total = {0};
    scoped(git_scratch) struct git_scratch *git =
        git_scratch_open(scratch_parent(), run->stage.sha256_ids, error);
    if (!git || patch_count(run->arena, git, &run->patch, &counts, error) < 0)
        return -1;
    list_each (count, &counts) {
        if (count->binary)
            buffer_printf(out, "%15s  ", "binary");
        else
            buffer_printf(out, "%7s %7s  ", arena_printf(run->arena, "+%" PRIu64, count->added),
                          arena_printf(run->arena, "-%" PRIu64, count->removed));
        text_append_printable(out, count->path);
        buffer_append_text(out, "\n");
        total.added += count->added;
        total.removed += count->removed;
    }
    const size_t files = run->stage.files.count;
    buffer_printf(out, "%zu file%s changed, +%" PRIu64 " -%" PRIu64 "\n", files,
                  files == 1 ? "" : "s", total.added, total.removed);
    return 0;
}

/* Leaves in the run only what --only and --exclude select. Half a rename is shown, with a warning.
 */
static int narrow(struct saved_run *run, const struct arguments *arguments, struct error *error)
{
    struct stage_record *record = &run->stage;
    struct selection selection = {0};
    scoped(buffer) struct buffer part = {0};
    if (!arguments_get(arguments, "only") && !arguments_get(arguments, "exclude"))
        return 0;
    const char *here = arguments_get(arguments, "key") ? real_path(run->arena, ".") : NULL;
    if (selection_from_flags(run, arguments, here ?: record->workspace, &selection, error) < 0 ||
        selection_check_paths(&selection, record, error) < 0)
        return -1;
    const struct division division = selection_divide(
        run->arena, &selection, &(struct part){record->files, record->moves}, false);
    const struct application application = {record, .patch = &run->patch};
    if (selection_check_ties(&selection, &division, &application, scratch_parent(), error) < 0)
        print_message("warning: %s", error->message);
    scoped(git_scratch) struct git_scratch *git =
        git_scratch_open(scratch_parent(), record->sha256_ids, error);
    if (!git || patch_select(git, &run->patch, &division.taken.files, &part, error) < 0)
        return -1;
    buffer_release(&run->patch);
    buffer_append(&run->patch, buffer_text(&part), part.size);
    record->files = division.taken.files;
    record->moves = division.taken.moves;
    return 0;
}

static int diff_main(const struct arguments *arguments)
{
    scoped(saved_run) struct saved_run run = {0};
    scoped(buffer) struct buffer out = {0};
    struct error error;
    const bool stat = arguments_get(arguments, "stat");
    int code = saved_run_open(&run, arguments, WANT_PATCH, &error);
    if (!code && !run.staged)
        error_set(&error, REASON_LAUNCHER_ERROR,
                  "the run %s left no patch; `tallybox show` says what it did",
                  run_id_short(run.id));
    if (!code && (!run.staged || narrow(&run, arguments, &error) < 0 ||
                  (stat && append_stat(&out, &run, &error) < 0)))
        code = EXIT_FAILURE;
    if (code) {
        print_message("%s", error.message);
        return code;
    }
    if (!stat && !isatty(STDOUT_FILENO))
        return print_bytes(&run.patch) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (!stat)
        append_for_terminal(&out, &run.patch, wants_colour());
    append_moves(&out, &run);
    append_risks(&out, &run, wants_colour());
    return print_bytes(&out) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag diff_flags[] = {
    {"stat", .help = "print only the lines added and removed in each file"},
    {"only", "PATH", "print only what the patch changes there", .repeats = true},
    {"exclude", "PATH", "print the patch without what it changes there", .repeats = true},
    KEY_FLAG,
    {"patch", "FILE", .help = "the run's patch, if it has been moved"},
    {0},
};

const struct subcommand subcommand_diff = {
    .name = "diff",
    .summary = "Print a staged run's patch; this workspace's latest by default",
    .usage = "[FLAGS] [RECEIPT | RUN]",
    .example = "tallybox diff --stat",
    .flags = {diff_flags},
    .most_operands = 1,
    .operand_completes = COMPLETE_FILE,
    .recovers = true,
    .main = diff_main,
};
