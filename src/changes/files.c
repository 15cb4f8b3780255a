#include "changes/files.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#define ACL_NAME "system.posix_acl_access"

const char *staged_path(struct arena *arena, const char *folder, const char *name)
{
    return text_equal(folder, ".") ? arena_text(arena, name) : path_join(arena, folder, name);
}

bool staged_name_is_git(const char *name)
{
    return strcasecmp(name, ".git") == 0;
}

size_t staged_git_length(const char *path)
{
    for (const char *name = path; *name; name += *name == '/') {
        const size_t length = strcspn(name, "/");
        if (length == strlen(".git") && strncasecmp(name, ".git", length) == 0)
            return (size_t)(name - path) + length;
        name += length;
    }
    return 0;
}

static int compare_to_file(const void *path, const void *file)
{
    return strcmp(path, ((const struct staged_file *)file)->path);
}

bool staged_is_listed(const struct strings *sorted, const char *path, bool is_folder)
{
    scoped(arena) struct arena arena = {0};
    const char *start = is_folder ? arena_printf(&arena, "%s/", path) : path;
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(sorted->items[middle], start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const char *found = low < sorted->count ? sorted->items[low] : "";
    return is_folder ? text_starts(found, start) : text_equal(found, path);
}

bool staged_covers(const struct strings *sorted, const char *path)
{
    return paths_contain(sorted, ".") || paths_find_around(sorted, path);
}

const struct staged_file *staged_find(const struct staged_files *files, const char *path)
{
    return list_find(files, path, compare_to_file);
}

static int compare_files(const void *left, const void *right)
{
    return compare_to_file(((const struct staged_file *)left)->path, right);
}

void staged_sort(struct staged_files *files)
{
    list_sort(files, compare_files);
}

int staged_compare_sources(const void *left, const void *right)
{
    return path_compare(((const struct staged_move *)left)->from,
                        ((const struct staged_move *)right)->from);
}

int staged_compare_targets(const void *left, const void *right)
{
    return path_compare(((const struct staged_move *)left)->to,
                        ((const struct staged_move *)right)->to);
}

struct staged_files staged_reversed(struct arena *arena, const struct staged_files *files)
{
    struct staged_files reversed = {0};
    list_each (file, files)
        list_add(arena, &reversed,
                 (struct staged_file){file->path, file->after, file->before,
                                      .outside_patch = file->outside_patch});
    return reversed;
}

int staged_open_parent(int root_fd, const char *path, bool create)
{
    scoped(arena) struct arena arena = {0};
    const char *parent = path_parent(&arena, path);
    const int fd = open_beneath(root_fd, parent, O_PATH | O_DIRECTORY, 0);
    if (fd >= 0 || !create || errno != ENOENT || text_equal(parent, "."))
        return fd;
    scoped(fd) int above = staged_open_parent(root_fd, parent, true);
    if (above < 0 || (mkdirat(above, path_name(parent), ACCESSPERMS) < 0 && errno != EEXIST))
        return -1;
    return open_beneath(above, path_name(parent), O_PATH | O_DIRECTORY, 0);
}

int staged_status(int root_fd, const char *path, struct stat *status)
{
    scoped(fd) int fd = open_beneath(root_fd, path, O_PATH | O_NOFOLLOW, 0);
    *status = (struct stat){0};
    if (fd < 0)
        return errno_means_gone(errno) ? 0 : -1;
    return fstat(fd, status);
}

const char *staged_nearest_folder(struct arena *arena, int root_fd, const char *path)
{
    char *folder = arena_text(arena, path);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        struct stat status;
        *slash = '\0';
        if (staged_status(root_fd, folder, &status) == 0 && S_ISDIR(status.st_mode))
            return folder;
    }
    return ".";
}

const char *staged_first_step(struct arena *arena, int root_fd, const char *path)
{
    const char *folder = staged_nearest_folder(arena, root_fd, path);
    const size_t start = text_equal(folder, ".") ? 0 : strlen(folder) + 1;
    return arena_bytes(arena, path, start + strcspn(path + start, "/"));
}

