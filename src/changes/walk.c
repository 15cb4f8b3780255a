#include "changes/walk.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/contents.h"
#include "changes/modes.h"

#include <limits.h>
#include <pthread.h>

enum {
    SEGMENT_BYTES = PATH_MAX - 2 * (NAME_MAX + 1),
    SEGMENT_LEVELS = 16,
    LISTING_BYTES = 32 * 1024,
    ENTRIES_WORTH_A_THREAD = 1024,
};

/* The skipped paths that lie below a folder. */
struct span {
    const char *const *paths;
    size_t count;
};

struct walk_folder {
    const struct walk_folder *parent; /* NULL for the list of roots */
    /* The ancestor that it is opened from, since a whole path is slow or too long; or NULL. */
    const struct walk_folder *anchor;
    struct walk_folder *next; /* in the queue, and then among the widened */
    const char *name;
    size_t length; /* of the absolute path */
    size_t depth;
    struct span skipped;
    void *notes;
    mode_t mode;
};

struct identity {
    dev_t device;
    ino_t inode;
};

struct worker {
    struct walk *walk;
    const struct walk_folder *anchor;
    int anchor_fd;
    struct buffer way;         /* a `struct identity` for each anchor down to that one */
    struct walk_folder *queue; /* its own, so that it stays in one part of the tree */
    struct buffer names;
    struct buffer entries;
};

struct walk {
    struct walk_request request;
    struct arena arena;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct worker *visitor;      /* the holder of the lock */
    struct walk_folder *widened; /* children before their parents */
    size_t busy;
    size_t entries_seen;
    struct error error;
    struct worker workers[2];
};

static size_t walk_path_length(const struct walk_folder *folder, const char *name)
{
    if (!name)
        return folder->length;
    if (!folder->parent)
        return text_equal(name, "/") ? 0 : strlen(name);
    return folder->length + 1 + strlen(name);
}

/* Writes the path of `name` below `base`, or from the root if that is NULL. */
static void write_path(char *out, const struct walk_folder *base, const struct walk_folder *folder,
                       const char *name)
{
    char *end = out + walk_path_length(folder, name) - (base ? base->length + 1 : 0);
    if (end == out)
        *end++ = '/';
    *end = '\0';
    for (; end > out; name = folder->name, folder = folder->parent) {
        if (!name)
            continue;
        const size_t length = strlen(name);
        end -= length;
        memcpy(end, name, length); // NOLINT(bugprone-not-null-terminated-result)
        if (end > out)
            *--end = '/';
    }
}

static char *walk_path(struct arena *arena, const struct walk_folder *folder, const char *name)
{
    char *path = arena_alloc(arena, walk_path_length(folder, name) + 2);
    write_path(path, NULL, folder, name);
    return path;
}

