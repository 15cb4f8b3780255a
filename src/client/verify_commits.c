#include "client/verify_commits.h"

#include "base/system.h"
#include "client/standing.h"

#include <sys/param.h>

enum {
    SUBJECT_BYTES_MAX = 60
};

static const enum trust trust_by_standing[] = {
    [STANDING_EXACT] = TRUST_SUCCEEDED,        [STANDING_REBASED] = TRUST_SUCCEEDED,
    [STANDING_PART] = TRUST_AUTHENTIC,         [STANDING_PLAIN_MERGE] = TRUST_SUCCEEDED,
    [STANDING_EDITED_MERGE] = TRUST_AUTHENTIC, [STANDING_UNPROVEN] = TRUST_AUTHENTIC,
    [STANDING_TOO_SHALLOW] = TRUST_NONE,       [STANDING_OTHER_CHANGE] = TRUST_NONE,
    [STANDING_OTHER_KEY] = TRUST_NONE,         [STANDING_FORGED] = TRUST_NONE,
};

struct verdict {
    enum trust trust;
    const char *text;
};

const char *expectation_fault(struct arena *arena, const struct expectation *expectation,
                              const cJSON *predicate, const char *kind, const char *check)
{
    const char *outcome = json_get_text(predicate, "outcome") ?: "unknown";
    const char *wanted = expectation->check;
    if (!text_equal(outcome, outcome_name(OUTCOME_SUCCEEDED)))
        return arena_printf(arena, "the outcome is %s (%s)", outcome,
                            json_get_text(predicate, "reason") ?: "no reason given");
    if (!kind_isolates(kind) && !strings_contain(&expectation->kinds, kind))
        return arena_printf(arena,
                            "the boundary was %s, not managed; accept that with --allow-kind %s",
                            kind, kind);
    if (wanted && !check)
        return "no check has passed";
    if (wanted && !text_equal(check, digest_text(wanted).hex))
        return arena_printf(arena, "the check that passed is not `%s`", wanted);
    return NULL;
}

static struct verdict judge_run(struct judged_commit *judged, const struct expectation *expectation)
{
    struct arena *arena = &judged->arena;
    const cJSON *predicate = judged->proof.predicate;
    const cJSON *check = json_get(predicate, "check");
    const bool passed = json_get_flag(check, "passed");
    const char *run =
        arena_printf(arena, "run %s with no check", run_id_short(judged->proof.run_id));
    if (check && !cJSON_IsNull(check))
        run = arena_printf(arena, "run %s, which %s `%s`", run_id_short(judged->proof.run_id),
                           passed ? "passed" : "failed", json_get_text(check, "command") ?: "");
    if (expectation->contract &&
        !json_text_is(predicate, "contract_sha256", expectation->contract_digest.hex))
        return (struct verdict){TRUST_NONE,
                                arena_printf(arena, "its proof is for another contract than %s",
                                             expectation->contract)};
    const char *fault = expectation_fault(arena, expectation, predicate,
                                          json_get_text(predicate, "kind") ?: "unknown",
                                          passed ? json_get_text(check, "sha256") : NULL);
    if (fault)
        return (struct verdict){TRUST_AUTHENTIC, arena_printf(arena, "%s: %s", run, fault)};
    if (judged->standing == STANDING_EXACT)
        return (struct verdict){TRUST_SUCCEEDED, arena_printf(arena, "exactly %s", run)};
    if (expectation->allows_rebased)
        return (struct verdict){TRUST_SUCCEEDED, arena_printf(arena, "%s; %s", run, judged->text)};
    return (struct verdict){
        TRUST_AUTHENTIC, arena_printf(arena, "%s; accept that with --allow-rebased", judged->text)};
}

static struct verdict verdict_for(struct judged_commit *judged,
                                  const struct expectation *expectation)
{
    const struct verdict verdict = {trust_by_standing[judged->standing], judged->text};
    if (judged->standing == STANDING_OTHER_KEY)
        return (struct verdict){verdict.trust,
                                arena_printf(&judged->arena, "%s" OTHER_KEY_ADVICE, verdict.text)};
    if (verdict.trust != TRUST_SUCCEEDED || !judged->proof.predicate)
        return verdict;
    return judge_run(judged, expectation);
}

/* The subject comes last, so that its author cannot make it pass for the verdict. */
static int print_line(struct judged_commit *judged, const struct verdict *verdict)
{
    scoped(buffer) struct buffer line = {0};
    struct arena *arena = &judged->arena;
    const char *message = judged->commit.message;
    const char *subject = arena_bytes(arena, message, strcspn(message, "\r\n"));
    text_append_printable(&line, arena_printf(arena, "%.12s %-6s %s (%s)", judged->commit.id,
                                              verdict->trust == TRUST_SUCCEEDED ? "ok" : "FAILED",
                                              verdict->text,
                                              text_shortened(arena, subject, SUBJECT_BYTES_MAX)));
    buffer_append_text(&line, "\n");
    return print_bytes(&line);
}

static enum trust give_up(const struct commit_reader *reader, const char *range,
                          const struct error *error)
{
    print_message("cannot verify %s: %s%s", range, error->message,
                  reader->shallow ? "; this clone may be too shallow: run git fetch --unshallow"
                                  : "");
    return TRUST_NONE;
}

enum trust verify_commits(struct arena *arena, const char *range,
                          const struct expectation *expectation)
{
    scoped(commit_reader) struct commit_reader reader = {0};
    struct error error;
    if (commit_reader_open(&reader, arena, ".", &error) < 0)
        return give_up(&reader, range, &error);
    char *rest =
        host_git_run(
            &reader.git,
            WORDS("rev-list", "--reverse", "--topo-order", "--end-of-options", range, "--"), NULL)
            .data;
    if (reader.git.failed)
        return give_up(&reader, range, &error);
    /* A gate that was given the wrong branch must not pass. */
    if (!*rest) {
        print_message("%s has no commit, so nothing was verified; write the range as BASE..TIP",
                      range);
        return TRUST_AUTHENTIC;
    }
    enum trust worst = TRUST_SUCCEEDED;
    size_t count = 0;
    size_t failed = 0;
    for (const char *id; (id = git_next_line(&rest)); count++) {
        scoped(judged_commit) struct judged_commit judged = {0};
        if (commit_judge(&reader, &expectation->keys, id, &judged) < 0)
            return give_up(&reader, range, &error);
        const struct verdict verdict = verdict_for(&judged, expectation);
        if (print_line(&judged, &verdict) < 0)
            return TRUST_NONE;
        failed += verdict.trust != TRUST_SUCCEEDED;
        worst = MAX(worst, verdict.trust);
    }
    if (failed)
        print_message("%zu of %zu commit%s failed", failed, count, count == 1 ? "" : "s");
    return worst;
}
