#include "agent/qualification.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "receipt/envelope.h"

#include <fcntl.h>

struct record_store record_store_of(struct arena *arena, const struct plan *plan,
                                    const struct agent_plan *agent)
{
    const struct lane *lane = agent->lane;
    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, agent->cli_digest.hex);
    hasher_add_text(&hasher, lane->digest.hex);
    return (struct record_store){
        .folder =
            arena_printf(arena, "%s/qualifications/%s", plan->context.places->state, lane->name),
        .lane = lane->name,
        .cli = agent->cli_digest,
        .subject = hasher_finish(&hasher),
    };
}

const char *record_path(struct arena *arena, const struct record_store *store,
                        const struct public_key *key, enum boundary_kind kind)
{
    return arena_printf(arena, "%s/%s-%s-%.16s.json", store->folder, store->subject.hex,
                        kind_names[kind], digest_bytes(key->bytes, sizeof key->bytes).hex);
}

/* The predicate of a record of this lane that `key` signed, or NULL. */
static cJSON *record_open(const struct record_store *store, const char *path,
                          const struct public_key *key, struct digest *subject)
{
    scoped(buffer) struct buffer bytes = {0};
    struct statement statement = {.subject_name = QUALIFICATION_SUBJECT,
                                  .predicate_type = QUALIFICATION_PREDICATE_TYPE};
    struct error ignored;
    if (file_read(path, DOCUMENT_BYTES_MAX, &bytes) < 0 ||
        envelope_open(&bytes, ONE_KEY(*key), &statement, &ignored) < 0)
        return NULL;
    scoped(json) cJSON *predicate = statement.predicate;
    *subject = statement.subject_digest;
    return json_text_is(predicate, "lane", store->lane) ? json_take(&predicate) : NULL;
}

static cJSON *record_load(const struct record_store *store, const struct public_key *key,
                          enum boundary_kind kind)
{
    scoped(arena) struct arena arena = {0};
    struct digest subject;
    scoped(json) cJSON *predicate =
        record_open(store, record_path(&arena, store, key, kind), key, &subject);
    const bool fits = predicate && text_equal(subject.hex, store->subject.hex) &&
                      json_text_is(predicate, "kind", kind_names[kind]);
    return fits ? json_take(&predicate) : NULL;
}

const char *record_lapse(struct arena *arena, const struct record_store *store,
                         const struct public_key *key)
{
    const char *sentence = "";
    const char *newest = "";
    scoped(dir) DIR *dir = key ? opendir(store->folder) : NULL;
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct digest subject;
        scoped(json) cJSON *record =
            record_open(store, path_join(arena, store->folder, entry->d_name), key, &subject);
        const char *date = json_get_text(record, "qualified_at");
        if (!record || !date || strcmp(date, newest) <= 0)
            continue;
        const char *change = "the CLI's files have changed";
        if (text_equal(subject.hex, store->subject.hex))
            change = "it was earned under a weaker kind of boundary";
        else if (json_text_is(record, "digest", store->cli.hex))
            change = "the lane file has changed";
        newest = arena_text(arena, date);
        sentence =
            arena_printf(arena, "the record of %.10s, by tallybox %.20s, does not fit, since %s; ",
                         date, json_get_text(record, "tallybox") ?: "", change);
    }
    return sentence;
}

cJSON *record_find(const struct record_store *store, const struct public_key *key,
                   enum boundary_kind kind)
{
    cJSON *found = NULL;
    for (enum boundary_kind tried = 0; kind_names[tried] && !found; tried++)
        if (kind_at_least(tried, kind))
            found = record_load(store, key, tried);
    return found;
}

const char *record_level(const cJSON *record)
{
    return json_text_is(record, "qualification", "live") ? "live" : "scripted";
}

void record_forget(const struct record_store *store, const struct public_key *key,
                   enum boundary_kind kind)
{
    scoped(arena) struct arena arena = {0};
    unlink(record_path(&arena, store, key, kind));
}