static int open_from(int base_fd, const struct walk_folder *folder, const char *name, int flags)
{
    char path[PATH_MAX + NAME_MAX + 2];
    if (walk_path_length(folder, name) - (folder->anchor ? folder->anchor->length : 0) >=
        sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    write_path(path, folder->anchor, folder, name);
    return open_no_links(base_fd, path, flags, 0);
}

static struct identity identity_of(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return (struct identity){status.st_dev, status.st_ino};
}

static void move_anchor(struct worker *worker, const struct walk_folder *anchor, int fd)
{
    fd_release(&worker->anchor_fd);
    worker->anchor = anchor;
    worker->anchor_fd = anchor ? fd : AT_FDCWD;
}

/* By `..`, if that leads to the folder that the worker came down through; else back to the root. */
static void step_up(struct worker *worker)
{
    static const char up[] = "../../../../../../../../../../../../../../../../";
    _Static_assert(sizeof up == 3 * SEGMENT_LEVELS + 1, "one step for each level");
    const struct walk_folder *above = worker->anchor->anchor;
    worker->way.size -= sizeof(struct identity);
    if (above) {
        const char *path = up + 3 * (SEGMENT_LEVELS - (worker->anchor->depth - above->depth));
        scoped(fd) int fd = openat(worker->anchor_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        const struct identity found = identity_of(fd);
        if (memcmp(&found, worker->way.data + worker->way.size - sizeof found, sizeof found) == 0) {
            move_anchor(worker, above, fd_take(&fd));
            return;
        }
    }
    worker->way.size = 0;
    move_anchor(worker, NULL, -1);
}

/* Moves the worker's one kept descriptor to `wanted`, by way of the anchor above them both. */
static int reach_anchor(struct worker *worker, const struct walk_folder *wanted)
{
    scoped(arena) struct arena arena = {0};
    struct LIST(const struct walk_folder *) below = {0};
    while (worker->anchor != wanted) {
        if (wanted && (!worker->anchor || wanted->depth > worker->anchor->depth)) {
            list_add(&arena, &below, wanted);
            wanted = wanted->anchor;
        } else {
            step_up(worker);
        }
    }
    while (below.count) {
        const struct walk_folder *step = below.items[--below.count];
        const int fd = open_from(worker->anchor_fd, step, NULL, O_PATH);
        if (fd < 0)
            return -1;
        const struct identity found = identity_of(fd);
        buffer_append(&worker->way, &found, sizeof found);
        move_anchor(worker, step, fd);
    }
    return 0;
}

static int open_in(struct worker *worker, const struct walk_folder *folder, const char *name,
                   int flags)
{
    if (reach_anchor(worker, folder->anchor) < 0)
        return -1;
    return open_from(worker->anchor_fd, folder, name, flags);
}

int walk_open(struct walk *walk, const struct walk_folder *folder, const char *name, int flags)
{
    return open_in(&walk->workers[0], folder, name, flags);
}

/* Orders a skipped path's component at `offset` against `name`. */
static int compare_component(const char *path, size_t offset, const char *name)
{
    const size_t length = strlen(name);
    const int order = strncmp(path + offset, name, length);
    if (order == 0)
        return path[offset + length] != '\0' && path[offset + length] != '/';
    return path_compare(path + offset, name);
}

/* The skipped paths that are `name` or lie below it. */
static struct span span_of(const struct walk_folder *folder, const char *name)
{
    const struct span *all = &folder->skipped;
    const size_t offset = folder->parent ? folder->length + 1 : 0;
    if (text_equal(name, "/"))
        return *all;
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_component(all->paths[middle], offset, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < all->count && compare_component(all->paths[end], offset, name) == 0)
        end++;
    return end > low ? (struct span){all->paths + low, end - low} : (struct span){0};
}

static bool is_skipped(const struct walk_folder *folder, const char *name)
{
    if (text_equal(name, ".") || text_equal(name, ".."))
        return true;
    if (!folder->skipped.count)
        return false;
    const struct span span = span_of(folder, name);
    return span.count && span.paths[0][walk_path_length(folder, name)] == '\0';
}

void walk_descend(struct walk *walk, struct walk_folder *folder, const char *name, mode_t mode,
                  void *notes)
{
    struct walk_folder *child = arena_new(&walk->arena, struct walk_folder);
    *child = (struct walk_folder){
        .parent = folder,
        .anchor = folder->anchor,
        .next = walk->visitor->queue,
        .name = arena_text(&walk->arena, name),
        .length = walk_path_length(folder, name),
        .depth = folder->depth + 1,
        .skipped = span_of(folder, name),
        .notes = notes,
        .mode = mode,
    };
    if (folder->parent &&
        (child->length - (child->anchor ? child->anchor->length : 0) > SEGMENT_BYTES ||
         child->depth - (child->anchor ? child->anchor->depth : 0) > SEGMENT_LEVELS))
        child->anchor = folder;
    while (child->skipped.count && strlen(child->skipped.paths[0]) <= child->length + 1)
        child->skipped = (struct span){child->skipped.paths + 1, child->skipped.count - 1};
    walk->visitor->queue = child;
}

/* The host may be at work in the same tree. */
static bool means_gone(int cause)
{
    return cause == ENOENT || cause == ENOTDIR || cause == ELOOP;
}

struct batch {
    int dir_fd; /* AT_FDCWD for the roots */
    struct walk_entry *entries;
    size_t count;
    int cause;
};

static void *stat_batch(void *argument)
{
    struct batch *batch = argument;
    const bool of_roots = batch->dir_fd == AT_FDCWD;
    const bool unseen = !of_roots && contents_change_unseen(batch->dir_fd);
    for (size_t i = 0; i < batch->count && !batch->cause; i++) {
        struct walk_entry *entry = &batch->entries[i];
        entry->stamp.mode = 0;
        if ((of_roots ? stamp_read : stamp_read_unmarked)(batch->dir_fd, entry->name,
                                                          &entry->stamp) < 0)
            batch->cause = means_gone(errno) ? 0 : errno;
        else if (unseen && S_ISREG(entry->stamp.mode))
            entry->stamp.mark = contents_mark(batch->dir_fd, entry->name);
    }
    return NULL;
}

/* Fills in named entries, half of a large folder on another thread, and drops those now gone. */
static int stat_listing(int dir_fd, struct walk_listing *listing)
{
    const size_t half = listing->count / 2;
    struct batch own = {dir_fd, listing->entries, listing->count, 0};
    struct batch other = {dir_fd, listing->entries + own.count - half, half, 0};
    pthread_t thread;
    const bool shared =
        half >= ENTRIES_WORTH_A_THREAD && pthread_create(&thread, NULL, stat_batch, &other) == 0;
    own.count -= shared ? half : 0;
    stat_batch(&own);
    if (shared)
        pthread_join(thread, NULL);

    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->entries[i].stamp.mode)
            listing->entries[kept++] = listing->entries[i];
    listing->count = kept;
    errno = own.cause ? own.cause : other.cause;
    return errno ? -1 : 0;
}

static void add_name(struct worker *worker, const char *name, unsigned char type)
{
    buffer_append(&worker->names, &type, 1);
    buffer_append(&worker->names, name, strlen(name) + 1);
}

static int read_names(struct worker *worker, const struct walk_folder *folder, int fd)
{
    _Alignas(struct dirent64) char bytes[LISTING_BYTES];
    ssize_t size;
    while ((size = getdents64(fd, bytes, sizeof bytes)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *found = (const struct dirent64 *)(bytes + at);
            if (!is_skipped(folder, found->d_name))
                add_name(worker, found->d_name, found->d_type);
            at += found->d_reclen;
        }
    }
    return size < 0 ? -1 : 0;
}

static void widen(struct worker *worker, struct walk_folder *folder)
{
    scoped(fd) int fd = open_in(worker, folder, NULL, O_PATH | O_DIRECTORY);
    if (fd < 0 || !mode_widen(fd, S_IRUSR | S_IXUSR, &folder->mode))
        return;
    pthread_mutex_lock(&worker->walk->lock);
    folder->next = worker->walk->widened;
    worker->walk->widened = folder;
    pthread_mutex_unlock(&worker->walk->lock);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct walk_entry *)left)->name,
                  ((const struct walk_entry *)right)->name);
}

