#include "client/trailer.h"

#include "base/system.h"
#include "base/text.h"

#include <ctype.h>
#include <strings.h>

bool trailer_find(const char *message, const char *name, struct buffer *value)
{
    const size_t length = strlen(name);
    const char *found = NULL;
    size_t indent = 0;
    for (const char *end = message; (end = strchr(end, '\n')); end++) {
        const size_t blanks = strspn(end + 1, " \t");
        const char *start = end + 1 + blanks;
        if (strncasecmp(start, name, length) == 0 && start[length] == ':') {
            found = start + length + 1;
            indent = blanks;
        }
    }
    /*
     * As in git, a value goes on in each line that is indented further. A proof has no blank of its
     * own.
     */
    for (const char *at = found; at && *at && (*at != '\n' || strspn(at + 1, " \t") > indent); at++)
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
    *proof = (struct proof){statement.predicate, statement.subject_digest,
                            json_get_text(json, "run_id") ?: "", json_get_text(json, "base_tree"),
                            json_get_text(json, "tree")};
    return 0;
}

bool proof_builds_on(const struct proof *proof, const char *run_id)
{
    for (const cJSON *id = cJSON_GetArrayItem(json_get(proof->predicate, "builds_on"), 0); id;
         id = id->next)
        if (text_equal(cJSON_GetStringValue(id), run_id_short(run_id)))
            return true;
    return false;
}

void proof_release(struct proof *proof)
{
    json_release(&proof->predicate);
    *proof = (struct proof){0};
}
