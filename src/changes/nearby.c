#include "changes/nearby.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/modes.h"

#include <time.h>

/* A plain launch has about half a millisecond for this. SECURITY.md states these limits. */
enum {
    PLACES_MAX = 200,
    AGENT_PLACES_MAX = 5000,
    NAMES_PER_PLACE = 10,
    NEW_PLACES_MAX = 50000,
};

struct search {
    struct nearby *nearby;
    size_t places_max;
    size_t names_left;
    bool again;
    struct strings paths; /* for `again`: the first search's, sorted, as are `inodes` */
    struct LIST(ino_t) inodes;
};

bool nearby_is_writable(const struct nearby *nearby, const char *path)
{
    const struct plan *plan = nearby->plan;
    const struct git_plan *git = nearby->git;
    if (git->repositories.count &&
        (paths_hold(&git->host_folders, path) || path_within(path, git->private_root)))
        return false;
    return authority_access(&plan->authority, path) == ACCESS_WRITE &&
           !plan_is_secret(plan, path) && !(plan->staged && path_within(path, plan->workspace));
}

/* Some file systems round times down to one or two seconds. */
bool nearby_is_since_start(const struct nearby *nearby, struct timespec time)
{
    const struct timespec start = nearby->start;
    if (!time.tv_nsec)
        return time.tv_sec >= start.tv_sec - 1;
    return time.tv_sec > start.tv_sec ||
           (time.tv_sec == start.tv_sec && time.tv_nsec >= start.tv_nsec);
}

DIR *nearby_open(const char *path)
{
    DIR *dir = opendir(path);
    if (dir || errno != EACCES)
        return dir;
    scoped(fd) int fd = directory_open(path);
    const struct widening widening = mode_widen(fd, S_IRUSR);
    if (!widening.changed)
        return NULL;
    dir = opendir(path);
    mode_restore(&widening);
    return dir;
}

static int compare_inodes(const void *left, const void *right)
{
    return (*(const ino_t *)left > *(const ino_t *)right) -
           (*(const ino_t *)left < *(const ino_t *)right);
}

/* The search after the run enters only the directories that the run made, changed or moved. */
static bool is_news(const struct search *search, const char *path)
{
    struct stat status;
    return !paths_contain(&search->paths, path) && lstat(path, &status) == 0 &&
           (nearby_is_since_start(search->nearby, status.st_ctim) ||
            list_find(&search->inodes, &status.st_ino, compare_inodes));
}

/* Adds the subdirectories. Returns whether git could take this one for a git directory. */
static bool list_place(struct search *search, const char *path)
{
    struct nearby *nearby = search->nearby;
    scoped(dir) DIR *dir =
        search->names_left && nearby_is_writable(nearby, path) ? nearby_open(path) : NULL;
    bool has_head = false;
    bool has_refs = false;
    for (const struct dirent *entry; dir && search->names_left && (entry = readdir(dir));
         search->names_left--) {
        const char *name = entry->d_name;
        has_head = has_head || text_equal(name, "HEAD");
        has_refs = has_refs || text_among(name, WORDS("refs", "commondir"));
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            text_among(name, WORDS(".", "..", ".git")) ||
            nearby->places.count >= search->places_max)
            continue;
        const char *below = path_join(nearby->arena, path, name);
        if (!search->again || is_news(search, below))
            list_add(nearby->arena, &nearby->places, (struct nearby_place){.path = below});
    }
    return has_head && has_refs;
}

static void visit(struct search *search, size_t index)
{
    struct nearby *nearby = search->nearby;
    struct nearby_place place = nearby->places.items[index];
    struct stat status;
    if (lstat(place.path, &status) < 0 || !S_ISDIR(status.st_mode) ||
        (status.st_ino == place.inode && status.st_ctim.tv_sec == place.changed.tv_sec &&
         status.st_ctim.tv_nsec == place.changed.tv_nsec &&
         !nearby_is_since_start(nearby, status.st_ctim)))
        return;
    place.inode = status.st_ino;
    place.changed = status.st_ctim;
    /* A directory with a link count of 2 has no subdirectory, so it need not be listed. */
    place.is_git_folder = (search->again || status.st_nlink != 2) && list_place(search, place.path);
    place.has_dot_git = lstat(path_join(nearby->arena, place.path, ".git"), &status) == 0;
    nearby->places.items[index] = place;
}

void nearby_search(struct nearby *nearby)
{
    const size_t most = nearby->plan->contract->agent ? AGENT_PLACES_MAX : PLACES_MAX;
    struct search search = {nearby, most, .names_left = most * NAMES_PER_PLACE};
    clock_gettime(CLOCK_REALTIME_COARSE, &nearby->start);
    list_each (grant, &nearby->plan->authority.grants)
        if (grant->access == ACCESS_WRITE && grant->scope == SCOPE_SUBTREE &&
            nearby_is_writable(nearby, grant->path))
            list_add(nearby->arena, &nearby->places, (struct nearby_place){.path = grant->path});
    for (size_t i = 0; i < nearby->places.count; i++)
        visit(&search, i);
}

void nearby_search_again(struct nearby *nearby)
{
    struct search search = {nearby, nearby->places.count + NEW_PLACES_MAX, SIZE_MAX, .again = true};
    list_each (place, &nearby->places) {
        list_add(nearby->arena, &search.paths, place->path);
        list_add(nearby->arena, &search.inodes, place->inode);
    }
    paths_sort_unique(&search.paths);
    list_sort(&search.inodes, compare_inodes);
    for (size_t i = 0; i < nearby->places.count; i++)
        visit(&search, i);
}