static int list_entries(struct worker *worker, struct walk_folder *folder,
                        struct walk_listing *listing)
{
    scoped(fd) int fd = AT_FDCWD;
    worker->names.size = worker->entries.size = 0;
    if (folder->parent) {
        if (worker->walk->request.widens &&
            (folder->mode & (S_IRUSR | S_IXUSR)) != (S_IRUSR | S_IXUSR))
            widen(worker, folder);
        fd = open_in(worker, folder, NULL, O_RDONLY | O_DIRECTORY);
        if (fd < 0 || read_names(worker, folder, fd) < 0)
            return -1;
    } else {
        list_each (root, worker->walk->request.roots)
            add_name(worker, *root, DT_UNKNOWN);
    }
    bool needs_stamps = !worker->walk->request.types_only;
    for (size_t at = 0; at < worker->names.size; listing->count++) {
        const unsigned char type = (unsigned char)worker->names.data[at++];
        const struct walk_entry entry = {worker->names.data + at, {.mode = (mode_t)DTTOIF(type)}};
        needs_stamps = needs_stamps || type == DT_UNKNOWN;
        buffer_append(&worker->entries, &entry, sizeof entry);
        at += strlen(entry.name) + 1;
    }
    listing->entries = (struct walk_entry *)worker->entries.data;
    if (!listing->count)
        return 0;
    qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    return needs_stamps ? stat_listing(fd, listing) : 0;
}

