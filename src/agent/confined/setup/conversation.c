/* STATE/sessions/ID holds session.json, and the CLI's files by their paths in its own directory. */
#include "agent/confined/setup/conversation.h"

#include "agent/confined/setup/tree.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#define LABEL "session.json"

enum {
    CONVERSATION_BYTES_MAX = 1024 * 1024 * 1024
};

struct conversation agent_conversation(const struct plan *plan, const struct agent_plan *agent,
                                       const char *session_id, const char *state)
{
    return (struct conversation){
        .lane = agent->lane,
        .id = session_id,
        .workspace = plan->workspace,
        .kind = plan->boundary.kind,
        .state = state,
        .home = agent->conversations ?: agent->host_home,
    };
}

static int open_folder(int dir_fd, const char *path)
{
    return open_no_links(dir_fd, path, O_RDONLY | O_DIRECTORY, 0);
}

static const char *saved_folder(struct arena *arena, const struct conversation *conversation)
{
    return arena_printf(arena, "%s/" SESSIONS_NAME "/%s", conversation->state, conversation->id);
}

static int list_files(struct arena *arena, const struct conversation *conversation, int dir_fd,
                      struct tree *files)
{
    const struct lane *lane = conversation->lane;
    const char *mark = conversation->id;
    if (lane->session_id_in_names)
        mark = arena_printf(arena, "%.*s", (int)MIN(lane->session_id_in_names, NAME_MAX), mark);
    struct tree all = {0};
    if (tree_list(arena, dir_fd, lane->conversations, &all) < 0 && errno != ENOENT)
        return -1;
    off_t room = CONVERSATION_BYTES_MAX;
    list_each (entry, &all) {
        if (!S_ISREG(entry->status.st_mode) || !strstr(entry->path, mark))
            continue;
        if (entry->status.st_size > room) {
            errno = EFBIG;
            return -1;
        }
        room -= entry->status.st_size;
        list_add(arena, files, *entry);
    }
    return 0;
}

static int create_with_parents(struct arena *arena, int dir_fd, const char *path)
{
    scoped(fd) int parent_fd = folder_open_created(dir_fd, path_parent(arena, path));
    if (parent_fd < 0)
        return -1;
    return open_beneath(parent_fd, path_name(path), O_WRONLY | O_CREAT | O_EXCL, 0600);
}

static int copy_masked(int in, int out, const struct masks *masks)
{
    static const struct masks none;
    scoped(masking) struct masking masking = {.masks = masks ? masks : &none};
    char chunk[64 * 1024];
    for (ssize_t got = 1; got;) {
        if ((got = read(in, chunk, sizeof chunk)) < 0)
            return -1;
        masking_add(&masking, chunk, (size_t)got);
        if (fd_write_all(out, masking.out.data, masking.out.size) < 0)
            return -1;
    }
    return 0;
}

static int copy_files(const struct conversation *conversation, int from_fd, int to_fd)
{
    scoped(arena) struct arena arena = {0};
    struct tree files = {0};
    if (from_fd < 0 || to_fd < 0 || list_files(&arena, conversation, from_fd, &files) < 0)
        return -1;
    list_each (file, &files) {
        scoped(fd) int in = open_regular(from_fd, file->path);
        if (in < 0)
            return -1;
        scoped(fd) int out = create_with_parents(&arena, to_fd, file->path);
        if (out < 0)
            return -1;
        if (copy_masked(in, out, conversation->masks) < 0)
            return -1;
    }
    return 0;
}

static cJSON *label_of(const struct conversation *conversation)
{
    cJSON *label = cJSON_CreateObject();
    json_add_text(label, "lane", conversation->lane->name);
    json_add_text(label, "workspace", conversation->workspace);
    json_add_text(label, "kind", kind_names[conversation->kind]);
    return label;
}

