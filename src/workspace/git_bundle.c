#include "workspace/git_bundle.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/git_private.h"

#include <stdio.h>
#include <sys/sendfile.h>

/*
 * `run` links to the run's objects, which only the first three commands see. The last two prove
 * that the pack and the host's objects are enough. The host's refs are the staging repository's.
 * Git LFS keeps its files beside the objects; those that are new and fit their names are copied.
 */
const char git_bundle_script[] =
    "set -e\n"
    "export GIT_DIR=. GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null\n"
    "export GIT_NO_REPLACE_OBJECTS=1 GIT_REF_PARANOIA=0 LC_ALL=C\n"
    "for staging; do\n"
    "    cd \"$staging\"\n"
    "    export GIT_ALTERNATE_OBJECT_DIRECTORIES=run\n"
    "    git rev-list --ignore-missing --boundary --parents --stdin --not --all <wanted >commits\n"
    "    git rev-list --ignore-missing --objects --stdin --not --all <wanted >listed\n"
    "    git pack-objects --quiet --delta-base-offset --stdout <listed >pack\n"
    "    unset GIT_ALTERNATE_OBJECT_DIRECTORIES\n"
    "    git index-pack --stdin <pack >/dev/null\n"
    "    git rev-list --objects --quiet --stdin --not --all <needed\n"
    "    read -r host <objects/info/alternates || host=/nonexistent\n"
    "    for file in run/../lfs/objects/*/*/*; do\n"
    "        name=${file#run/../lfs/objects/}\n"
    "        test -f \"$file\" && test ! -e \"$host/../lfs/objects/$name\" || continue\n"
    "        test \"$(sha256sum <\"$file\")\" = \"${name##*/}  -\" || continue\n"
    "        mkdir -p \"lfs/${name%/*}\"\n"
    "        cat \"$file\" >\"lfs/$name\"\n"
    "    done\n"
    "done\n";

/* Git would wait for ever on a FIFO. `depth` counts the levels of folders that it reads below. */
static void remove_traps(const struct git_reader *reader, const char *folder, int depth)
{
    scoped(fd) int fd = git_open(reader, folder, ".", O_RDONLY | O_DIRECTORY);
    const struct strings names = git_list(reader, folder, ".");
    list_each (name, &names) {
        struct stat status;
        if (fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) < 0 || S_ISREG(status.st_mode))
            continue;
        if (!S_ISDIR(status.st_mode))
            unlinkat(fd, *name, 0);
        else if (depth && fchmodat(fd, *name, S_IRWXU, 0) == 0)
            remove_traps(reader, path_join(reader->arena, folder, *name), depth - 1);
    }
}

/* The run may also have sent git to look for objects in folders that have not been cleared. */
static int disarm(struct arena *arena, const struct git_repository *repository, struct error *error)
{
    const struct git_reader reader = {.arena = arena, .error = error};
    remove_traps(&reader, path_join(arena, repository->private_folder, "objects"), 1);
    scoped(git_writer) struct git_writer writer =
        git_writer_open(repository->private_folder, true, error);
    git_write_alternates(&writer, repository);
    return writer.result;
}

/* The refs that must be in the bundle. */
static struct git_refs named_refs(struct arena *arena, const struct git_work *work)
{
    struct git_refs refs = {0};
    if (work->head)
        list_add(arena, &refs, (struct git_ref){.name = "HEAD", .id = work->head});
    if (work->head && !work->branch)
        list_add(arena, &refs, (struct git_ref){.name = SAVED_REFS "HEAD", .id = work->head});
    list_add_all(arena, &refs, &work->refs);
    for (size_t age = 0; age < work->stashes.count; age++) {
        const char *id = work->stashes.items[work->stashes.count - 1 - age].id;
        const char *name = arena_printf(arena, SAVED_REFS "stash/%zu", age);
        list_add(arena, &refs, (struct git_ref){.name = name, .id = id});
    }
    return refs;
}

static void write_staging_repository(struct arena *arena, struct git_writer *writer,
                                     const struct git_repository *repository)
{
    struct buffer text = {0};
    struct git_config config = {0};
    git_format_describe(arena, &config, repository->layout.id_size, true);
    /* These caches could be forged to hide commits. */
    git_config_add(arena, &config, "core.commitgraph", "false");
    git_config_add(arena, &config, "core.multipackindex", "false");
    git_config_add(arena, &config, "pack.usebitmaps", "false");
    git_config_print(&text, &config);
    git_write_buffer(writer, "config", &text);

    git_write_history(writer, repository);
    git_refs_print(&text, &repository->refs);
    git_write_buffer(writer, "packed-refs", &text);
    buffer_append_text(&text, "ref: refs/saved/host\n");
    git_write_buffer(writer, "HEAD", &text);
    const char *head = git_refs_resolve(&repository->refs, "HEAD");
    if (head)
        git_write(writer, SAVED_REFS "host", head, strlen(head));
}

