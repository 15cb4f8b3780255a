#include "client/branch_message.h"

#include "base/lists.h"
#include "changes/commits.h"
#include "client/aliases.h"

#include <regex.h>

enum {
    SUBJECT_BYTES_MAX = 72,
    BODY_BYTES_MAX = 8000,
};

/* What git would take for a trailer, a comment, a message's end or a patch's start. */
#define ACTIVE_LINE "^([ ]*[-A-Za-z0-9_]+ *:|#|---|diff -|From |\\(cherry picked )"
#define ACTIVE_SUBJECT "^(tallybox-[a-z]* *:|[a-z-]*-by *:|(fixup|squash|amend)!|#|---|diff -)"
/* With these, a forge starts no pipeline, and so no gate. */
#define SKIP_MARK "\\[((skip|no)[ _-]+(ci|actions)|(ci|actions)[ _-]+skip)]"

static bool find_match(const char *pattern, const char *text, regmatch_t *match)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        abort();
    const bool found = regexec(&compiled, text, 1, match, 0) == 0;
    regfree(&compiled);
    return found;
}

static void append_line(struct buffer *out, const char *line, const char *active)
{
    regmatch_t match;
    const size_t start = out->size;
    buffer_append_text(out, find_match(active, line, &match) ? "> " : "");
    text_append_printable(out, line);
    while (find_match(SKIP_MARK, buffer_text(out) + start, &match)) {
        out->data[start + (size_t)match.rm_so] = '(';
        out->data[start + (size_t)match.rm_eo - 1] = ')';
    }
    buffer_append_text(out, "\n");
}

static const char *shortened(struct arena *arena, const char *text, size_t most)
{
    static const char mark[] = "...";
    if (strlen(text) <= most)
        return text;
    size_t size = utf8_prefix(text, most - strlen(mark));
    const char *space = memrchr(text, ' ', size);
    if (space && (size_t)(space - text) > size / 2)
        size = (size_t)(space - text);
    return arena_printf(arena, "%.*s%s", (int)size, text, mark);
}

/* A first line that is too long for a subject stays whole in the body. */
static void append_message(struct arena *arena, struct buffer *out, const char *text)
{
    text = text_replace(arena, text_replace(arena, text, "\r\n", "\n"), "\t", "    ");
    const size_t length = strcspn(text, "\n");
    const char *first = text_trimmed(arena, arena_bytes(arena, text, length));
    const char *subject = shortened(arena, first, SUBJECT_BYTES_MAX);
    const char *body = subject == first ? text + length : text;
    append_line(out, subject, ACTIVE_SUBJECT);
    char *rest = arena_text(arena, shortened(arena, body + strspn(body, "\n"), BODY_BYTES_MAX));
    if (text_is_blank(rest))
        return;
    buffer_append_text(out, "\n");
    for (const char *line; (line = strsep(&rest, "\n"));)
        append_line(out, line, ACTIVE_LINE);
}

static bool find_work(const struct saved_run *run, struct git_work *work)
{
    const struct git_works works = git_works_from_json(run->arena, json_get(run->predicate, "git"));
    if (works.count)
        *work = works.items[0];
    return works.count && git_work_is_valid(work) && work->head && text_equal(work->root, ".");
}

/* Gives "" without the bundle that the receipt names, as on another machine. */
static const char *messages_of_commits(const struct host_git *callers, const struct saved_run *run,
                                       const struct saved_run *earlier)
{
    struct host_git git = {callers->arena, callers->directory, .error = &(struct error){0}};
    struct git_work work;
    struct git_work known;
    if (!find_work(run, &work) ||
        saved_run_find_bundle(run, saved_run_file(run, work.saved_as), &work, git.error))
        return "";
    struct strings words =
        strings_of(git.arena, WORDS("rev-list", "--reverse", "--no-merges", "--no-commit-header",
                                    "--format=%B", "--encoding=UTF-8", "--ignore-missing",
                                    work.head, "--not"));
    if (work.base)
        list_add(git.arena, &words, work.base);
    if (earlier && find_work(earlier, &known))
        list_add(git.arena, &words, known.head);
    host_git_run(&git, WORDS("bundle", "unbundle", work.bundle), NULL);
    return host_git_run(&git, words.items, NULL).data;
}

static const char *names_of_files(struct arena *arena, const struct staged_files *files)
{
    if (files->count == 1)
        return arena_printf(arena, "Change %s", files->items[0].path);
    return arena_printf(arena, "Change %s and %zu more", files->items[0].path, files->count - 1);
}

void branch_message_write(const struct host_git *git, const struct saved_run *run,
                          const struct saved_run *earlier, struct buffer *out)
{
    struct arena *arena = git->arena;
    const char *text = messages_of_commits(git, run, earlier);
    if (text_is_blank(text))
        text = json_get_text(json_get(run->predicate, "agent"), "result") ?: "";
    /* An answer may begin with a heading. */
    text += strspn(text, "# \t\r\n");
    if (!*text)
        text = names_of_files(arena, &run->stage.files);
    const struct aliases aliases =
        aliases_of_run(arena, run->predicate, run->places.runs, run->places.home);
    append_message(arena, out, aliases_apply(arena, &aliases, text_trimmed(arena, text)));
}
