#include "observe/log.h"

#include "base/file.h"

enum {
    WRITE_BYTES = 64 * 1024,
    /* A run with no write grant must not fill the disk through its arguments. */
    LOG_BYTES_MAX = 1024 * 1024 * 1024,
};

int log_open(struct command_log *log, const char *path, struct error *error)
{
    *log = (struct command_log){.path = path,
                                .fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    hasher_start(&log->hasher);
    return log->fd < 0 ? fail_system(error, "cannot create %s", path) : 0;
}

static void write_out(struct command_log *log)
{
    const struct buffer *lines = &log->unwritten;
    errno = EFBIG;
    if (log->bytes + lines->size <= LOG_BYTES_MAX &&
        fd_write_all(log->fd, lines->data, lines->size) == 0) {
        hasher_add(&log->hasher, lines->data, lines->size);
        log->bytes += lines->size;
    } else {
        log->failure = errno;
        /* A partial write is cut off, so that the digest holds and the receipt has room. */
        if (ftruncate(log->fd, (off_t)log->bytes) < 0)
            log->failure = errno;
    }
    log->unwritten.size = 0;
}

void log_add(struct command_log *log, const cJSON *line)
{
    if (log->failure)
        return;
    json_print(&log->unwritten, line, JSON_COMPACT);
    buffer_append_text(&log->unwritten, "\n");
    if (log->unwritten.size >= WRITE_BYTES)
        write_out(log);
}

struct digest log_close(struct command_log *log)
{
    if (log->unwritten.size)
        write_out(log);
    buffer_release(&log->unwritten);
    fd_release(&log->fd);
    return hasher_finish(&log->hasher);
}
