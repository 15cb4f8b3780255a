#include "changes/walk.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/file_clock.h"
#include "changes/modes.h"
#include "changes/walk_path.h"

#include <pthread.h>

enum {
    LISTING_BYTES = 32 * 1024,
    ENTRIES_WORTH_A_THREAD = 1024,
};

struct lister {
    struct walk *walk;
    struct walk_position position;
    struct walk_folder *queue; /* one for each thread, which so stays in one part of the tree */
    struct buffer names;
    struct buffer entries;
};

struct walk {
    struct walk_request request;
    struct arena arena;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct lister *visitor;      /* the holder of the lock */
    struct walk_folder *widened; /* children before their parents */
    size_t busy;
    size_t entries_seen;
    struct error error;
    struct lister listers[2];
};

int walk_open(struct walk *walk, const struct walk_folder *folder, const char *name, int flags)
{
    return walk_path_open(&walk->listers[0].position, folder, name, flags);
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
        .next = walk->visitor->queue,
        .name = arena_text(&walk->arena, name),
        .length = walk_path_length(folder, name),
        .depth = folder->depth + 1,
        .skipped = span_of(folder, name),
        .notes = notes,
        .mode = mode,
    };
    child->anchor = walk_path_anchor(child);
    while (child->skipped.count && strlen(child->skipped.paths[0]) <= child->length + 1)
        child->skipped = (struct span){child->skipped.paths + 1, child->skipped.count - 1};
    walk->visitor->queue = child;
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
    const bool unseen = !of_roots && stamp_needs_mark(batch->dir_fd);
    for (size_t i = 0; i < batch->count && !batch->cause; i++) {
        struct walk_entry *entry = &batch->entries[i];
        entry->stamp.mode = 0;
        if ((of_roots ? stamp_read : stamp_read_unmarked)(batch->dir_fd, entry->name,
                                                          &entry->stamp) < 0)
            batch->cause = errno_means_gone(errno) ? 0 : errno;
        else if (unseen && S_ISREG(entry->stamp.mode))
            entry->stamp.mark = stamp_mark(batch->dir_fd, entry->name);
    }
    return NULL;
}

/* Reads the stamps, half of a large directory's on another thread, and drops vanished entries. */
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

static void add_name(struct lister *lister, const char *name, unsigned char type)
{
    buffer_append(&lister->names, &type, 1);
    buffer_append(&lister->names, name, strlen(name) + 1);
}

static int read_names(struct lister *lister, const struct walk_folder *folder, int fd)
{
    _Alignas(struct dirent64) char bytes[LISTING_BYTES];
    ssize_t size;
    while ((size = getdents64(fd, bytes, sizeof bytes)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *found = (const struct dirent64 *)(bytes + at);
            if (!is_skipped(folder, found->d_name))
                add_name(lister, found->d_name, found->d_type);
            at += found->d_reclen;
        }
    }
    return size < 0 ? -1 : 0;
}

static void widen(struct lister *lister, struct walk_folder *folder)
{
    scoped(fd) int fd = walk_path_open(&lister->position, folder, NULL, O_PATH | O_DIRECTORY);
    const struct widening widening = mode_widen(fd, S_IRUSR | S_IXUSR);
    if (!widening.changed)
        return;
    folder->mode = widening.earlier;
    pthread_mutex_lock(&lister->walk->lock);
    folder->next = lister->walk->widened;
    lister->walk->widened = folder;
    pthread_mutex_unlock(&lister->walk->lock);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct walk_entry *)left)->name,
                  ((const struct walk_entry *)right)->name);
}

