#include "changes/check_files.h"

#include "authority/names.h"
#include "base/path.h"
#include "base/text.h"

/* Returns the next word of a shell command, without its quotes, or NULL at the command's end. */
static const char *next_word(struct arena *arena, const char **rest)
{
    scoped(buffer) struct buffer word = {0};
    const char *at = *rest + strspn(*rest, " \t<>");
    for (char quote = 0; *at && (quote || !strchr(" \t<>;&|()`\n", *at)); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            buffer_append(&word, *at == '\\' && at[1] && quote != '\'' ? ++at : at, 1);
    }
    const bool found = at > *rest + strspn(*rest, " \t<>");
    *rest = at;
    return found ? arena_text(arena, buffer_text(&word)) : NULL;
}

/* Adds a word as a pattern for the end of a path, since the command may change its directory. */
static void add_name(struct arena *arena, const struct plan *plan, const char *word,
                     struct strings *named)
{
    if (*word == '-' && strchr(word, '='))
        word = strchr(word, '=') + 1;
    if (path_below(word, plan->workspace))
        word = path_relative(word, plan->workspace);
    while (text_starts(word, "./") || text_starts(word, "../"))
        word = strchr(word, '/') + 1;
    /* A glob such as `*.py` names the files that are checked, and not the check's own. */
    if (*word && *word != '!' && !strpbrk(word, "*?[\\"))
        list_add(arena, named, word);
}

static void add_script(struct arena *arena, const struct plan *plan, const char *script,
                       const struct strings *skipped, struct strings *named)
{
    for (const char *rest = script; *rest; rest += *rest != '\0') {
        const char *word = next_word(arena, &rest);
        while (word && text_among(word, WORDS("!", "{", "if", "then", "else", "npx")))
            word = next_word(arena, &rest);
        const bool is_skipped = word && strings_contain(skipped, word);
        for (; word; word = next_word(arena, &rest))
            if (!is_skipped)
                add_name(arena, plan, word, named);
    }
}

/*
 * Any argument may be a shell script, as that of `sh -c` is, so each is also split into words. The
 * arguments of a program in `skipped` do not count.
 */
static struct strings find_named(struct arena *arena, const struct plan *plan,
                                 const struct strings *command, const struct strings *skipped)
{
    struct strings named = {0};
    if (strings_contain(skipped, command->items[0]))
        return named;
    list_each (word, command) {
        add_name(arena, plan, *word, &named);
        add_script(arena, plan, *word, skipped, &named);
    }
    return named;
}

struct strings files_named_by(struct arena *arena, const struct plan *plan,
                              const struct strings *command)
{
    return find_named(arena, plan, command, &(struct strings){0});
}

static bool is_granted(const struct plan *plan, const char *path, size_t start)
{
    scoped(arena) struct arena arena = {0};
    return names_granted(&plan->authority.grants, path_join(&arena, plan->workspace, path),
                         strlen(plan->workspace) + 1 + start) &
           MAY_WRITE;
}

struct check_files check_files_find(struct arena *arena, const struct plan *plan,
                                    const struct staged_files *files)
{
    const struct policy_names *names = &plan->permissions.boundary.names;
    const struct accept *accept = plan->contract->accept;
    struct check_files found = {0};
    if (!plan->contract->as_agent || !accept || !accept->command.count || accept->pristine_given)
        return found;
    const struct strings named = find_named(arena, plan, &accept->command, &names->inspectors);
    list_each (file, files) {
        const char *path = file->path;
        const char *word = names_match(&named, path);
        const char *setting = names_match(&names->check_settings, path);
        const struct name_match usual = names_find(&names->check_files, path);
        /* A new file that the command names must stay, or the command could not run. */
        if ((!word && !setting && !usual.end) || (word && !file->before.mode) ||
            is_granted(plan, path, usual.end ? usual.start : (size_t)((setting ?: word) - path)))
            continue;
        list_add(arena, &found.all, path);
        if (file->before.mode || setting)
            list_add(arena, &found.altered, path);
    }
    paths_sort_unique(&found.all);
    return found;
}
