#include "network/key.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

int key_hide_file(struct plan *plan, struct key_source *source, struct error *error)
{
    const char *field = arena_printf(&plan->arena, "%s.key_file", source->field);
    struct resolved file;
    if (plan_resolve(plan, source->file, &file, error) < 0)
        return fail_wrap(error, REASON_CREDENTIAL_MISSING, "%s", field);
    if (plan_check_escape(plan, field, &file, ACCESS_READ, error) < 0)
        return -1;
    if (plan_is_secret(plan, file.path) || path_within(file.path, "/proc"))
        return fail(error, REASON_BOUNDARY_DENIED,
                    "%s: %s is tallybox's own; keep the key elsewhere", field, file.path);
    source->file = file.path;
    list_add(&plan->arena, &plan->permissions.own.secrets, file);
    return 0;
}

static int read_bytes(const struct key_source *source, struct buffer *text, struct error *error)
{
    if (source->file)
        return file_read(source->file, KEY_BYTES_MAX, text) == 0
                   ? 0
                   : fail_errno(error, REASON_CREDENTIAL_MISSING, "cannot read %s.key_file %s",
                                source->field, source->file);
    const char *value = getenv(source->variable);
    if (!value)
        return fail(error, REASON_CREDENTIAL_MISSING,
                    "%s is not set; export the key in it, or set %s.key_file", source->variable,
                    source->field);
    buffer_append_text(text, value);
    return 0;
}

/* Its messages never quote the key. */
char *key_from_bytes(struct arena *arena, const char *bytes, size_t size, const char *source,
                     struct error *error)
{
    static const char blanks[] = {' ', '\t', '\r', '\n'};
    const char *start = bytes + utf8_mark_length(bytes, size);
    const char *end = bytes + size;
    while (start < end && memchr(blanks, *start, sizeof blanks))
        start++;
    while (start < end && memchr(blanks, end[-1], sizeof blanks))
        end--;
    const char *fault = start == end ? "is empty; put the key in it" : NULL;
    for (const char *at = start; at < end; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            fault = "has a second line, a control character or one that is not ASCII; it must hold "
                    "the key alone, as plain text";
    char *key = fault ? NULL : arena_bytes(arena, start, (size_t)(end - start));
    if (fault)
        error_set(error, REASON_CREDENTIAL_MISSING, "%s %s", source, fault);
    return key;
}

char *key_read(struct arena *arena, const struct key_source *source, struct error *error)
{
    scoped(secret) struct buffer text = {0};
    if (read_bytes(source, &text, error) < 0)
        return NULL;
    return key_from_bytes(arena, buffer_text(&text), text.size, source->file ?: source->variable,
                          error);
}