static int list_entries(struct lister *lister, struct walk_folder *folder,
                        struct walk_listing *listing)
{
    scoped(fd) int fd = AT_FDCWD;
    lister->names.size = lister->entries.size = 0;
    if (folder->parent) {
        if (lister->walk->request.widens &&
            (folder->mode & (S_IRUSR | S_IXUSR)) != (S_IRUSR | S_IXUSR))
            widen(lister, folder);
        fd = walk_path_open(&lister->position, folder, NULL, O_RDONLY | O_DIRECTORY);
        if (fd < 0 || read_names(lister, folder, fd) < 0)
            return -1;
        listing->needs_tick = !lister->walk->request.types_only && !file_clock_can_push(fd);
    } else {
        list_each (root, lister->walk->request.roots)
            add_name(lister, *root, DT_UNKNOWN);
    }
    bool needs_stamps = !lister->walk->request.types_only;
    for (size_t at = 0; at < lister->names.size; listing->count++) {
        const unsigned char type = (unsigned char)lister->names.data[at++];
        const struct walk_entry entry = {lister->names.data + at, {.mode = (mode_t)DTTOIF(type)}};
        needs_stamps = needs_stamps || type == DT_UNKNOWN;
        buffer_append(&lister->entries, &entry, sizeof entry);
        at += strlen(entry.name) + 1;
    }
    listing->entries = (struct walk_entry *)lister->entries.data;
    if (!listing->count)
        return 0;
    qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    if (needs_stamps)
        return stat_listing(fd, listing);
    return 0;
}

static bool has_queued(const struct walk *walk)
{
    return walk->listers[0].queue || walk->listers[1].queue;
}

/* Called and left with the lock held. */
static void visit_next(struct lister *lister)
{
    struct walk *walk = lister->walk;
    struct lister *owner = lister->queue ? lister : &walk->listers[lister == walk->listers];
    struct walk_folder *folder = owner->queue;
    owner->queue = folder->next;
    walk->busy++;
    pthread_mutex_unlock(&walk->lock);

    struct walk_listing listing = {0};
    const int cause = list_entries(lister, folder, &listing) < 0 ? errno : 0;
    if (cause)
        listing = (struct walk_listing){.unreadable = cause == EACCES && folder->parent};

    pthread_mutex_lock(&walk->lock);
    if (cause && !listing.unreadable && !errno_means_gone(cause)) {
        errno = cause;
        error_set_errno(&walk->error, REASON_LAUNCHER_ERROR, "cannot list %s",
                        folder->parent ? walk_path(&walk->arena, folder, NULL) : "the grants");
    } else {
        walk->visitor = lister;
        walk->request.visit(walk->request.owner, walk, folder, folder->notes, &listing);
    }
    walk->entries_seen += listing.count;
    walk->busy--;
    pthread_cond_signal(&walk->wake);
}

static void *work(void *argument)
{
    struct lister *lister = argument;
    struct walk *walk = lister->walk;
    pthread_mutex_lock(&walk->lock);
    while (has_queued(walk) || walk->busy) {
        if (has_queued(walk))
            visit_next(lister);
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
        .listers = {{.walk = walk, .position.anchor_fd = AT_FDCWD},
                    {.walk = walk, .position.anchor_fd = AT_FDCWD}},
    };
    struct walk_folder roots = {.skipped = {request->skipped->items, request->skipped->count},
                                .notes = request->notes,
                                .mode = S_IFDIR};
    walk->listers[0].queue = arena_copy(&walk->arena, roots);

    pthread_mutex_lock(&walk->lock);
    while (has_queued(walk) && walk->entries_seen < ENTRIES_WORTH_A_THREAD)
        visit_next(&walk->listers[0]);
    pthread_mutex_unlock(&walk->lock);
    pthread_t thread;
    const bool shared =
        has_queued(walk) && pthread_create(&thread, NULL, work, &walk->listers[1]) == 0;
    work(&walk->listers[0]);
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
    for (size_t i = 0; i < COUNT((*walk)->listers); i++) {
        fd_release(&(*walk)->listers[i].position.anchor_fd);
        buffer_release(&(*walk)->listers[i].names);
        buffer_release(&(*walk)->listers[i].position.way);
        buffer_release(&(*walk)->listers[i].entries);
    }
    arena_release(&(*walk)->arena);
    free(*walk);
    *walk = NULL;
}
