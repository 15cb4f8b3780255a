#include "authority/approval.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "config.h"
#include "receipt/envelope.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define PREDICATE_TYPE "urn:tallybox:approval:v1"
#define SUBJECT "plan"

enum {
    NONCE_BYTES = 16
};

static double calendar_seconds(void)
{
    const struct timespec now = clock_calendar();
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int approval_issue(const struct digest *plan, const struct signing_key *key, double seconds,
                   struct buffer *out, struct error *error)
{
    char nonce[2 * NONCE_BYTES + 1];
    if (random_hex(nonce, NONCE_BYTES) < 0)
        return fail_system(error, "cannot make the approval unique");
    scoped(json) cJSON *predicate = cJSON_CreateObject();
    json_add_text(predicate, "nonce", nonce);
    json_add_text(predicate, "launcher_version", TALLYBOX_VERSION);
    json_add_count(predicate, "expires_ms", (uint64_t)((calendar_seconds() + seconds) * 1000));
    envelope_seal(&(struct statement){SUBJECT, *plan, PREDICATE_TYPE, .predicate = predicate}, key,
                  out);
    return 0;
}

double approval_seconds_left(const struct approval *approval)
{
    return approval->expires - calendar_seconds();
}

static int check_expiry(const struct approval *approval, struct error *error)
{
    if (approval_seconds_left(approval) > 0)
        return 0;
    return fail(error, REASON_APPROVAL_INVALID, "the approval has expired; ask for a new one");
}

static int load_approver(const struct resolved_ceiling *ceiling, struct public_key *key,
                         struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *path = ceiling ? ceiling->written.approver : NULL;
    if (!path)
        return fail(
            error, REASON_APPROVAL_INVALID,
            "there is no key to check the approval with; pass a --ceiling that names an approver");
    if (public_key_load(path_from(&arena, ceiling->resolver->home.path, "/", path), key, error) < 0)
        return fail_wrap(error, REASON_APPROVAL_INVALID, "the ceiling's approver");
    return 0;
}

int approval_check(const struct digest *plan, const struct resolved_ceiling *ceiling,
                   const char *path, struct approval *approval, struct error *error)
{
    struct public_key key;
    struct statement statement = {.subject_name = SUBJECT, .predicate_type = PREDICATE_TYPE};
    scoped(buffer) struct buffer bytes = {0};
    if (load_approver(ceiling, &key, error) < 0)
        return -1;
    if (file_read(path, DOCUMENT_BYTES_MAX, &bytes) < 0)
        return fail_errno(error, REASON_APPROVAL_INVALID, "cannot read the approval %s", path);
    if (envelope_open(&bytes, ONE_KEY(key), &statement, error) < 0)
        return fail_wrap(error, REASON_APPROVAL_INVALID,
                         "%s is no approval by the ceiling's approver", path);

    scoped(json) cJSON *predicate = statement.predicate;
    const char *nonce = json_get_text(predicate, "nonce");
    uint64_t expires_ms;
    if (!nonce || !json_get_count(predicate, "expires_ms", &expires_ms))
        return fail(error, REASON_APPROVAL_INVALID, "%s lacks a nonce or an expiry", path);
    const char *version = json_get_text(predicate, "launcher_version") ?: "0.1";
    if (!text_equal(version, TALLYBOX_VERSION))
        return fail(error, REASON_APPROVAL_INVALID,
                    "the approval was made with tallybox %.50s, and this is " TALLYBOX_VERSION
                    ", whose defaults may differ; have the approver run `tallybox approve` again",
                    version);
    if (!text_equal(statement.subject_digest.hex, plan->hex))
        return fail(error, REASON_APPROVAL_INVALID,
                    "the approval is for another plan: the contract, its boundary, the prompt or "
                    "the executable differs; ask for a new one");
    *approval = (struct approval){digest_text(nonce), (double)expires_ms / 1000};
    return check_expiry(approval, error);
}

int approval_use(const struct launch_context *context, const struct approval *approval,
                 struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *folder = path_join(&arena, context->places->state, "approvals");
    const char *run_id = context->run_id;
    if (check_expiry(approval, error) < 0)
        return -1;
    scoped(fd) int dir_fd = -1;
    if (folder_create(folder, S_IRWXU) == 0)
        dir_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd >= 0 && file_publish(dir_fd, approval->name.hex, run_id, strlen(run_id), 0600,
                                    PUBLISH_DURABLE) == 0)
        return 0;
    if (dir_fd >= 0 && errno == EEXIST)
        return fail(error, REASON_APPROVAL_USED, "the approval has been used; ask for a new one");
    return fail_system(error, "cannot record the approval's use in %s", folder);
}
