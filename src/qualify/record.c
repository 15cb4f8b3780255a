#include "qualify/record.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "lanes/tree.h"
#include "plan/agent.h"
#include "receipt/envelope.h"

#define SUBJECT_NAME "cli"

int record_store_open(struct arena *arena, const struct plan *plan, struct record_store *store,
                      struct error *error)
{
    const struct agent_plan *agent = plan->agent;
    const char *resolved = real_path(arena, agent->data);
    const char *culprit = agent->data;
    struct strings roots = {0};
    struct digest data;
    list_add(arena, &roots, resolved);
    if (!resolved || trees_digest(arena, &plan->cache, &roots, &data, &culprit) < 0)
        return fail_system(error, "tallybox is not wholly installed: cannot read %s", culprit);

    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, agent->cli_digest.hex);
    hasher_add_text(&hasher, data.hex);
    *store = (struct record_store){
        .folder = arena_printf(arena, "%s/qualifications/%s", plan->context.places->state,
                               agent->lane->name),
        .lane = agent->lane->name,
        .subject = hasher_finish(&hasher),
    };
    return 0;
}

static const char *record_path(struct arena *arena, const struct record_store *store,
                               const struct public_key *key, enum boundary_kind kind)
{
    return arena_printf(arena, "%s/%s-%s-%.16s.json", store->folder, store->subject.hex,
                        kind_names[kind], digest_bytes(key->bytes, sizeof key->bytes).hex);
}

static cJSON *record_load(const struct record_store *store, const struct public_key *key,
                          enum boundary_kind kind)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer bytes = {0};
    struct statement statement = {.subject_name = SUBJECT_NAME,
                                  .predicate_type = QUALIFICATION_PREDICATE_TYPE};
    struct error ignored;
    if (file_read(record_path(&arena, store, key, kind), DOCUMENT_BYTES_MAX, &bytes) < 0 ||
        envelope_open(&bytes, key, &statement, &ignored) < 0)
        return NULL;
    scoped(json) cJSON *predicate = statement.predicate;
    const bool fits = text_equal(statement.subject_digest.hex, store->subject.hex) &&
                      event_is(predicate, "lane", store->lane) &&
                      event_is(predicate, "kind", kind_names[kind]);
    return fits ? json_take(&predicate) : NULL;
}

cJSON *record_find(const struct record_store *store, const struct public_key *key,
                   enum boundary_kind kind)
{
    cJSON *found = NULL;
    for (enum boundary_kind tried = KIND_MANAGED; tried <= kind && !found; tried++)
        found = record_load(store, key, tried);
    return found;
}

int record_save(const struct record_store *store, const struct signing_key *key,
                enum boundary_kind kind, cJSON *predicate, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer sealed = {0};
    envelope_seal(
        &(struct statement){SUBJECT_NAME, store->subject, QUALIFICATION_PREDICATE_TYPE, predicate},
        key, &sealed);
    const char *path = record_path(&arena, store, &key->public, kind);
    scoped(fd) int dir_fd = open(store->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 ||
        file_publish(dir_fd, path_name(path), sealed.data, sealed.size, 0600, PUBLISH_REPLACE) < 0)
        return fail_system(error, "cannot write %s", path);
    return 0;
}

void record_forget(const struct record_store *store, const struct public_key *key,
                   enum boundary_kind kind)
{
    scoped(arena) struct arena arena = {0};
    unlink(record_path(&arena, store, key, kind));
}
