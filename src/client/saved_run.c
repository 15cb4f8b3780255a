#include "client/saved_run.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/review.h"
#include "client/receipts.h"
#include "git/refs.h"

enum {
    PATCH_BYTES_MAX = 1 << 30
};

#define fail_untrusted(error, ...)                                                                 \
    (error_set(error, REASON_LAUNCHER_ERROR, __VA_ARGS__), EXIT_UNTRUSTED)

bool run_id_valid(const char *id)
{
    return id && *id && !id[strspn(id, "0123456789abcdefT-")];
}

const char *saved_run_file(const struct saved_run *run, const char *recorded)
{
    const char *const folders[] = {
        run->folder, run->receipt_path ? path_parent(run->arena, run->receipt_path) : NULL};
    for (size_t i = 0; i < COUNT(folders) && folders[i]; i++) {
        const char *path = path_join(run->arena, folders[i], path_name(recorded));
        if (access(path, F_OK) == 0)
            return path;
    }
    return recorded;
}

static int load_patch(struct saved_run *run, const struct statement *statement, const char *path,
                      struct error *error)
{
    if (!stage_from_json(run->arena, json_get(run->predicate, "stage"), &run->stage) ||
        !text_equal(run->stage.digest.hex, statement->second_digest.hex))
        return fail_untrusted(error, "the receipt's record of its patch is damaged");
    if (!path)
        path = saved_run_file(run, run->stage.patch);
    if (file_read(path, PATCH_BYTES_MAX, &run->patch) < 0)
        return fail_untrusted(error, "cannot read the patch %s: %s; name it with --patch", path,
                              strerror(errno));
    if (!text_equal(digest_bytes(buffer_text(&run->patch), run->patch.size).hex,
                    run->stage.digest.hex))
        return fail_untrusted(error,
                              "%s is not the patch that the receipt names: it is forged or "
                              "damaged",
                              path);
    return 0;
}

int saved_run_load(struct saved_run *run, const struct buffer *receipt,
                   const struct public_keys *keys, const char *patch_path, struct error *error)
{
    struct statement statement;
    const int result = receipt_open(receipt, keys, &statement, error);
    if (result < 0)
        return fail_untrusted(error, "%s: %s%s", run->receipt_path ?: "the receipt", error->message,
                              result == ENVELOPE_OTHER_KEY ? OTHER_KEY_ADVICE : "");
    run->predicate = statement.predicate;
    run->id = json_get_text(run->predicate, "run_id");
    if (!run_id_valid(run->id))
        return fail_untrusted(error, "the receipt's run_id is damaged");
    run->folder = path_join(run->arena, run->places.runs, run->id);
    run->staged = cJSON_IsObject(json_get(run->predicate, "stage"));
    if (!run->staged)
        return 0;
    return load_patch(run, &statement, patch_path, error);
}

int saved_run_open(struct saved_run *run, const struct arguments *arguments, enum wanted_run wanted,
                   struct error *error)
{
    scoped(buffer) struct buffer bytes = {0};
    struct public_keys keys = {0};
    run->arena = arguments->arena;
    const struct run_query query = {.name = arguments->operands.count ? arguments->operands.items[0]
                                                                      : NULL,
                                    .directory = arguments_get(arguments, "workspace"),
                                    .wanted = wanted};
    if (places_find(run->arena, &run->places, error) < 0)
        return EXIT_NOT_APPLIED;
    if (!(run->receipt_path = history_resolve(run->arena, &query, error)))
        return query.name ? EXIT_UNTRUSTED : EXIT_NOT_APPLIED;
    if (receipt_read(run->receipt_path, &bytes, error) < 0)
        return fail_untrusted(error, "%s: %s", run->receipt_path, error->message);
    if (trusted_keys_load(arguments, &keys, error) < 0)
        return EXIT_UNTRUSTED;
    return saved_run_load(run, &bytes, &keys, arguments_get(arguments, "patch"), error);
}

void saved_run_release(struct saved_run *run)
{
    json_release(&run->predicate);
    buffer_release(&run->patch);
}

bool saved_run_passed(const cJSON *predicate)
{
    return json_text_is(predicate, "outcome", outcome_name(OUTCOME_SUCCEEDED)) ||
           json_text_is(predicate, "reason", reason_name(REASON_REVIEW_REQUIRED)) ||
           json_text_is(predicate, "reason", reason_name(REASON_APPLY_CONFLICT));
}

bool saved_run_conflicts(const cJSON *predicate)
{
    return json_at(predicate, "/stage/conflicts/0");
}

const char *saved_run_apply_command(struct arena *arena, const cJSON *predicate)
{
    struct stage_record stage;
    stage_from_json(arena, json_get(predicate, "stage"), &stage);
    const struct held_files held = review_of_patch(arena, &stage.review);
    return arena_printf(arena, "tallybox apply %s%s", review_flags(arena, &held),
                        run_id_short(json_get_text(predicate, "run_id") ?: ""));
}

const char *saved_run_base(const struct saved_run *run)
{
    const char *base = json_get_text(json_get(run->predicate, "git"), "base");
    return git_id_valid(base) ? base : NULL;
}

int saved_run_find_bundle(const struct saved_run *run, const char *path, struct git_work *work,
                          struct error *error)
{
    scoped(memory) char *real = realpath(path, NULL);
    scoped(fd) int fd = real ? open_regular(AT_FDCWD, real) : -1;
    struct digest digest;
    if (fd < 0 || digest_fd(fd, &digest) < 0)
        return fail_untrusted(error, "cannot read the bundle %s: %s; name it with --bundle", path,
                              strerror(errno));
    if (!text_equal(work->bundle_sha256, digest.hex))
        return fail_untrusted(
            error, "%s is not the bundle that the receipt names: it is forged or damaged", path);
    work->bundle = arena_text(run->arena, real);
    return 0;
}

bool saved_run_is_task(const cJSON *predicate)
{
    return cJSON_IsObject(json_get(predicate, "agent")) && !json_at(predicate, "/agent/wrapped");
}
