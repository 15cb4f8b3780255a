#include "plan/linked.h"

#include "authority/names.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/protection.h"

#include <sys/param.h>

enum {
    LISTING_BYTES = 8192, /* some 250 names */
    /* Bounds on the search for directories of packages. */
    DEPTH_MAX = 2,
    TOP_READS = 4,
    TRIED_MAX = 64,
    LISTED_MAX = 16,
    /* Bounds on one sample of the packages' files. */
    SAMPLED_DIRECTORIES = 64,
    SAMPLED_FILES = 64,
    FILES_A_DIRECTORY = 4,
    DIRECTORIES_A_PACKAGE = 4,
    /* npm makes a hard link or two itself, as esbuild's installer does, so a store needs more. */
    LINKS_OF_A_STORE = 3,
};

struct listing {
    struct strings directories;
    struct strings files;
    bool cut;
};

/* Lists a directory, in at most `reads` reads of LISTING_BYTES. */
static struct listing list(struct arena *arena, const char *path, size_t reads)
{
    _Alignas(struct dirent64) char bytes[LISTING_BYTES];
    struct listing listing = {0};
    scoped(fd) int fd = open_no_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    for (ssize_t size;
         fd >= 0 && !listing.cut && (size = getdents64(fd, bytes, sizeof bytes)) > 0;) {
        const struct dirent64 *entry;
        for (const char *at = bytes; at < bytes + size; at += entry->d_reclen) {
            entry = (const void *)at;
            /* An entry whose type the file system does not give is tried as both. */
            const bool unknown = entry->d_type == DT_UNKNOWN;
            if (text_among(entry->d_name, WORDS(".", "..", "__pycache__")))
                continue;
            if (entry->d_type == DT_DIR || unknown)
                list_add(arena, &listing.directories, path_join(arena, path, entry->d_name));
            if ((entry->d_type == DT_REG || unknown) && listing.files.count <= FILES_A_DIRECTORY)
                list_add(arena, &listing.files, path_join(arena, path, entry->d_name));
        }
        listing.cut = --reads == 0 && size > LISTING_BYTES / 2;
    }
    return listing;
}

struct link_count {
    ino_t inode;
    nlink_t unseen; /* the file's hard links that the sample has not met, which may be outside */
};

struct sample {
    struct arena *arena;
    struct LIST(struct link_count) links;
    size_t files;
    bool partial;
};

static size_t count_linked(const struct sample *sample)
{
    size_t count = 0;
    list_each (link, &sample->links)
        count += link->unseen > 0;
    return count;
}

static void sample_file(struct sample *sample, const char *path)
{
    struct stat status;
    sample->files++;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_nlink < 2)
        return;
    list_each (link, &sample->links)
        if (link->inode == status.st_ino && link->unseen) {
            link->unseen--;
            return;
        }
    list_add(sample->arena, &sample->links,
             (struct link_count){status.st_ino, status.st_nlink - 1});
}

/* Shares out the budget, so that no one package uses it up. Gives the directories listed. */
static size_t sample_directories(struct sample *sample, const struct strings *paths, size_t budget)
{
    const size_t most = MIN(paths->count, MAX(1, budget / DIRECTORIES_A_PACKAGE));
    size_t used = 0;
    size_t i = 0;
    for (; i < paths->count && used < budget && sample->files < SAMPLED_FILES &&
           count_linked(sample) < LINKS_OF_A_STORE;
         i++) {
        const size_t share = (budget - used) / (i < most ? most - i : 1);
        const struct listing listing = list(sample->arena, paths->items[i], 1);
        for (size_t at = 0; at < MIN(listing.files.count, FILES_A_DIRECTORY); at++)
            sample_file(sample, listing.files.items[at]);
        sample->partial = sample->partial || listing.cut || listing.files.count > FILES_A_DIRECTORY;
        used += 1 + sample_directories(sample, &listing.directories, share ? share - 1 : 0);
    }
    sample->partial = sample->partial || i < paths->count;
    return used;
}

static bool are_linked(struct arena *arena, const struct strings *directories)
{
    struct sample sample = {.arena = arena};
    sample_directories(&sample, directories, SAMPLED_DIRECTORIES);
    return count_linked(&sample) >= (sample.partial ? LINKS_OF_A_STORE : 1);
}

static bool is_opened(const struct plan *plan, const char *path)
{
    return authority_names(&plan->authority, path) ||
           authority_access(&plan->authority, path) != ACCESS_WRITE;
}

static void keep_read_only(struct plan *plan, const struct strings *directories)
{
    list_each (path, directories) {
        const char *kept = arena_text(&plan->arena, *path);
        const struct mount mount = {
            .kind = MOUNT_BIND, .path = kept, .source = kept, .type = S_IFDIR, .skippable = true};
        if (!is_opened(plan, kept))
            request_mount(&plan->requests, ORIGIN_PROTECT, &mount, false);
    }
}

/*
 * The directory of packages itself stays writable, since tools make their caches in it. A cache's
 * name starts with a dot, but so does pnpm's own directory, so each such entry is judged by itself.
 */
static void guard(struct plan *plan, struct arena *arena, const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode) || is_opened(plan, folder))
        return;
    const struct listing listing = list(arena, folder, SIZE_MAX);
    const size_t before = plan->requests.list.count;
    struct strings plain = {0};
    size_t dotted = 0;
    list_each (path, &listing.directories) {
        const struct strings one = {path, 1, 1};
        if (*path_name(*path) != '.')
            list_add(arena, &plain, *path);
        else if (dotted++ < LISTED_MAX && are_linked(arena, &one))
            keep_read_only(plan, &one);
    }
    if (are_linked(arena, &plain))
        keep_read_only(plan, &plain);
    if (plan->requests.list.count == before)
        return;
    list_add(&plan->arena, &plan->linked, arena_text(&plan->arena, folder));
    const char *hint =
        arena_printf(&plan->arena,
                     "the packages in %s were read-only, since their files are hard links to a "
                     "store that other projects share; to let a run change them, add --write %s",
                     folder, text_shell_word(&plan->arena, folder));
    list_add(&plan->arena, &plan->hints, hint);
}

struct place {
    const char *path;
    unsigned depth;
};

void plan_linked_packages(struct plan *plan)
{
    if (!plan->kind->has_mounts || plan_is_staged(plan) ||
        authority_access(&plan->authority, plan->workspace) != ACCESS_WRITE)
        return;
    const struct policy_names *names = &plan->permissions.boundary.names;
    scoped(arena) struct arena arena = {0};
    struct LIST(struct place) queue = {0};
    list_add(&arena, &queue, (struct place){plan->workspace, 0});
    for (size_t i = 0, listed = 0; i < queue.count && listed < LISTED_MAX; i++) {
        const struct place place = queue.items[i];
        struct stat status;
        /* A directory whose link count is two has no subdirectories. */
        if (lstat(place.path, &status) < 0 || status.st_nlink == 2)
            continue;
        const struct listing listing = list(&arena, place.path, place.depth ? 1 : TOP_READS);
        listed++;
        list_each (name, &names->packages) {
            const char *folder = path_join(&arena, place.path, *name);
            if (listing.cut || strings_contain(&listing.directories, folder))
                guard(plan, &arena, folder);
        }
        list_each (path, &listing.directories)
            if (place.depth < DEPTH_MAX && queue.count < TRIED_MAX && *path_name(*path) != '.' &&
                !names_match(&names->dependencies, path_name(*path)) &&
                !names_match(&names->builds, path_name(*path)))
                list_add(&arena, &queue, (struct place){*path, place.depth + 1});
    }
}
