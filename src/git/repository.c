#include "git/repository.h"

#include "base/path.h"
#include "base/text.h"
#include "git/index.h"

enum {
    OBJECT_FOLDERS_MAX = 32
};

/* These are copied, so that a run can finish a merge, rebase or bisection that is under way. */
static const char *const worktree_files[] = {
    "BISECT_LOG",       "BISECT_NAMES", "BISECT_START", "BISECT_TERMS",
    "CHERRY_PICK_HEAD", "MERGE_HEAD",   "MERGE_MODE",   "MERGE_MSG",
    "REBASE_HEAD",      "REVERT_HEAD",  "SQUASH_MSG",   "info/sparse-checkout",
};
static const char *const worktree_folders[] = {"rebase-apply", "rebase-merge", "sequencer"};
static const char *const common_files[] = {"info/attributes", "info/grafts"};

/* The repository extensions that tallybox can read, each with its known values or NULL for any. */
static const struct {
    const char *name;
    const char *values[2];
} known_extensions[] = {
    {"noop", {NULL}},
    {"objectformat", {"sha1", "sha256"}},
    {"partialclone", {NULL}},
    {"preciousobjects", {NULL}},
    {"refstorage", {"files", "reftable"}},
    {"relativeworktrees", {NULL}},
    {"worktreeconfig", {NULL}},
};

static bool extension_known(const struct git_setting *setting)
{
    for (size_t i = 0; i < COUNT(known_extensions); i++) {
        const char *const *values = known_extensions[i].values;
        if (text_equal(setting->name, known_extensions[i].name))
            return !values[0] || text_equal(setting->value, values[0]) ||
                   text_equal(setting->value, values[1]);
    }
    return false;
}

static int check_extensions(const struct git_reader *reader, const struct git_layout *layout)
{
    if (!git_config_flag(&layout->config, "core.repositoryformatversion"))
        return 0;
    list_each (setting, &layout->config)
        if (git_setting_is(setting, "extensions.*") && !extension_known(setting))
            return fail(reader->error, REASON_ENFORCEMENT_UNAVAILABLE,
                        "%s uses extensions.%s, which tallybox cannot read", layout->common,
                        setting->name);
    return 0;
}

const char *git_branch(const struct git_refs *refs)
{
    const struct git_ref *head = git_refs_find(refs, "HEAD");
    return head ? head->target : NULL;
}

void git_format_describe(struct arena *arena, struct git_config *config, size_t id_size, bool bare)
{
    git_config_add(arena, config, "core.repositoryformatversion",
                   id_size == GIT_SHA1_SIZE ? "0" : "1");
    git_config_add(arena, config, "core.bare", bare ? "true" : "false");
    if (id_size == GIT_SHA256_SIZE)
        git_config_add(arena, config, "extensions.objectformat", "sha256");
}

static struct git_log read_stashes(const struct git_reader *reader, const char *folder,
                                   const struct git_refs *refs, size_t id_size)
{
    struct git_log stashes = {0};
    const char *latest = git_refs_resolve(refs, "refs/stash");
    if (!latest)
        return stashes;
    const char *log = git_read_optional(reader, folder, "logs/refs/stash").data;
    git_log_parse(reader->arena, log, id_size, &stashes);
    if (!stashes.count || !text_equal(stashes.items[stashes.count - 1].id, latest))
        list_add(reader->arena, &stashes, (struct git_log_entry){latest, "stash", 0});
    return stashes;
}

static void copy_file(const struct git_reader *reader, struct git_repository *repository,
                      const char *folder, const char *name)
{
    const struct git_copy copy = {name, git_read_optional(reader, folder, name)};
    if (copy.bytes.data)
        list_add(reader->arena, &repository->copies, copy);
}

static void copy_files(const struct git_reader *reader, struct git_repository *repository)
{
    const struct git_layout *layout = &repository->layout;
    for (size_t i = 0; i < COUNT(common_files); i++)
        copy_file(reader, repository, layout->common, common_files[i]);
    for (size_t i = 0; i < COUNT(worktree_files); i++)
        copy_file(reader, repository, layout->folder, worktree_files[i]);
    for (size_t i = 0; i < COUNT(worktree_folders); i++) {
        const struct strings names = git_list(reader, layout->folder, worktree_folders[i]);
        list_each (name, &names)
            copy_file(reader, repository, layout->folder,
                      path_join(reader->arena, worktree_folders[i], *name));
    }
}

static void find_object_folders(const struct git_reader *reader, struct git_repository *repository)
{
    struct strings *folders = &repository->object_folders;
    list_add(reader->arena, folders,
             git_resolve(reader, repository->layout.common, "objects").path);
    for (size_t i = 0; i < folders->count && i < OBJECT_FOLDERS_MAX; i++) {
        char *text = git_read_optional(reader, folders->items[i], "info/alternates").data;
        for (const char *line;
             folders->count < OBJECT_FOLDERS_MAX && (line = git_next_line(&text));) {
            if (!*line || *line == '#')
                continue;
            const struct git_path lender = git_resolve(reader, folders->items[i], line);
            if (lender.exists && S_ISDIR(lender.status.st_mode))
                strings_add_once(reader->arena, folders, lender.path);
        }
    }
}

int git_repository_read(const struct git_reader *reader, const struct git_layout *layout,
                        bool index_only_copied, struct git_repository *repository)
{
    *repository = (struct git_repository){.layout = *layout};
    if (check_extensions(reader, layout) < 0 ||
        (!layout->reftables && git_refs_read(reader, layout, &repository->refs) < 0) ||
        git_read(reader, layout->common, "shallow", &repository->shallow) < 0 ||
        git_index_read(reader, layout->folder, layout->id_size, index_only_copied,
                       &repository->index, &repository->submodules) < 0)
        return -1;
    git_settings_read(reader, layout, git_branch(&repository->refs), &repository->settings);
    repository->stashes = read_stashes(reader, layout->common, &repository->refs, layout->id_size);
    repository->excludes = git_read_optional(reader, layout->common, "info/exclude");
    copy_files(reader, repository);
    find_object_folders(reader, repository);
    return 0;
}
