#include "changes/disarm.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/modes.h"
#include "changes/nearby.h"
#include "changes/quarantine.h"
#include "git/arming.h"

#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

enum {
    DEPTH_MAX = 10,      /* of includes, as in git, and of git directories in one another */
    STEPS_MAX = 1000000, /* symlinks could make either search endless */
    ANNOUNCED_MAX = 20,
};

/* A hook or a configuration file. */
struct item {
    const char *key; /* the item's role in its repository, which survives a move */
    const char *path;
    struct stat status;
    const char *link;       /* or NULL */
    struct git_bytes bytes; /* the contents; of a symlink's target only if the run can write it */
};

struct repository {
    struct statx status;
    bool is_old;  /* older than the run, but missed by the search before the launch */
    bool granted; /* a write grant names it */
    struct LIST(struct item) items; /* at launch */
};

struct disarmer {
    const struct uplink *uplink;
    struct arena *arena;
    struct nearby nearby;
    struct git_view view;
    struct git_reader reader;
    struct LIST(struct repository *) repositories;
    bool after;
    size_t steps;
    size_t noticed;
};

/* As realpath, but ELOOP for a symlink like /proc/self/cwd, which leads elsewhere for git. */
static const char *path_for_git(struct arena *arena, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
    scoped(fd) int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    return fd < 0 ? NULL : fd_current_path(arena, fd);
}

static struct git_path resolve(void *owner, const char *path)
{
    const char *real = path_for_git(((struct disarmer *)owner)->arena, path);
    return (struct git_path){.path = real ?: path, .exists = real != NULL};
}

/* A symlink's target is read only if the run could have changed it. */
static enum sight sight_of(void *owner, const char *path)
{
    const struct disarmer *disarmer = owner;
    return nearby_is_writable(&disarmer->nearby, path) ? SIGHT_WRITE : SIGHT_DENIED;
}

static bool is_granted(const struct disarmer *disarmer, const char *path)
{
    return authority_names(&disarmer->nearby.plan->authority, path) &&
           nearby_is_writable(&disarmer->nearby, path);
}

static const char *set_aside(struct disarmer *disarmer, const char *path, const char *what)
{
    const char *moved = quarantine(disarmer->uplink, path, disarmer->nearby.plan->context.run_id);
    if (moved && disarmer->noticed++ < ANNOUNCED_MAX)
        uplink_notice(disarmer->uplink,
                      "the run left %s that your git would obey, so it was set aside as %s; "
                      "to keep such a change, grant its .git with --write",
                      what, moved);
    return moved;
}

/* Puts a symlink, or else a file with these bytes, in the place of an item that was set aside. */
static void put_back(const struct disarmer *disarmer, const char *path, const char *link,
                     const struct git_bytes *bytes, mode_t mode)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, path_parent(disarmer->arena, path), O_PATH, 0);
    const struct widening widening = mode_widen(fd, S_IWUSR);
    int result;
    if (link)
        result = symlinkat(link, fd, path_name(path));
    else
        result = file_create(fd, path_name(path), bytes->data, bytes->size, mode & ACCESSPERMS);
    if (result < 0)
        uplink_report(disarmer->uplink, REASON_PROTECTED_PATH_CREATED,
                      "cannot restore %s (%s); check it before you run git there", path,
                      strerror(errno));
    mode_restore(&widening);
}

static bool items_equal(const struct item *before, const struct item *now)
{
    if (!text_equal(before->link, now->link) ||
        (before->status.st_mode ^ now->status.st_mode) & S_IXUSR)
        return false;
    if (!before->bytes.data || !now->bytes.data)
        return before->bytes.data == now->bytes.data &&
               (now->link || stat_unchanged(&before->status, &now->status));
    return before->bytes.size == now->bytes.size &&
           memcmp(before->bytes.data, now->bytes.data, now->bytes.size) == 0;
}

/*
 * Before the run, notes the item and returns false. After the run, returns whether the run made or
 * changed it, and sets `*before` to what was noted, or NULL.
 */
