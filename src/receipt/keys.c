#include "receipt/keys.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <fcntl.h>
#include <gmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    STACK_BYTES_USED = 8192 /* more than reading a key or computing its public half takes */
};

/* A key's two files, as names in their open folder. */
struct key_files {
    struct arena arena;
    const char *path;
    const char *name;
    const char *public_name;
    int folder_fd;
};

/*
 * The worker and each sandbox's first process are forks, which get zeros for the key's own page.
 * These two keep the key's traces out of the stack and the heap that they inherit.
 */
__attribute__((noinline)) static void wipe_stack(void)
{
    char used[STACK_BYTES_USED];
    explicit_bzero(used, sizeof used);
}

static void wipe_and_free(void *bytes, size_t size)
{
    explicit_bzero(bytes, size);
    free(bytes);
}

int signing_key_load(const char *path, struct signing_key *key, struct error *error)
{
    const int result = pem_load(path, KEY_PRIVATE, key->secret, error);
    wipe_stack();
    return result;
}

struct public_key signing_key_public(const struct signing_key *key)
{
    struct public_key public = key->public;
    if (key->has_public)
        return public;
    mp_set_memory_functions(NULL, NULL, wipe_and_free);
    ed25519_sha512_public_key(public.bytes, key->secret);
    wipe_stack();
    return public;
}

void signing_key_prepare(struct signing_key *key)
{
    key->public = signing_key_public(key);
    key->has_public = true;
}

static void key_files_release(struct key_files *files)
{
    fd_release(&files->folder_fd);
    arena_release(&files->arena);
}

/* Holds the folder's lock until the release, so that two makers cannot mix their halves. */
static int key_files_lock(struct key_files *files, const char *path, struct error *error)
{
    const char *folder = path_parent(&files->arena, path);
    files->path = path;
    files->name = path_name(path);
    files->public_name = arena_printf(&files->arena, "%s.pub", files->name);
    if (!*files->name)
        return fail(error, REASON_LAUNCHER_ERROR, "\"%s\" has no file name; add one", path);
    files->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (files->folder_fd < 0 || flock(files->folder_fd, LOCK_EX) < 0)
        return fail_system(error, "cannot make a key in %s", folder);
    return 0;
}

static bool is_taken(const struct key_files *files, const char *name)
{
    struct stat status;
    return fstatat(files->folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static int publish_half(const struct key_files *files, enum key_half half,
                        const uint8_t key[ED25519_KEY_SIZE])
{
    scoped(secret) struct buffer text = {0};
    pem_write(&text, half, key);
    return file_publish(files->folder_fd, half == KEY_PRIVATE ? files->name : files->public_name,
                        text.data, text.size, half == KEY_PRIVATE ? 0600 : 0644, PUBLISH_DURABLE);
}

/* The public half comes first: whoever finds the key, with or without the lock, finds both. */
static int generate(const struct key_files *files, struct signing_key *key, struct error *error)
{
    if (random_bytes(key->secret, sizeof key->secret) < 0)
        return fail_system(error, "cannot get random bytes for a key");
    const struct public_key public = signing_key_public(key);
    if (publish_half(files, KEY_PUBLIC, public.bytes) < 0)
        return fail_system(error, "cannot write %s.pub", files->path);
    if (publish_half(files, KEY_PRIVATE, key->secret) == 0)
        return 0;
    error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot write %s", files->path);
    if (!is_taken(files, files->name))
        unlinkat(files->folder_fd, files->public_name, 0);
    return -1;
}

int signing_key_create(const char *path, struct signing_key *key, struct error *error)
{
    scoped(key_files) struct key_files files = {.folder_fd = -1};
    if (key_files_lock(&files, path, error) < 0)
        return -1;
    const bool has_key = is_taken(&files, files.name);
    if (has_key || is_taken(&files, files.public_name))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "%s%s already exists, and a key is never replaced; choose another path", path,
                    has_key ? "" : ".pub");
    return generate(&files, key, error);
}

/* A public key that outlived its secret still verifies old receipts, so it is kept. */
static int keep_old_public_key(struct key_files *files, struct error *error)
{
    char suffix[9];
    if (!is_taken(files, files->public_name))
        return 0;
    if (random_hex(suffix, 4) < 0 ||
        renameat(files->folder_fd, files->public_name, files->folder_fd,
                 arena_printf(&files->arena, "%s.old-%s", files->public_name, suffix)) < 0)
        return fail_system(error, "cannot move the old %s.pub aside", files->path);
    return 0;
}

int signing_key_load_or_create(const char *path, struct signing_key *key, struct error *error)
{
    struct error first;
    if (signing_key_load(path, key, &first) == 0)
        return 0;
    if (errno != ENOENT) {
        *error = first;
        return -1;
    }
    scoped(key_files) struct key_files files = {.folder_fd = -1};
    const char *folder = path_parent(&files.arena, path);
    if (folder_create(folder, 0700) < 0)
        return fail(error, REASON_LAUNCHER_ERROR,
                    "cannot create %s for the signing key: %s; set XDG_CONFIG_HOME or give --key",
                    folder, strerror(errno));
    if (key_files_lock(&files, path, error) < 0)
        return -1;
    if (is_taken(&files, files.name))
        return signing_key_load(path, key, error);
    if (keep_old_public_key(&files, error) < 0)
        return -1;
    return generate(&files, key, error);
}

void signing_key_release(struct signing_key *key)
{
    explicit_bzero(key->secret, sizeof key->secret);
}
