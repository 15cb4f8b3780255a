#include "observe/denials.h"

#include "base/path.h"
#include "base/text.h"
#include "observe/known_paths.h"
#include "observe/ruling.h"

#include <fcntl.h>
#include <search.h>

enum {
    /* Routine denials have a bound of their own, so that they cannot crowd out a real cause. */
    ROUTINE_MAX = 200,
    OTHERS_MAX = 800,
    SPELLINGS_BYTES_MAX = 4 * 1024 * 1024,
};

/* What speaks for a denial as the cause of a failure. Each outweighs all that come before it. */
enum sign {
    SIGN_OPENED = 1 << 0,  /* the program did more than look */
    SIGN_NEEDED = 1 << 1,  /* no process succeeded after meeting it */
    SIGN_LAST = 1 << 2,    /* a process met no other before it failed */
    SIGN_NAMED = 1 << 3,   /* it is in the command's arguments */
    SIGN_FAILED = 1 << 4,  /* a process failed after meeting it */
    SIGN_UNUSUAL = 1 << 5, /* it is not routine */
};

struct found {
    struct denial denial;
    struct grant needed;
    bool suggested;
    bool expandable;
    unsigned signs;
    uint64_t process; /* the last process that was denied the path, while it lives */
    uint64_t order;
};

/* A cached verdict. Its key is a letter for the use, and then the path as a program wrote it. */
struct spelling {
    const char *key;
    struct found *found; /* NULL if the boundary is not the cause */
};

struct denials {
    struct supervisor *supervisor;
    const struct plan *plan;
    struct LIST(struct found *) list;
    size_t routine_count;
    void *spellings;
    size_t spellings_bytes;
    uint64_t attempts;
};

struct denials *denials_new(struct supervisor *supervisor, const struct plan *plan)
{
    struct denials *denials = arena_new(supervisor->arena, struct denials);
    denials->supervisor = supervisor;
    denials->plan = plan;
    return denials;
}