static bool is_runs(struct disarmer *disarmer, struct repository *repository, struct item *now,
                    const struct item **before)
{
    char link[PATH_MAX];
    if (!nearby_is_writable(&disarmer->nearby, now->path) || is_granted(disarmer, now->path) ||
        lstat(now->path, &now->status) < 0 || S_ISDIR(now->status.st_mode))
        return false;
    const ssize_t length =
        S_ISLNK(now->status.st_mode) ? readlink(now->path, link, sizeof link) : -1;
    now->link = length < 0 ? NULL : arena_bytes(disarmer->arena, link, (size_t)length);
    now->bytes = git_read_optional(&disarmer->reader, "/", now->path);
    if (!disarmer->after) {
        list_add(disarmer->arena, &repository->items, *now);
        return false;
    }
    *before = NULL;
    list_each (item, &repository->items)
        if (text_equal(item->key, now->key))
            *before = item;
    if (*before)
        return !items_equal(*before, now);
    return !repository->is_old || nearby_is_since_start(&disarmer->nearby, now->status.st_ctim);
}

static void check_hook(struct disarmer *disarmer, struct repository *repository, struct item now)
{
    const struct item *before;
    if (!is_runs(disarmer, repository, &now, &before) || !set_aside(disarmer, now.path, "a hook") ||
        !before)
        return;
    /* If the run edited a symlink's target, a copy of the earlier program replaces the symlink. */
    if (before->bytes.data)
        put_back(disarmer, now.path, NULL, &before->bytes,
                 before->link ? ACCESSPERMS : before->status.st_mode);
    else if (before->link && !text_equal(before->link, now.link))
        put_back(disarmer, now.path, before->link, NULL, 0);
}

/* The path with its parent directory resolved but not its last name, or NULL. */
static const char *entry_path(struct arena *arena, const char *path)
{
    const char *folder = path_for_git(arena, path_parent(arena, path));
    return folder ? path_join(arena, folder, path_name(path)) : NULL;
}

static void check_hooks(struct disarmer *disarmer, struct repository *repository, const char *key,
                        const char *written)
{
    struct arena *arena = disarmer->arena;
    const char *path = entry_path(arena, written);
    if (path)
        check_hook(disarmer, repository, (struct item){.key = key, .path = path});
    const char *folder = path_for_git(arena, written);
    if (!folder || !nearby_is_writable(&disarmer->nearby, folder) ||
        (is_granted(disarmer, folder) && !text_equal(folder, disarmer->nearby.plan->workspace)))
        return;
    scoped(dir) DIR *dir = nearby_open(folder);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (git_is_hook_name(entry->d_name))
            check_hook(disarmer, repository,
                       (struct item){.key = path_join(arena, key, entry->d_name),
                                     .path = path_join(arena, folder, entry->d_name)});
}

/* Git may accept what this parser does not, so a file that does not parse whole is rewritten. */
static void disarm_settings(struct disarmer *disarmer, const struct item *now,
                            const struct item *before)
{
    struct arena *arena = disarmer->arena;
    struct git_config earlier = {0};
    struct git_config settings = {0};
    struct strings removed = {0};
    if (before)
        git_config_parse(arena, before->bytes.data, &earlier);
    const bool whole = now->bytes.data && git_config_parse(arena, now->bytes.data, &settings) &&
                       strlen(now->bytes.data) == now->bytes.size &&
                       (!now->link || (before && text_equal(before->link, now->link)));
    const struct git_config kept =
        now->bytes.data ? git_config_disarm(arena, &settings, &earlier, &removed) : earlier;
    if (whole && !removed.count)
        return;
    const char *what = removed.count ? arena_printf(arena, "a file of settings (%.300s)",
                                                    text_shell_command(arena, &removed))
                                     : "a file of settings";
    scoped(buffer) struct buffer text = {0};
    git_config_print(&text, &kept);
    if (set_aside(disarmer, now->path, what))
        put_back(disarmer, now->path, NULL,
                 &(struct git_bytes){.data = text.data, .size = text.size},
                 now->link ? S_IRUSR | S_IWUSR : now->status.st_mode | S_IRUSR);
}

