#include "observe/reported.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <sys/wait.h>

enum {
    CANDIDATES_MAX = 50000,
    CANDIDATES_BYTES_MAX = 32 * 1024 * 1024,
    UNREPORTED_MAX = 100,
    UNREPORTED_BYTES = 2048,
};

/*
 * The scripts in which CLIs wrap their model's command. The command lies between the first `before`
 * and the last `after`, so it cannot pass a part of itself off as the whole.
 */
static const struct wrapper {
    const char *pattern;
    const char *before; /* NULL for a script of the CLI's own */
    const char *after;
    const char *optional_end;
    bool quoted;
} wrappers[] = {
    /* Claude Code */
    {"* && eval * && pwd -P >| *-cwd", " && eval ", " && pwd -P >| ", " < /dev/null", true},
    {"{ 'eval' *} && env", NULL, NULL, NULL, false},
    {"*--- claude-code-snapshot-started ---*", NULL, NULL, NULL, false},
    /* Gemini CLI */
    {"shopt -u promptvars *' EXIT\n*\n)\n__code=$?\nexit $__code", "' EXIT\n", "\n)\n__code=", "",
     false},
};

const char *shell_script(const char *executable, const struct strings *argv)
{
    if (!text_among(path_name(executable), WORDS("bash", "dash", "sh", "zsh", "busybox")))
        return NULL;
    bool takes_script = false;
    for (size_t i = 1; i < argv->count; i++) {
        const char *word = argv->items[i];
        if (word[0] != '-')
            return takes_script ? word : NULL;
        takes_script = takes_script || (word[1] != '-' && strchr(word, 'c'));
    }
    return NULL;
}

static const char *unwrapped(struct arena *arena, const struct wrapper *wrapper, const char *script)
{
    const char *start = strstr(script, wrapper->before) + strlen(wrapper->before);
    const char *end = start;
    for (const char *at = start; (at = strstr(at, wrapper->after)); at++)
        end = at;
    const size_t optional = strlen(wrapper->optional_end);
    if ((size_t)(end - start) > optional && text_starts(end - optional, wrapper->optional_end))
        end -= optional;
    return arena_bytes(arena, start, (size_t)(end - start));
}

static struct candidate_command candidate_of(struct arena *arena, const char *script,
                                             const struct strings *argv)
{
    if (!script)
        return (struct candidate_command){.text = text_shell_command(arena, argv)};
    for (const struct wrapper *wrapper = wrappers; wrapper < wrappers + COUNT(wrappers); wrapper++)
        if (fnmatch(wrapper->pattern, script, 0) == 0)
            return (struct candidate_command){wrapper->before ? unwrapped(arena, wrapper, script)
                                                              : script,
                                              wrapper->quoted, wrapper->before, false, NULL};
    return (struct candidate_command){.text = script, .expected = true};
}

struct candidate_command *candidates_add(struct arena *arena, struct candidates *candidates,
                                         const char *script, const struct strings *argv)
{
    scoped(arena) struct arena scratch = {0};
    struct candidate_command candidate = candidate_of(&scratch, script, argv);
    const size_t bytes = candidates->bytes + strlen(candidate.text);
    if (candidates->list.count == CANDIDATES_MAX || bytes > CANDIDATES_BYTES_MAX) {
        candidates->incomplete = true;
        return NULL;
    }
    candidates->bytes = bytes;
    candidate.text = text_trimmed(arena, candidate.text);
    list_add(arena, &candidates->list, candidate);
    return &candidates->list.items[candidates->list.count - 1];
}

static int compare_texts(const struct candidate_command *left,
                         const struct candidate_command *right)
{
    return left->quoted != right->quoted ? left->quoted - right->quoted
                                         : strcmp(left->text, right->text);
}

static int compare_indexes(const void *left, const void *right)
{
    const uint64_t first = ((const struct candidate_command *)left)->command->index;
    const uint64_t second = ((const struct candidate_command *)right)->command->index;
    return (first > second) - (first < second);
}

static int compare_candidates(const void *left, const void *right)
{
    const int order = compare_texts(left, right);
    return order ? order : compare_indexes(left, right);
}

/* Among equal texts the claimed ones come first, since each claim takes the earliest. */
static struct candidate_command *find_unclaimed(const struct candidates *sorted, const char *text,
                                                bool quoted)
{
    const struct candidate_command key = {.text = text, .quoted = quoted};
    size_t low = 0;
    for (size_t high = sorted->list.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = compare_texts(&sorted->list.items[middle], &key);
        if (order < 0 || (!order && sorted->list.items[middle].claimed))
            low = middle + 1;
        else
            high = middle;
    }
    const bool found = low < sorted->list.count && !compare_texts(&sorted->list.items[low], &key);
    return found ? &sorted->list.items[low] : NULL;
}

static struct candidate_command *find_run(const struct candidates *sorted,
                                          const struct command_record *reported)
{
    scoped(arena) struct arena arena = {0};
    const char *text = text_trimmed(&arena, reported->command);
    const char *quoted =
        arena_printf(&arena, "'%s'", text_replace(&arena, reported->command, "'", "'\"'\"'"));
    struct candidate_command *found = find_unclaimed(sorted, text, false);
    if (!found)
        found = find_unclaimed(sorted, quoted, true);
    /* A plain word needs no quotes. */
    if (!found && !strpbrk(text, "'\"\\ "))
        found = find_unclaimed(sorted, text, true);
    if (!found && reported->script)
        found = find_unclaimed(sorted, text_trimmed(&arena, reported->script), false);
    return found;
}

static struct command_check check_of(const struct command_record *reported,
                                     const struct observed_command *seen)
{
    const int status = seen->status;
    struct command_check check = {CHECK_AGREES, seen->index, status};
    /* Each CLI has a number of its own for a command that a signal ended. */
    if (!seen->confirmed || (reported->has_exit_code && status == STATUS_UNKNOWN))
        check.result = CHECK_UNKNOWN;
    else if (reported->has_exit_code &&
             (WIFSIGNALED(status) ? reported->exit_code == 0
                                  : reported->exit_code != WEXITSTATUS(status)))
        check.result = CHECK_DIFFERS;
    return check;
}

static const struct unreported_commands *
list_unreported(struct arena *arena, struct candidates *candidates, const struct masks *masks)
{
    struct unreported_commands *unreported = arena_new(arena, struct unreported_commands);
    list_sort(&candidates->list, compare_indexes);
    list_each (candidate, &candidates->list) {
        if (candidate->claimed || !candidate->expected || unreported->count == UNREPORTED_MAX)
            continue;
        const char *text = masks_apply(masks, arena, candidate->text);
        list_add(arena, unreported,
                 (struct unreported_command){
                     arena_printf(arena, "%s%.*s", candidate->quoted ? "eval " : "",
                                  UNREPORTED_BYTES, text),
                     candidate->command->index, candidate->command->status});
    }
    return unreported;
}

void reported_check(struct arena *arena, struct candidates *candidates, const struct masks *masks,
                    struct agent_record *agent)
{
    list_sort(&candidates->list, compare_candidates);
    list_each (reported, &agent->commands) {
        struct candidate_command *found = find_run(candidates, reported);
        if (found) {
            found->claimed = true;
            reported->check = check_of(reported, found->command);
        } else {
            reported->check.result = candidates->incomplete ? CHECK_UNKNOWN : CHECK_DIFFERS;
        }
    }
    agent->unreported = list_unreported(arena, candidates, masks);
}
