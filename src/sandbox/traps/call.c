#include "sandbox/traps/call.h"

#include "base/text.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/uio.h>

enum {

    TEXT_BLOCK = 256,  /* enough for most paths */
    PAGE_BLOCK = 4096, /* the page after a text may be unmapped */
};

/* This odd spelling lets call_path_absolute tell the prefix from a path that a program wrote. */
static const char through_proc[] = "/proc/./././";

static bool reply(struct call *call, struct seccomp_notif_resp response)
{
    call->taken = true;
    response.id = call->id;
    return ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0;
}

bool call_continue(struct call *call)
{
    return reply(call, (struct seccomp_notif_resp){.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

void call_answer(struct call *call, int error)
{
    reply(call, (struct seccomp_notif_resp){.error = -error});
}

bool call_waits(const struct call *call)
{
    return ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

bool call_read(const struct call *call, uint64_t address, void *out, size_t size)
{
    const struct iovec local = {out, size};
    const struct iovec remote = {(void *)address, size}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(call->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool call_read_text(const struct call *call, uint64_t address, size_t most, struct buffer *out)
{
    for (size_t done = 0; done < most;) {
        const size_t to_page_end = PAGE_BLOCK - (address + done) % PAGE_BLOCK;
        const size_t size = MIN(MIN(to_page_end, done ? PAGE_BLOCK : TEXT_BLOCK), most - done);
        char *room = buffer_reserve(out, size);
        if (!call_read(call, address + done, room, size))
            return false;
        const size_t length = strnlen(room, size);
        buffer_commit(out, MIN(length + 1, size));
        if (length < size)
            return true;
        done += size;
    }
    return false;
}

bool call_read_path(const struct call *call, int dir_fd, uint64_t address, struct buffer *out)
{
    scoped(buffer) struct buffer path = {0};
    if (!call_read_text(call, address, PATH_MAX, &path))
        return false;
    if (path.data[0] != '/' && dir_fd == AT_FDCWD)
        buffer_printf(out, "%s%d/cwd", through_proc, call->thread);
    else if (path.data[0] != '/')
        buffer_printf(out, "%s%d/fd/%d", through_proc, call->thread, dir_fd);
    buffer_append_text(out, path.data[0] && path.data[0] != '/' ? "/" : "");
    buffer_append_text(out, path.data);
    return true;
}

bool call_path_absolute(const char *path, struct buffer *out)
{
    const char *rest = path;
    if (text_starts(path, through_proc)) {
        rest = strchrnul(path + strlen(through_proc), '/');
        rest += text_starts(rest, "/fd/") ? strlen("/fd") : 0;
        rest = *rest ? strchrnul(rest + 1, '/') : rest;
        scoped(buffer) struct buffer link = {0};
        buffer_append(&link, path, (size_t)(rest - path));
        const ssize_t length = readlink(link.data, buffer_reserve(out, PATH_MAX), PATH_MAX);
        if (length <= 0)
            return false;
        buffer_commit(out, (size_t)length);
    }
    buffer_append_text(out, rest);
    return true;
}