/* The includes and core.hooksPath that remain are the user's, but may lead to the run's files. */
static void check_settings(struct disarmer *disarmer, struct repository *repository,
                           const char *root, const char *key, const char *written, int depth)
{
    struct arena *arena = disarmer->arena;
    const char *home = disarmer->nearby.plan->home;
    struct item now = {.key = key, .path = entry_path(arena, written)};
    const struct item *before;
    if (!now.path || depth > DEPTH_MAX || disarmer->steps++ > STEPS_MAX)
        return;
    if (is_runs(disarmer, repository, &now, &before))
        disarm_settings(disarmer, &now, before);
    struct git_config settings = {0};
    git_config_parse(arena, git_read_optional(&disarmer->reader, "/", now.path).data, &settings);
    list_each (setting, &settings)
        if (setting->value && (git_setting_is(setting, "include.path") ||
                               git_setting_is(setting, "includeif.*.path")))
            check_settings(disarmer, repository, root, path_join(arena, key, setting->value),
                           path_from(arena, home, path_parent(arena, now.path), setting->value),
                           depth + 1);
    const char *hooks = git_config_get(&settings, "core.hookspath");
    struct stat status;
    if (!hooks || !root || stat(root, &status) < 0)
        return;
    const char *folder = path_from(arena, home, root, hooks);
    const char *role = arena_printf(arena, "hooks of %ju", (uintmax_t)status.st_ino);
    check_hooks(disarmer, repository, role, folder);
    /* Husky sets core.hooksPath to .husky/_, whose stubs run the real scripts in .husky. */
    if (text_equal(path_name(folder), "_"))
        check_hooks(disarmer, repository, path_join(arena, role, ".."), path_parent(arena, folder));
}

/* Finds a repository by its inode and birth time, which survive a move. NULL for no directory. */
static struct repository *repository_at(struct disarmer *disarmer, const char *folder)
{
    struct statx now = {0};
    if (statx(AT_FDCWD, folder, 0, STATX_TYPE | STATX_INO | STATX_BTIME, &now) < 0 ||
        !S_ISDIR(now.stx_mode))
        return NULL;
    list_each (known, &disarmer->repositories) {
        const struct statx *then = &(*known)->status;
        if (then->stx_ino == now.stx_ino && then->stx_btime.tv_sec == now.stx_btime.tv_sec &&
            then->stx_btime.tv_nsec == now.stx_btime.tv_nsec)
            return *known;
    }
    const struct timespec born = {now.stx_btime.tv_sec, now.stx_btime.tv_nsec};
    /* A workspace that the run turns into a git directory was not granted as one. */
    struct repository found = {
        now, .is_old = disarmer->after && !nearby_is_since_start(&disarmer->nearby, born),
        .granted = is_granted(disarmer, folder) &&
                   (!disarmer->after || text_equal(path_name(folder), ".git"))};
    struct repository *repository = arena_copy(disarmer->arena, found);
    if (!disarmer->after)
        list_add(disarmer->arena, &disarmer->repositories, repository);
    return repository;
}

/*
 * Where a `.git` or `commondir` leads, or NULL. If the run wrote it and its target cannot be
 * resolved, it is set aside.
 */
static const char *follow(struct disarmer *disarmer, const char *folder, const char *name,
                          const char *prefix)
{
    struct arena *arena = disarmer->arena;
    const char *path = path_join(arena, folder, name);
    const char *target = path_for_git(arena, path);
    struct stat status;
    if (target && stat(target, &status) == 0 && !S_ISDIR(status.st_mode)) {
        const char *line = git_read_line(&disarmer->reader, "/", target);
        if (line && !text_starts(line, prefix))
            return NULL;
        errno = EINVAL;
        target = line ? path_for_git(arena, path_join(arena, folder, line + strlen(prefix))) : NULL;
    }
    if (!target && errno != ENOENT && disarmer->after &&
        nearby_is_writable(&disarmer->nearby, path) && lstat(path, &status) == 0 &&
        nearby_is_since_start(&disarmer->nearby, status.st_ctim))
        set_aside(disarmer, path, "a pointer to a repository");
    return target;
}