int git_bundle_stage(const struct git_saving *saving, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct git_repository *repository = saving->repository;
    if (disarm(&arena, repository, error) < 0)
        return -1;

    scoped(git_writer) struct git_writer writer = git_writer_open(saving->staging, false, error);
    write_staging_repository(&arena, &writer, repository);
    scoped(buffer) struct buffer ids = {0};
    const struct git_refs refs = named_refs(&arena, &saving->work);
    list_each (ref, &refs)
        buffer_printf(&ids, "%s\n", ref->id);
    git_write(&writer, "needed", ids.data, ids.size);
    list_each (id, &saving->work.unnamed)
        buffer_printf(&ids, "%s\n", *id);
    git_write(&writer, "wanted", ids.data, ids.size);

    const char *objects = path_join(&arena, repository->layout.folder, "objects");
    if (writer.result == 0 && symlinkat(objects, writer.fd, "run") < 0)
        return fail_system(error, "cannot write %s/run", saving->staging);
    return writer.result;
}

enum standing {
    STANDING_NEW = 1,
    STANDING_HELD = 2, /* by a ref or by a later commit */
};

static int compare_ids(const void *key, const void *item)
{
    const char *id = *(const char *const *)item;
    return strncmp(key, id, strlen(id));
}

static void mark(const struct strings *ids, char *standings, const char *id, enum standing standing)
{
    const char **found =
        ids->count ? bsearch(id, ids->items, ids->count, sizeof id, compare_ids) : NULL;
    if (found)
        standings[found - ids->items] = (char)(standings[found - ids->items] | (char)standing);
}

/*
 * `commits` has a line for each new commit, with its parents, and one that starts with `-` for each
 * of the host's that they build on. Returns whether there is anything to save.
 */
static bool print_header(struct arena *arena, const struct git_saving *saving, char *commits,
                         struct buffer *out)
{
    const struct git_work *work = &saving->work;
    const size_t id_size = saving->repository->layout.id_size;
    char *standings = arena_alloc(arena, work->unnamed.count + 1);
    bool any = work->refs.count || work->stashes.count;
    buffer_append_text(out, id_size == GIT_SHA1_SIZE ? "# v2 git bundle\n"
                                                     : "# v3 git bundle\n@object-format=sha256\n");
    for (const char *line; (line = git_next_line(&commits));) {
        if (*line == '-') {
            buffer_printf(out, "%.*s\n", (int)(1 + 2 * id_size), line);
            continue;
        }
        any = true;
        mark(&work->unnamed, standings, line, STANDING_NEW);
        for (const char *parent = line; (parent = strchr(parent, ' '));)
            mark(&work->unnamed, standings, ++parent, STANDING_HELD);
    }

    const struct git_refs refs = named_refs(arena, work);
    list_each (ref, &refs) {
        buffer_printf(out, "%s %s\n", ref->id, ref->name);
        mark(&work->unnamed, standings, ref->id, STANDING_HELD);
    }
    for (size_t i = 0, number = 0; i < work->unnamed.count; i++)
        if (standings[i] == STANDING_NEW)
            buffer_printf(out, "%s " SAVED_REFS "reflog/%zu\n", work->unnamed.items[i], number++);
    buffer_append_text(out, "\n");
    return any;
}

static int write_file(const char *path, const struct buffer *header, int pack_fd)
{
    scoped(fd) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return -1;
    ssize_t sent = fd_write_all(fd, header->data, header->size) < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(fd, pack_fd, NULL, 1 << 30);
    if (sent == 0 && fsync(fd) == 0)
        return 0;
    const int cause = errno;
    unlink(path);
    errno = cause;
    return -1;
}

int git_bundle_write(struct git_saving *saving, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct git_reader reader = {.arena = &arena, .error = error};
    struct git_bytes commits;
    if (git_read(&reader, saving->staging, "commits", &commits) < 0)
        return -1;
    scoped(fd) int pack_fd = open_regular(AT_FDCWD, path_join(&arena, saving->staging, "pack"));
    if (pack_fd < 0)
        return git_fail_open(&reader, saving->staging, "pack");

    scoped(buffer) struct buffer header = {0};
    if (!print_header(&arena, saving, commits.data, &header)) {
        saving->bundle = NULL;
        return 0;
    }
    if (write_file(saving->bundle, &header, pack_fd) < 0)
        return fail_system(error, "cannot write %s", saving->bundle);
    if (rename(path_join(&arena, saving->staging, "lfs"), saving->large_files) == 0)
        return 0;
    if (errno != ENOENT)
        return fail_system(error, "cannot write %s", saving->large_files);
    saving->large_files = NULL;
    return 0;
}
