#include "git/settings.h"

#include "base/path.h"
#include "base/text.h"
#include "git/harmless.h"

#include <fnmatch.h>

enum {
    INCLUDE_DEPTH_MAX = 10,
    INCLUDED_FILES_MAX = 100,
};

/* Who could have chosen a configuration file, in falling order of trust. */
enum origin {
    FROM_CALLER,
    FROM_REPOSITORY, /* a run could have written it: files that it names are not copied */
    FROM_ELSEWHERE,  /* a run could have included it: only a name and an email are taken */
};

static const struct {
    const char *variable;
    const char *key;
} identity_variables[] = {
    {"GIT_AUTHOR_NAME", "author.name"},
    {"GIT_AUTHOR_EMAIL", "author.email"},
    {"GIT_COMMITTER_NAME", "committer.name"},
    {"GIT_COMMITTER_EMAIL", "committer.email"},
};

struct named_file {
    const char *path;
    enum origin origin;
};

struct gathering {
    const struct git_reader *reader;
    const struct git_layout *layout;
    const char *branch;
    struct git_settings *settings;
    struct named_file excludes;
    struct named_file attributes;
    bool in_repository;
    int depth;
    int files;
};

static const char *expand(const struct gathering *gathering, const char *base, const char *path)
{
    if (text_starts(path, "~/"))
        return path_join(gathering->reader->arena, gathering->reader->view->home, path + 2);
    return path_join(gathering->reader->arena, base, path);
}

/* Matches as git does, except that in a pattern with `**` every star may match a slash. */
static bool pattern_matches(struct arena *arena, const char *pattern, const char *text, int flags)
{
    char *glob = arena_printf(arena, "%s%s", pattern,
                              *pattern && pattern[strlen(pattern) - 1] == '/' ? "**" : "");
    flags |= strstr(glob, "**") ? 0 : FNM_PATHNAME;
    for (char *any; (any = strstr(glob, "/**/"));)
        memmove(any + 2, any + 4, strlen(any + 4) + 1);
    return fnmatch(glob, text, flags) == 0;
}

/* The git directory as $PWD spells it, if that leads to the root by a symlink; else NULL. */
static const char *folder_as_entered(const struct gathering *gathering)
{
    const struct git_layout *layout = gathering->layout;
    const char *entered = getenv("PWD");
    struct stat here;
    struct stat root;
    if (!entered || entered[0] != '/' || !layout->root || layout->pointer ||
        text_equal(entered, layout->root) || stat(entered, &here) < 0 ||
        stat(layout->root, &root) < 0 || here.st_dev != root.st_dev || here.st_ino != root.st_ino)
        return NULL;
    return path_join(gathering->reader->arena, entered,
                     path_relative(layout->folder, layout->root));
}

/* Git tries the real path, and then the one from $PWD. It resolves no symlink in a pattern. */
static bool folder_matches(const struct gathering *gathering, const char *base, const char *pattern,
                           int flags)
{
    struct arena *arena = gathering->reader->arena;
    pattern = text_starts(pattern, "./") ? path_join(arena, base, pattern + 2)
                                         : expand(gathering, "**", pattern);
    if (pattern_matches(arena, pattern, gathering->layout->folder, flags))
        return true;
    const char *entered = folder_as_entered(gathering);
    return entered && pattern_matches(arena, pattern, entered, flags);
}

