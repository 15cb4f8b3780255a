#include "client/trailer.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

bool trailer_find(const char *message, const char *name, struct buffer *value)
{
    const size_t length = strlen(name);
    const char *found = NULL;
    for (const char *end = message; (end = strchr(end, '\n')); end++)
        if (strncasecmp(end + 1, name, length) == 0 && end[1 + length] == ':')
            found = end + 1 + length + 1;
    /* As in git, a value goes on in each line that begins with a blank. A proof has none of its
     * own. */
    for (const char *at = found; at && *at && (*at != '\n' || isblank((unsigned char)at[1])); at++)
        if (!isspace((unsigned char)*at))
            buffer_append(value, at, 1);
    return found;
}

int proof_open(const struct buffer *envelope, const struct public_keys *keys, struct proof *proof,
               struct error *error)
{
    struct statement statement = {PROOF_SUBJECT, .predicate_type = PROOF_PREDICATE_TYPE};
    if (!envelope->size || envelope->size > PROOF_BYTES_MAX)
        return fail(error, REASON_LAUNCHER_ERROR, "it is empty, or longer than %d bytes",
                    PROOF_BYTES_MAX);
    const int result = envelope_open(envelope, keys, &statement, error);
    if (result < 0)
        return result;
    const cJSON *json = statement.predicate;
    *proof = (struct proof){statement.predicate,
                            statement.subject_digest,
                            json_get_text(json, "run_id") ?: "",
                            json_get_text(json, "builds_on"),
                            json_get_text(json, "base_tree"),
                            json_get_text(json, "tree")};
    return 0;
}

void proof_release(struct proof *proof)
{
    json_release(&proof->predicate);
    *proof = (struct proof){0};
}
