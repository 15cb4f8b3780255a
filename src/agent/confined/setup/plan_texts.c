#include "agent/confined/setup/plan_texts.h"

#include "agent/confined/schema/schema.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static int refuse_unreadable(const char *field, const char *path, size_t most, struct error *error)
{
    if (errno == EFBIG)
        return fail(error, REASON_INVALID_CONTRACT, "%s: %s is over %zu MiB; shorten it", field,
                    path, most >> 20);
    if (errno == EINVAL || errno == EISDIR)
        return fail(error, REASON_INVALID_CONTRACT, "%s: %s is not a regular file; name one", field,
                    path);
    return fail_errno(error, errno == ENOENT ? REASON_PATH_MISSING : REASON_INVALID_CONTRACT,
                      "%s: cannot read %s", field, path);
}

/* Gives the resolved path, or NULL with an error. */
static const char *read_named(struct plan *plan, const char *field, const char *path, size_t most,
                              struct buffer *bytes, struct error *error)
{
    struct resolved file;
    if (permissions_reach(&plan->permissions, field, path, ACCESS_READ, &file, error) < 0)
        return NULL;
    if (file_read_regular(AT_FDCWD, file.path, most, bytes) == 0)
        return file.path;
    refuse_unreadable(field, file.path, most, error);
    return NULL;
}

/* Refuses a text with a NUL in it, and drops a byte-order mark. */
static int check_text(const char *field, const char *path, struct buffer *bytes,
                      struct error *error)
{
    buffer_consume(bytes, utf8_mark_length(buffer_text(bytes), bytes->size));
    if (strlen(buffer_text(bytes)) == bytes->size)
        return 0;
    return fail(error, REASON_INVALID_CONTRACT, "%s: %s is not UTF-8 text; save it as UTF-8", field,
                path);
}

bool agent_text_read(struct plan *plan, const char *field, const char *path, struct buffer *bytes,
                     struct error *error)
{
    const char *resolved = read_named(plan, field, path, TEXT_BYTES_MAX, bytes, error);
    return resolved && check_text(field, resolved, bytes, error) == 0;
}

/* A prompt may hold a diff of files in any encoding. Gives how many bytes became U+FFFD. */
static size_t replace_stray_bytes(struct buffer *bytes)
{
    struct buffer mended = {0};
    size_t count = 0;
    for (size_t at = 0; at < bytes->size;) {
        const size_t length = utf8_length(bytes->data + at, bytes->size - at);
        buffer_append(&mended, length ? bytes->data + at : "\uFFFD", length ?: strlen("\uFFFD"));
        count += !length;
        at += length ?: 1;
    }
    buffer_release(bytes);
    *bytes = mended;
    return count;
}

/* Whether a shell made the path for `<(command)`. No boundary could grant such a path. */
static bool names_descriptor(const char *path)
{
    const char *number =
        text_starts(path, "/dev/fd/") || text_starts(path, "/proc/self/fd/") ? path_name(path) : "";
    return *number && !number[strspn(number, "0123456789")];
}

static int read_prompt_pipe(const struct plan *plan, const char *path, struct buffer *bytes,
                            struct error *error)
{
    struct stat status;
    if (plan->permissions.ceiling)
        return fail(error, REASON_EXCEEDS_CEILING,
                    "agent.prompt_file: a ceiling cannot grant %s; use a file, or - for stdin",
                    path);
    const int fd = agent_prompt_fd(plan->contract);
    const bool is_open = fstat(fd, &status) == 0;
    if (is_open && !S_ISFIFO(status.st_mode))
        return fail(error, REASON_INVALID_CONTRACT,
                    "agent.prompt_file: %s is not a pipe; name the file itself", path);
    errno = ENOENT;
    if (!is_open || fd_read_all(fd, TEXT_BYTES_MAX, bytes) < 0)
        return refuse_unreadable("agent.prompt_file", path, TEXT_BYTES_MAX, error);
    return 0;
}

static int read_prompt_file(struct plan *plan, const char *path, struct buffer *bytes,
                            struct error *error)
{
    static const char field[] = "agent.prompt_file";
    if (text_equal(path, "-") || text_equal(path, "/dev/stdin")) {
        path = "stdin";
        if (plan->context.stdin_claimed)
            return fail(error, REASON_INVALID_CONTRACT,
                        "/agent/prompt_file: stdin already holds the contract; put one of the two "
                        "in a file");
        if (fd_read_all(STDIN_FILENO, TEXT_BYTES_MAX, bytes) < 0)
            return refuse_unreadable(field, path, TEXT_BYTES_MAX, error);
    } else if (names_descriptor(path)) {
        if (read_prompt_pipe(plan, path, bytes, error) < 0)
            return -1;
    } else if (!read_named(plan, field, path, TEXT_BYTES_MAX, bytes, error)) {
        return -1;
    }
    if (check_text(field, path, bytes, error) < 0)
        return -1;
    const char *text = buffer_text(bytes);
    if (text_is_blank(text))
        plan_notice(plan, "%s is empty, so the agent gets only the rest of its prompt", path);
    const size_t replaced = replace_stray_bytes(bytes);
    if (replaced)
        plan_notice(plan, "%s is not all UTF-8, so the agent gets U+FFFD for %zu of its bytes",
                    path, replaced);
    return 0;
}

static int plan_prompt(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    const struct agent *asked = plan->contract->agent;
    scoped(buffer) struct buffer file = {0};
    if (asked->prompt_file && read_prompt_file(plan, asked->prompt_file, &file, error) < 0)
        return -1;
    const char *first = asked->prompt ? asked->prompt : "";
    const char *prompt = agent->prompt = arena_printf(
        &plan->arena, "%s%s%s", first, *first && file.size ? "\n\n" : "", buffer_text(&file));
    if (agent_takes_task(asked) && text_is_blank(prompt))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/prompt: the prompt is empty; say what the agent is to do");
    return 0;
}

static int plan_schema(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    static const char field[] = "agent.output_schema";
    const struct inline_or_file *given = &plan->contract->agent->output_schema;
    scoped(json) cJSON *parsed = NULL;
    if (given->path) {
        scoped(buffer) struct buffer bytes = {0};
        const char *path = read_named(plan, field, given->path, DOCUMENT_BYTES_MAX, &bytes, error);
        if (!path)
            return -1;
        if (!(parsed = json_parse(bytes.data, bytes.size, JSON_STRICT, error)))
            return fail_wrap(error, REASON_INVALID_CONTRACT, "%s: %s", field, path);
    }
    const cJSON *schema = parsed ? parsed : given->value;
    if (!schema)
        return 0;
    if (schema_check(schema, error) < 0)
        return -1;
    agent->schema = json_text(&plan->arena, schema);
    return 0;
}

int plan_agent_texts(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    if (plan_schema(plan, agent, error) < 0)
        return -1;
    return plan_prompt(plan, agent, error);
}

int agent_prompt_fd(const struct contract *contract)
{
    const char *path = contract->agent ? contract->agent->prompt_file : NULL;
    return path && names_descriptor(path) ? (int)strtol(path_name(path), NULL, 10) : -1;
}