int staged_list(struct arena *arena, int root_fd, const char *folder, struct strings *names)
{
    return directory_read(arena, open_beneath(root_fd, folder, O_RDONLY | O_DIRECTORY, 0), names);
}

enum file_mode staged_mode(mode_t mode)
{
    if (S_ISREG(mode))
        return mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
    return S_ISLNK(mode) ? FILE_LINK : FILE_ABSENT;
}

static int read_contents(int root_fd, const char *path, enum file_mode mode, struct buffer *bytes)
{
    if (mode != FILE_LINK)
        return file_read_regular(root_fd, path, STAGED_BYTES_MAX, bytes);
    scoped(fd) int parent_fd = staged_open_parent(root_fd, path, false);
    if (parent_fd < 0)
        return -1;
    const ssize_t size =
        readlinkat(parent_fd, path_name(path), buffer_reserve(bytes, PATH_MAX), PATH_MAX);
    if (size < 0)
        return -1;
    buffer_commit(bytes, (size_t)size);
    return 0;
}

int staged_read(int root_fd, const char *path, struct buffer *bytes, struct file_version *version)
{
    struct stat status;
    if (staged_status(root_fd, path, &status) < 0)
        return -1;
    *version = (struct file_version){.mode = staged_mode(status.st_mode)};
    if (version->mode == FILE_ABSENT)
        return 0;
    errno = EFBIG;
    if (status.st_size > STAGED_BYTES_MAX || read_contents(root_fd, path, version->mode, bytes) < 0)
        return -1;
    version->digest = digest_bytes(buffer_text(bytes), bytes->size);
    return 0;
}

int staged_version(int root_fd, const char *path, struct file_version *version)
{
    scoped(buffer) struct buffer target = {0};
    struct stat status;
    if (staged_status(root_fd, path, &status) < 0)
        return -1;
    if (!S_ISREG(status.st_mode))
        return staged_read(root_fd, path, &target, version);
    scoped(fd) int fd = open_regular(root_fd, path);
    version->mode = staged_mode(status.st_mode);
    if (fd < 0)
        return -1;
    return digest_fd(fd, &version->digest);
}

bool staged_matches(int root_fd, const char *path, const struct file_version *version)
{
    struct file_version found;
    struct stat status;
    if (!S_ISREG(version->mode))
        return staged_version(root_fd, path, &found) == 0 && file_version_equal(&found, version);
    scoped(fd) int fd = open_beneath(root_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    return fd >= 0 && fstat(fd, &status) == 0 && staged_mode(status.st_mode) == version->mode &&
           digest_fd(fd, &found.digest) == 0 && text_equal(found.digest.hex, version->digest.hex);
}

int staged_write(int root_fd, const char *path, enum file_mode mode, const struct buffer *bytes)
{
    scoped(fd) int parent_fd = staged_open_parent(root_fd, path, true);
    if (parent_fd < 0)
        return -1;
    if (mode == FILE_LINK)
        return symlinkat(buffer_text(bytes), parent_fd, path_name(path));
    return file_create(parent_fd, path_name(path), bytes->data, bytes->size,
                       mode == FILE_EXECUTABLE ? ACCESSPERMS : DEFFILEMODE);
}

int staged_copy(int from_fd, int to_fd, const char *path, const struct file_version *version)
{
    scoped(buffer) struct buffer bytes = {0};
    struct file_version found;
    if (staged_read(from_fd, path, &bytes, &found) < 0)
        return -1;
    errno = ESTALE;
    if (!file_version_equal(&found, version))
        return -1;
    return staged_write(to_fd, path, found.mode, &bytes);
}

/* Overlayfs obeys `user.overlay.*`, so those attributes are never copied from a user's file. */
int attributes_copy(int from_fd, int to_fd)
{
    char names[XATTR_LIST_MAX];
    char value[XATTR_SIZE_MAX];
    ssize_t size = flistxattr(to_fd, NULL, 0) > 0 ? flistxattr(to_fd, names, sizeof names) : 0;
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        if (fremovexattr(to_fd, name) < 0 && text_equal(name, ACL_NAME))
            return -1;
    size = flistxattr(from_fd, NULL, 0) > 0 ? flistxattr(from_fd, names, sizeof names) : 0;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (text_starts(name, "user.overlay.") || text_equal(name, "security.capability"))
            continue;
        const ssize_t length = fgetxattr(from_fd, name, value, sizeof value);
        if ((length < 0 || fsetxattr(to_fd, name, value, (size_t)length, 0) < 0) &&
            text_equal(name, ACL_NAME) && errno != EOPNOTSUPP && errno != EINVAL)
            return -1;
    }
    return 0;
}