static bool host_allows(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

/* What the call needed: the path, or its parent. NULL if it would fail on the host too. */
static const char *needed_of_host(struct arena *arena, const char *path, int64_t use)
{
    if (use == USE_LOOKS || !use)
        return host_allows(path, use ? F_OK : R_OK) ? path : NULL;
    if (!(use & USE_REMOVES) && host_allows(path, W_OK))
        return path;
    if (host_allows(path, F_OK) ? !(use & USE_REMOVES) : errno != ENOENT || !(use & USE_CREATES))
        return NULL;
    char *trimmed = arena_text(arena, path);
    for (size_t length = strlen(trimmed); length > 1 && trimmed[length - 1] == '/';)
        trimmed[--length] = '\0';
    const char *folder = path_parent(arena, trimmed);
    return host_allows(folder, W_OK) ? folder : NULL;
}

static struct ruling rule(struct arena *arena, const struct plan *plan, const char *path,
                          enum access access, struct grant *needed)
{
    struct resolver *resolver = arena_new(arena, struct resolver);
    struct resolved resolved;
    struct error ignored;
    resolver->arena = arena;
    if (resolve_for_caller(resolver, path, &resolved, &ignored) < 0 ||
        path_within(resolved.path, "/proc"))
        return (struct ruling){.obstacle = ALLOWED};
    return rule_on_path(arena, plan, path, &resolved, access, needed);
}

/* Whether the arguments name the path. A bare word, as in `git config`, does not name a file. */
static bool is_named(const char *path, const char *words)
{
    const char *name = path_name(path);
    const size_t length = strlen(name);
    const char *arguments = *words ? strchrnul(words + 1, ' ') : words;
    for (const char *at = arguments; length && (at = strstr(at, name)); at++)
        if (strchr(strchr(name, '.') ? "/ ='\"<>" : "/", at[-1]) && strchr("/ '\";|&)", at[length]))
            return true;
    return false;
}

static struct found *find_or_add(struct denials *denials, struct found fresh)
{
    struct arena *arena = denials->supervisor->arena;
    list_each (known, &denials->list)
        if ((*known)->needed.access == fresh.needed.access &&
            text_equal((*known)->needed.path, fresh.needed.path))
            return *known;
    if (fresh.denial.routine ? denials->routine_count == ROUTINE_MAX
                             : denials->list.count - denials->routine_count == OTHERS_MAX)
        return NULL;
    denials->routine_count += fresh.denial.routine;
    fresh.needed.path = arena_text(arena, fresh.needed.path);
    fresh.denial.path = masks_apply(&denials->supervisor->masks, arena, fresh.needed.path);
    struct found *added = arena_copy(arena, fresh);
    list_add(arena, &denials->list, added);

    cJSON *event = cJSON_CreateObject();
    members_add(event, denial_members, &added->denial);
    events_send(denials->supervisor->events, "denied", event);
    return added;
}

static struct found *judge(struct denials *denials, const char *path, const char *on_host,
                           int64_t use, bool named)
{
    scoped(arena) struct arena arena = {0};
    const struct plan *plan = denials->plan;
    const enum access access = use == USE_LOOKS || !use ? ACCESS_READ : ACCESS_WRITE;
    struct grant needed;
    struct ruling ruling = rule(&arena, plan, on_host, access, &needed);
    /* A protected entry cannot be removed from a directory that takes writes. */
    if (ruling.obstacle == ALLOWED && on_host != path)
        ruling = rule(&arena, plan, path, access, &needed);
    if (ruling.obstacle == ALLOWED)
        return NULL;
    const bool routine = !named && (path_is_probed(needed.path, plan->home, plan->workspace) ||
                                    strstr(path, "/__pycache__"));
    return find_or_add(denials,
                       (struct found){.denial = {.access = access_name(needed.access),
                                                 .cause = obstacle_name(ruling.obstacle),
                                                 .routine = routine},
                                      .needed = needed,
                                      .suggested = ruling_suggests(&ruling),
                                      .expandable = !ruling.by_hand &&
                                                    utf8_valid(needed.path, strlen(needed.path)),
                                      .signs = SIGN_NEEDED});
}

static int compare_spellings(const void *left, const void *right)
{
    return strcmp(((const struct spelling *)left)->key, ((const struct spelling *)right)->key);
}

static struct found *look_up(struct denials *denials, const char *path, int64_t use, bool named)
{
    scoped(arena) struct arena arena = {0};
    struct spelling spelling = {arena_printf(&arena, "%c%s", 'a' + (int)(use & 15), path), NULL};
    struct spelling *const *known = tfind(&spelling, &denials->spellings, compare_spellings);
    if (known)
        return (*known)->found;
    const char *on_host = needed_of_host(&arena, path, use);
    spelling.found = on_host ? judge(denials, path, on_host, use, named) : NULL;
    denials->spellings_bytes += strlen(spelling.key) + sizeof spelling;
    if (denials->spellings_bytes <= SPELLINGS_BYTES_MAX) {
        spelling.key = arena_text(denials->supervisor->arena, spelling.key);
        tsearch(arena_copy(denials->supervisor->arena, spelling), &denials->spellings,
                compare_spellings);
    }
    return spelling.found;
}

void denials_add(struct denials *denials, const struct record *record, const char *words)
{
    const char *path = record->texts;
    if (path[0] != '/' || text_starts(path, "/proc/"))
        return;
    const bool named = is_named(path, words);
    struct found *found = look_up(denials, path, record->value, named);
    if (!found)
        return;
    found->denial.count++;
    found->signs |= (record->value == USE_LOOKS ? 0 : SIGN_OPENED) | (named ? SIGN_NAMED : 0);
    found->process = record->process;
    found->order = ++denials->attempts;
}

void denials_note_exit(struct denials *denials, uint64_t process, int status)
{
    struct found *last = NULL;
    list_each (entry, &denials->list) {
        struct found *found = *entry;
        if (found->process != process)
            continue;
        found->process = 0;
        if (status == 0)
            found->signs &= ~(unsigned)SIGN_NEEDED;
        if (status <= 0)
            continue;
        found->signs |= SIGN_FAILED;
        last = last && last->order > found->order ? last : found;
    }
    if (last)
        last->signs |= SIGN_LAST;
}

void denials_forget_processes(struct denials *denials)
{
    list_each (found, &denials->list)
        (*found)->process = 0;
}

static int compare_likelihood(const void *left_entry, const void *right_entry)
{
    const struct found *left = *(struct found *const *)left_entry;
    const struct found *right = *(struct found *const *)right_entry;
    if (left->signs != right->signs)
        return left->signs > right->signs ? -1 : 1;
    return (left->order < right->order) - (left->order > right->order);
}

static bool is_likely(const struct found *found, const struct found *likeliest,
                      enum outcome outcome)
{
    const unsigned fatal = SIGN_FAILED | SIGN_NEEDED;
    if (!found->suggested || outcome == OUTCOME_SUCCEEDED || outcome > OUTCOME_STOPPED)
        return false;
    /* A denial that no process failed after counts only if nothing else explains the failure. */
    if (!found->denial.routine)
        return (found->signs & fatal) || !(likeliest->signs & SIGN_FAILED);
    return outcome == OUTCOME_FAILED && likeliest->denial.routine &&
           (found->signs & fatal) == fatal;
}

static bool is_covered(const struct grants *grants, const struct grant *needed)
{
    list_each (grant, grants)
        if (path_within(needed->path, grant->path) &&
            access_includes(grant->access, needed->access))
            return true;
    return false;
}

/* The command's own error message seldom points at the boundary, so this one does. */
static void tell_cause(const struct denials *denials, const struct found *found)
{
    supervisor_notice(denials->supervisor, "the run could not %s %s; allow it with --%s %s",
                      found->denial.access, found->needed.path, found->denial.access,
                      text_shell_word(denials->supervisor->arena, found->needed.path));
}

static void keep_node(void *node)
{
    (void)node;
}

const struct denials_record *denials_finish(struct denials *denials, struct grants *required)
{
    struct arena *arena = denials->supervisor->arena;
    const enum outcome outcome =
        reason_outcome(findings_verdict(&denials->supervisor->findings)->reason);
    struct denials_record *record = arena_new(arena, struct denials_record);
    tdestroy(denials->spellings, keep_node);
    list_each (entry, &denials->list) {
        struct found *found = *entry;
        found->denial.routine = found->denial.routine && !(found->signs & SIGN_NAMED);
        found->signs |= found->denial.routine ? 0 : SIGN_UNUSUAL;
    }
    list_sort(&denials->list, compare_likelihood);
    list_each (entry, &denials->list) {
        const struct found *found = *entry;
        list_add(arena, record, found->denial);
        const bool likely = is_likely(found, denials->list.items[0], outcome);
        if (likely && entry == denials->list.items && !found->denial.routine)
            tell_cause(denials, found);
        if (likely && found->expandable && !is_covered(required, &found->needed))
            list_add(arena, required, found->needed);
    }
    return record;
}