int conversation_check(const struct conversation *conversation, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer bytes = {0};
    const char *path = path_join(&arena, saved_folder(&arena, conversation), LABEL);
    if (file_read_regular(AT_FDCWD, path, DOCUMENT_BYTES_MAX, &bytes) < 0)
        return fail_errno(error, REASON_INVALID_CONTRACT,
                          "/agent/resume: %s has no session %s; name the `state` and the "
                          "`session_id` of an earlier run",
                          conversation->state, conversation->id);
    scoped(json) cJSON *saved = json_parse(bytes.data, bytes.size, JSON_STRICT, error);
    if (!saved)
        return fail_wrap(error, REASON_INVALID_CONTRACT, "/agent/resume: %s is damaged", path);

    scoped(json) cJSON *wanted = label_of(conversation);
    for (const cJSON *field = wanted->child; field; field = field->next) {
        const char *earlier = json_get_text(saved, field->string);
        if (!text_equal(earlier, field->valuestring))
            return fail(error, REASON_INVALID_CONTRACT,
                        "/agent/resume: that session's %s was %.500s, not %s; use the same, or "
                        "start a new session",
                        field->string, earlier ? earlier : "not recorded", field->valuestring);
    }
    return 0;
}

int conversation_restore(const struct conversation *conversation, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *saved = saved_folder(&arena, conversation);
    scoped(fd) int to_fd = open_folder(AT_FDCWD, conversation->home);
    scoped(fd) int from_fd = open_folder(AT_FDCWD, saved);
    if (copy_files(conversation, from_fd, to_fd) < 0)
        return fail_system(error, "cannot restore the session in %s", saved);
    return 0;
}

static int fill_draft(const struct conversation *conversation, int sessions_fd, const char *draft)
{
    if (tree_remove(sessions_fd, draft) < 0 || mkdirat(sessions_fd, draft, S_IRWXU) < 0)
        return -1;
    scoped(arena) struct arena arena = {0};
    scoped(json) cJSON *label = label_of(conversation);
    const char *text = arena_printf(&arena, "%s\n", json_text(&arena, label));
    scoped(fd) int from_fd = open_folder(AT_FDCWD, conversation->home);
    scoped(fd) int to_fd = open_folder(sessions_fd, draft);
    if (copy_files(conversation, from_fd, to_fd) < 0)
        return -1;
    return file_create(to_fd, LABEL, text, strlen(text), 0600);
}

static int put_in_place(int sessions_fd, const char *draft, const char *name)
{
    if (renameat2(sessions_fd, draft, sessions_fd, name, RENAME_EXCHANGE) == 0)
        return 0;
    /* The session is new, or the file system cannot exchange. */
    if (tree_remove(sessions_fd, name) < 0)
        return -1;
    return renameat(sessions_fd, draft, sessions_fd, name);
}

int conversation_save(const struct conversation *conversation, struct error *error)
{
    static const char draft[] = ".draft";
    scoped(fd) int state_fd = open_folder(AT_FDCWD, conversation->state);
    scoped(fd) int sessions_fd = -1;
    if (state_fd >= 0) {
        mkdirat(state_fd, SESSIONS_NAME, S_IRWXU);
        sessions_fd = open_folder(state_fd, SESSIONS_NAME);
    }
    int result = 0;
    if (sessions_fd < 0 || fill_draft(conversation, sessions_fd, draft) < 0 ||
        put_in_place(sessions_fd, draft, conversation->id) < 0)
        result = fail_system(error, "cannot save the conversation in %s/" SESSIONS_NAME,
                             conversation->state);
    if (sessions_fd >= 0)
        tree_remove(sessions_fd, draft);
    return result;
}

uint64_t conversation_read(const struct conversation *conversation, uint64_t offset,
                           void (*read)(void *owner, const char *bytes, size_t size), void *owner)
{
    scoped(arena) struct arena arena = {0};
    scoped(fd) int home_fd = open_folder(AT_FDCWD, conversation->home);
    struct tree files = {0};
    if (home_fd < 0 || list_files(&arena, conversation, home_fd, &files) < 0)
        return 0;
    uint64_t start = 0;
    list_each (file, &files) {
        scoped(fd) int fd = open_regular(home_fd, file->path);
        char chunk[16 * 1024];
        off_t at = offset > start ? (off_t)(offset - start) : 0;
        for (ssize_t got; fd >= 0 && (got = pread(fd, chunk, sizeof chunk, at)) > 0; at += got)
            read(owner, chunk, (size_t)got);
        read(owner, NULL, 0);
        start += (uint64_t)file->status.st_size;
    }
    return start;
}