static int clone_regular(int from, const struct stat *status, int to_fd, const char *path,
                         int flags)
{
    scoped(fd) int to = open_beneath(to_fd, path, O_WRONLY | O_CREAT | flags, S_IRUSR | S_IWUSR);
    if (to < 0 ||
        (status->st_size && ioctl(to, FICLONE, from) < 0 &&
         fd_copy_sparse(from, to, status->st_size) < 0) ||
        attributes_copy(from, to) < 0 || fchmod(to, status->st_mode & ACCESSPERMS) < 0)
        return -1;
    return futimens(to, (struct timespec[]){status->st_atim, status->st_mtim});
}

int staged_clone(int from_fd, const char *from, int to_fd, const char *to, int flags)
{
    struct stat status;
    scoped(buffer) struct buffer target = {0};
    scoped(fd) int source = open_beneath(from_fd, from, O_PATH | O_NOFOLLOW, 0);
    if (source < 0 || fstat(source, &status) < 0)
        return -1;
    if (S_ISREG(status.st_mode)) {
        scoped(fd) int readable = open_regular(from_fd, from);
        if (readable < 0)
            return -1;
        return clone_regular(readable, &status, to_fd, to, flags);
    }
    scoped(fd) int parent_fd = staged_open_parent(to_fd, to, false);
    if (parent_fd < 0)
        return -1;
    if (S_ISLNK(status.st_mode)) {
        if (read_contents(from_fd, from, FILE_LINK, &target) < 0 ||
            symlinkat(buffer_text(&target), parent_fd, path_name(to)) < 0)
            return -1;
    } else if (mknodat(parent_fd, path_name(to),
                       (S_ISSOCK(status.st_mode) ? S_IFSOCK : S_IFIFO) |
                           (status.st_mode & ACCESSPERMS),
                       0) < 0) {
        return -1;
    }
    return utimensat(parent_fd, path_name(to), (struct timespec[]){status.st_atim, status.st_mtim},
                     AT_SYMLINK_NOFOLLOW);
}

int json_file_publish(int dir_fd, const char *name, const cJSON *json)
{
    scoped(buffer) struct buffer text = {0};
    json_print(&text, json, JSON_COMPACT);
    buffer_append_text(&text, "\n");
    return file_publish(dir_fd, name, text.data, text.size, 0600,
                        PUBLISH_REPLACE | PUBLISH_DURABLE);
}

cJSON *json_file_read(int dir_fd, const char *path)
{
    scoped(buffer) struct buffer text = {0};
    struct error ignored;
    if (file_read_regular(dir_fd, path, SIZE_MAX - 1, &text) < 0)
        return NULL;
    cJSON *json = json_parse(buffer_text(&text), text.size, JSON_STRICT, &ignored);
    errno = EBADMSG;
    return json;
}

static uint64_t microseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_nsec / 1000;
}

/* On a file system that keeps whole seconds, a write counts as at the end of its second. */
bool staged_changed_since(const struct stat *status, uint64_t since_us)
{
    return microseconds(status->st_ctim) + (status->st_ctim.tv_nsec ? 0 : 999999) >= since_us;
}