static const char *after(const char *text, const char *prefix)
{
    return text_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

static bool condition_holds(const struct gathering *gathering, const char *base, const char *test)
{
    struct arena *arena = gathering->reader->arena;
    const char *pattern;
    if (!gathering->layout)
        return false;
    if ((pattern = after(test, "gitdir:")))
        return folder_matches(gathering, base, pattern, 0);
    if ((pattern = after(test, "gitdir/i:")))
        return folder_matches(gathering, base, pattern, FNM_CASEFOLD);
    const char *branch = gathering->branch ? after(gathering->branch, "refs/heads/") : NULL;
    if ((pattern = after(test, "onbranch:")))
        return branch ? pattern_matches(arena, pattern, branch, 0)
                      : gathering->layout->reftables && !gathering->branch;
    if ((pattern = after(test, "hasconfig:remote.*.url:")))
        list_each (setting, &gathering->layout->config)
            if (git_setting_is(setting, "remote.*.url") && setting->value &&
                pattern_matches(arena, pattern, setting->value, 0))
                return true;
    return false;
}

/* How far a file is trusted, given who named it. */
static enum origin origin_of(const struct gathering *gathering, const struct git_path *file,
                             enum origin namer)
{
    const enum sight sight = git_sight(gathering->reader->view, file->path);
    if (sight == SIGHT_DENIED || namer == FROM_ELSEWHERE)
        return FROM_ELSEWHERE;
    if (namer == FROM_CALLER && !file->planted && sight != SIGHT_WRITE)
        return FROM_CALLER;
    const bool own = gathering->layout && path_below(file->path, gathering->layout->common);
    return own || sight >= SIGHT_READ ? FROM_REPOSITORY : FROM_ELSEWHERE;
}

static void gather(struct gathering *gathering, const struct git_config *config, const char *base,
                   enum origin origin);

/* Recurses at most INCLUDE_DEPTH_MAX deep. */
static void gather_file(struct gathering *gathering, const char *path, enum origin namer)
{
    const struct git_reader *reader = gathering->reader;
    if (gathering->depth > INCLUDE_DEPTH_MAX || gathering->files++ > INCLUDED_FILES_MAX ||
        (!gathering->in_repository && access(path, F_OK) < 0))
        return;
    const struct git_path file = git_resolve(reader, "/", path);
    if (gathering->in_repository && !path_below(file.path, gathering->layout->common))
        list_add(reader->arena, &gathering->settings->included, file.path);
    const struct git_bytes text = git_read_optional(reader, "/", file.path);
    struct git_config config = {0};
    git_config_parse(reader->arena, text.data, &config);
    gathering->depth++;
    gather(gathering, &config, path_parent(reader->arena, path),
           origin_of(gathering, &file, namer));
    gathering->depth--;
}

static void gather(struct gathering *gathering, const struct git_config *config, const char *base,
                   enum origin origin)
{
    struct arena *arena = gathering->reader->arena;
    list_each (item, config) {
        struct git_setting setting = *item;
        if (setting.value && (git_setting_is(item, "include.path") ||
                              (git_setting_is(item, "includeif.*.path") &&
                               condition_holds(gathering, base, setting.subsection))))
            gather_file(gathering, expand(gathering, base, setting.value), origin);
        else if (origin == FROM_ELSEWHERE && !git_setting_names_caller(item))
            continue;
        else if (git_setting_needs_key(item) && !strpbrk(item->subsection, ":\n"))
            strings_add_once(arena, &gathering->settings->locked_filters, item->subsection);
        else if (git_setting_names_caller(item) || git_setting_make_harmless(arena, &setting))
            list_add(arena, &gathering->settings->kept, setting);
        else if (git_setting_is(item, "core.hookspath"))
            gathering->settings->hooks_path = setting.value;
        else if (git_setting_is(item, "core.excludesfile"))
            gathering->excludes = (struct named_file){setting.value, origin};
        else if (git_setting_is(item, "core.attributesfile"))
            gathering->attributes = (struct named_file){setting.value, origin};
    }
}

static void gather_repository(struct gathering *gathering)
{
    const struct git_layout *layout = gathering->layout;
    struct git_config own = {0};
    if (git_config_flag(&layout->config, "extensions.worktreeconfig")) {
        const char *text =
            git_read_optional(gathering->reader, layout->folder, "config.worktree").data;
        git_config_parse(gathering->reader->arena, text, &own);
    }
    gathering->in_repository = true;
    gather(gathering, &layout->config, layout->common, FROM_REPOSITORY);
    gather(gathering, &own, layout->folder, FROM_REPOSITORY);
    gathering->in_repository = false;
    gathering->settings->bare =
        !git_layout_linked(layout) &&
        (git_config_flag(&layout->config, "core.bare") || git_config_flag(&own, "core.bare"));
}

static void gather_variables(struct gathering *gathering)
{
    struct arena *arena = gathering->reader->arena;
    struct git_config config = {0};
    const char *count = getenv("GIT_CONFIG_COUNT");
    for (long i = 0; count && i < strtol(count, NULL, 10); i++) {
        const char *key = getenv(arena_printf(arena, "GIT_CONFIG_KEY_%ld", i));
        const char *value = getenv(arena_printf(arena, "GIT_CONFIG_VALUE_%ld", i));
        if (!key || !value)
            break;
        git_config_add(arena, &config, key, value);
    }
    for (size_t i = 0; i < COUNT(identity_variables); i++) {
        const char *value = getenv(identity_variables[i].variable);
        if (value)
            git_config_add(arena, &config, identity_variables[i].key, value);
    }
    gather(gathering, &config, "/", FROM_CALLER);

    struct git_config *kept = &gathering->settings->kept;
    const char *name = git_config_get(kept, "author.name");
    const char *email = getenv("EMAIL") ?: git_config_get(kept, "author.email");
    if (name && !git_config_get(kept, "user.name"))
        git_config_add(arena, kept, "user.name", name);
    if (email && !git_config_get(kept, "user.email"))
        git_config_add(arena, kept, "user.email", email);
}

/* Without its key, git checks a file out encrypted, and can commit it only unchanged. */
static void stand_in_for_filters(struct arena *arena, struct git_settings *settings)
{
    static const char *const stand_in[][2] = {
        {"clean", "git cat-file blob :0:%f 2>/dev/null || { echo 'tallybox: git has no key to "
                  "encrypt this file; commit it on the host' >&2; false; }"},
        {"smudge", "cat"},
        {"required", "true"},
    };
    list_each (name, &settings->locked_filters)
        for (size_t i = 0; i < COUNT(stand_in); i++)
            list_add(arena, &settings->kept,
                     (struct git_setting){"filter", *name, stand_in[i][0], stand_in[i][1]});
}

/* Reads a file that the caller chose. Any other is passed by name, for the boundary to judge. */
static struct git_bytes take_file(struct gathering *gathering, struct named_file named,
                                  const char *key)
{
    const struct git_reader *reader = gathering->reader;
    if (!named.path || !*named.path)
        return (struct git_bytes){0};
    const char *path = expand(gathering, ".", named.path);
    if (named.origin != FROM_CALLER || path[0] != '/') {
        git_config_add(reader->arena, &gathering->settings->kept, key, named.path);
    } else if (access(path, F_OK) == 0) {
        const struct git_path file = git_resolve(reader, "/", path);
        if (origin_of(gathering, &file, FROM_CALLER) != FROM_ELSEWHERE)
            return git_read_optional(reader, "/", file.path);
    }
    return (struct git_bytes){0};
}

/* `system` is the path of the system's settings, or NULL if git will read those by itself. */
static struct gathering gather_all(const struct git_reader *reader, const struct git_layout *layout,
                                   const char *branch, const char *system,
                                   struct git_settings *settings)
{
    struct arena *arena = reader->arena;
    const char *xdg = getenv("XDG_CONFIG_HOME");
    const char *folder = xdg && xdg[0] == '/' ? path_join(arena, xdg, "git")
                                              : path_join(arena, reader->view->home, ".config/git");
    struct gathering gathering = {
        .reader = reader,
        .layout = layout,
        .branch = branch,
        .settings = settings,
        .excludes = {path_join(arena, folder, "ignore"), FROM_CALLER},
        .attributes = {path_join(arena, folder, "attributes"), FROM_CALLER},
    };
    *settings = (struct git_settings){0};

    const char *global = getenv("GIT_CONFIG_GLOBAL");
    if (system && system[0] == '/')
        gather_file(&gathering, system, FROM_CALLER);
    if (global && global[0] == '/')
        gather_file(&gathering, global, FROM_CALLER);
    if (!global) {
        gather_file(&gathering, path_join(arena, folder, "config"), FROM_CALLER);
        gather_file(&gathering, path_join(arena, reader->view->home, ".gitconfig"), FROM_CALLER);
    }
    if (layout)
        gather_repository(&gathering);
    gather_variables(&gathering);
    stand_in_for_filters(arena, settings);
    return gathering;
}

void git_settings_read(const struct git_reader *reader, const struct git_layout *layout,
                       const char *branch, struct git_settings *settings)
{
    struct gathering gathering = gather_all(reader, layout, branch, NULL, settings);
    settings->excludes = take_file(&gathering, gathering.excludes, "core.excludesfile");
    settings->attributes = take_file(&gathering, gathering.attributes, "core.attributesfile");
}

struct git_host_settings git_settings_of_host(const struct git_reader *reader,
                                              const struct git_layout *layout, const char *branch)
{
    struct git_config variables = {0};
    git_config_add(reader->arena, &variables, "no.system", getenv("GIT_CONFIG_NOSYSTEM") ?: "0");
    const char *system = getenv("GIT_CONFIG_SYSTEM") ?: GIT_SYSTEM_FILE;
    struct git_settings settings;
    const struct gathering gathering =
        gather_all(reader, layout, branch, git_config_flag(&variables, "no.system") ? NULL : system,
                   &settings);
    const char *root = layout ? layout->root : "/";
    struct git_host_settings found = {.kept = settings.kept};
    if (gathering.excludes.path && *gathering.excludes.path)
        found.excludes_path = expand(&gathering, root, gathering.excludes.path);
    if (gathering.attributes.path && *gathering.attributes.path)
        found.attributes_path = expand(&gathering, root, gathering.attributes.path);
    return found;
}

struct git_config git_settings_of_caller(const struct git_reader *reader, const char *workspace,
                                         const struct git_layout *layout)
{
    const char *folder = path_join(reader->arena, workspace, ".git");
    const struct git_layout fresh = {.root = workspace, .folder = folder, .common = folder};
    struct git_settings callers;
    struct git_settings here = {0};
    gather_all(reader, &fresh, "HEAD", NULL, &callers);
    if (layout)
        git_settings_read(reader, layout, "HEAD", &here);
    list_each (setting, &here.kept)
        if (git_setting_names_caller(setting))
            list_add(reader->arena, &callers.kept, *setting);
    return git_config_get(&callers.kept, "user.email") ? callers.kept : (struct git_config){0};
}