static bool has_queued(const struct walk *walk)
{
    return walk->workers[0].queue || walk->workers[1].queue;
}

/* Called and left with the lock held. */
static void visit_next(struct worker *worker)
{
    struct walk *walk = worker->walk;
    struct worker *owner = worker->queue ? worker : &walk->workers[worker == walk->workers];
    struct walk_folder *folder = owner->queue;
    owner->queue = folder->next;
    walk->busy++;
    pthread_mutex_unlock(&walk->lock);

    struct walk_listing listing = {0};
    const int cause = list_entries(worker, folder, &listing) < 0 ? errno : 0;
    if (cause)
        listing = (struct walk_listing){.unreadable = cause == EACCES && folder->parent};

    pthread_mutex_lock(&walk->lock);
    if (cause && !listing.unreadable && !means_gone(cause)) {
        errno = cause;
        error_set_errno(&walk->error, REASON_LAUNCHER_ERROR, "cannot list %s",
                        folder->parent ? walk_path(&walk->arena, folder, NULL) : "the grants");
    } else {
        walk->visitor = worker;
        walk->request.visit(walk->request.owner, walk, folder, folder->notes, &listing);
    }
    walk->entries_seen += listing.count;
    walk->busy--;
    pthread_cond_signal(&walk->wake);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct walk *walk = worker->walk;
    pthread_mutex_lock(&walk->lock);
    while (has_queued(walk) || walk->busy) {
        if (has_queued(walk))
            visit_next(worker);
        else
            pthread_cond_wait(&walk->wake, &walk->lock);
    }
    pthread_mutex_unlock(&walk->lock);
    return NULL;
}

struct walk *walk_run(const struct walk_request *request, struct error *error)
{
    struct walk *walk = must_realloc(NULL, sizeof *walk);
    *walk = (struct walk){
        .request = *request,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .workers = {{.walk = walk, .anchor_fd = AT_FDCWD}, {.walk = walk, .anchor_fd = AT_FDCWD}},
    };
    struct walk_folder roots = {.skipped = {request->skipped->items, request->skipped->count},
                                .notes = request->notes,
                                .mode = S_IFDIR};
    walk->workers[0].queue = arena_copy(&walk->arena, roots);

    pthread_mutex_lock(&walk->lock);
    while (has_queued(walk) && walk->entries_seen < ENTRIES_WORTH_A_THREAD)
        visit_next(&walk->workers[0]);
    pthread_mutex_unlock(&walk->lock);
    pthread_t thread;
    const bool shared =
        has_queued(walk) && pthread_create(&thread, NULL, work, &walk->workers[1]) == 0;
    work(&walk->workers[0]);
    if (shared)
        pthread_join(thread, NULL);

    if (walk->error.reason != REASON_NONE) {
        *error = walk->error;
        walk_release(&walk);
    }
    return walk;
}

void walk_release(struct walk **walk)
{
    if (!*walk)
        return;
    for (const struct walk_folder *folder = (*walk)->widened; folder; folder = folder->next) {
        scoped(fd) int fd = walk_open(*walk, folder, NULL, O_PATH | O_DIRECTORY);
        if (fd >= 0)
            mode_set(fd, folder->mode);
    }
    for (size_t i = 0; i < COUNT((*walk)->workers); i++) {
        fd_release(&(*walk)->workers[i].anchor_fd);
        buffer_release(&(*walk)->workers[i].names);
        buffer_release(&(*walk)->workers[i].way);
        buffer_release(&(*walk)->workers[i].entries);
    }
    arena_release(&(*walk)->arena);
    free(*walk);
    *walk = NULL;
}
