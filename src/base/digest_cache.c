#include "base/digest_cache.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <string.h>

enum {
    CACHED_FROM_BYTES = 16 * 1024, /* smaller files hash about as fast as an entry is read */
    /* The user's own programs change often, and each version would leave an entry. */
    OWN_CACHED_FROM_BYTES = 256 * 1024,
};

bool hasher_add_fingerprint(struct hasher *hasher, const struct stat *status)
{
    const int64_t fields[] = {
        (int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
        status->st_mtim.tv_sec,  status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
        status->st_ctim.tv_nsec,
    };
    hasher_add(hasher, fields, sizeof fields);

    /* A second write within one tick of the file system's clock leaves the same change time. */
    const double tick = status->st_ctim.tv_nsec ? 0.02 : 2;
    const struct timespec now = clock_calendar();
    return (double)(now.tv_sec - status->st_ctim.tv_sec) +
               (double)(now.tv_nsec - status->st_ctim.tv_nsec) / 1e9 >
           tick;
}

bool digest_cache_find(const struct digest_cache *cache, const struct digest *key,
                       struct digest *digest)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer entry = {0};
    if (file_read(path_join(&arena, cache->folder, key->hex), DIGEST_HEX_LENGTH, &entry) < 0 ||
        !digest_text_valid(buffer_text(&entry)))
        return false;
    memcpy(digest->hex, entry.data, sizeof digest->hex);
    return true;
}

/* An entry that cannot be stored only costs time at the next launch. */
void digest_cache_store(const struct digest_cache *cache, const struct digest *key,
                        const struct digest *digest)
{
    if (cache->read_only || folder_create(cache->folder, S_IRWXU) < 0)
        return;
    scoped(fd) int dir_fd = open(cache->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd >= 0)
        file_publish(dir_fd, key->hex, digest->hex, DIGEST_HEX_LENGTH, 0600, PUBLISH_REPLACE);
}

int digest_fd_cached(const struct digest_cache *cache, int fd, const struct stat *status,
                     struct digest *digest)
{
    struct hasher hasher;
    hasher_start(&hasher);
    const off_t least = status->st_uid == geteuid() ? OWN_CACHED_FROM_BYTES : CACHED_FROM_BYTES;
    const bool cacheable = status->st_size >= least && hasher_add_fingerprint(&hasher, status);
    const struct digest key = hasher_finish(&hasher);
    if (cacheable && digest_cache_find(cache, &key, digest))
        return 0;

    struct stat after;
    if (digest_fd(fd, digest) < 0 || fstat(fd, &after) < 0)
        return -1;
    if (!stat_unchanged(status, &after)) {
        errno = ESTALE;
        return -1;
    }
    if (cacheable)
        digest_cache_store(cache, &key, digest);
    return 0;
}