static void check_inner(struct disarmer *disarmer, const char *folder, int depth);

/* `root` is the working tree, or NULL if that is not known. */
static void check_repository(struct disarmer *disarmer, const char *folder, const char *root,
                             int depth)
{
    struct arena *arena = disarmer->arena;
    struct repository *repository = repository_at(disarmer, folder);
    if (!repository || repository->granted || depth > DEPTH_MAX)
        return;
    for (const char *const *name = WORDS("config", "config.worktree"); *name; name++)
        check_settings(disarmer, repository, root, *name, path_join(arena, folder, *name), 0);
    check_hooks(disarmer, repository, "hooks", path_join(arena, folder, "hooks"));
    const char *common = follow(disarmer, folder, "commondir", "");
    if (common)
        check_repository(disarmer, common, root, DEPTH_MAX);
    check_inner(disarmer, path_join(arena, folder, "worktrees"), depth + 1);
    check_inner(disarmer, path_join(arena, folder, "modules"), depth + 1);
}

/* Searches `worktrees` or `modules` for git directories. A submodule's name may have slashes. */
static void check_inner(struct disarmer *disarmer, const char *folder, int depth)
{
    struct arena *arena = disarmer->arena;
    if (depth > DEPTH_MAX || disarmer->steps++ > STEPS_MAX)
        return;
    const char *real = path_for_git(arena, folder);
    if (!real || !nearby_is_writable(&disarmer->nearby, real))
        return;
    if (access(path_join(arena, real, "HEAD"), F_OK) == 0) {
        check_repository(disarmer, real, NULL, depth);
        return;
    }
    scoped(dir) DIR *dir = nearby_open(real);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (!text_among(entry->d_name, WORDS(".", "..")))
            check_inner(disarmer, path_join(arena, real, entry->d_name), depth + 1);
}

static bool has_private_git(const struct git_plan *git, const char *root)
{
    list_each (repository, &git->repositories)
        if (text_equal((*repository)->layout.root, root))
            return true;
    return false;
}

static void check_all(struct disarmer *disarmer)
{
    disarmer->steps = 0;
    list_each (place, &disarmer->nearby.places) {
        const bool has_own =
            place->has_dot_git && !has_private_git(disarmer->nearby.git, place->path);
        if (!has_own && !place->is_git_folder)
            continue;
        const char *real = path_for_git(disarmer->arena, place->path);
        const char *folder = real && has_own ? follow(disarmer, real, ".git", "gitdir: ") : NULL;
        if (folder && !is_granted(disarmer, path_join(disarmer->arena, real, ".git")))
            check_repository(disarmer, folder, real, 0);
        if (real && place->is_git_folder)
            check_repository(disarmer, real, real, 0);
    }
}

struct disarmer *disarmer_open(const struct uplink *uplink, const struct plan *plan,
                               const struct git_plan *git)
{
    struct arena *arena = uplink->arena;
    struct disarmer *disarmer = arena_new(arena, struct disarmer);
    *disarmer = (struct disarmer){uplink,
                                  arena,
                                  {arena, plan, .git = git},
                                  {plan->home, disarmer, sight_of, resolve},
                                  .reader = {.arena = arena, .view = &disarmer->view}};
    if (plan->kind->confines)
        nearby_search(&disarmer->nearby);
    check_all(disarmer);
    disarmer->after = true;
    return disarmer;
}

void disarmer_settle(struct disarmer *disarmer)
{
    disarmer->noticed = 0;
    nearby_search_again(&disarmer->nearby);
    check_all(disarmer);
    if (disarmer->noticed > ANNOUNCED_MAX)
        uplink_notice(disarmer->uplink,
                      "%zu more hooks and files of settings were set aside as NAME.tallybox-%s",
                      disarmer->noticed - ANNOUNCED_MAX, disarmer->nearby.plan->context.run_id);
}
