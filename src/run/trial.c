/*
 * Tries a CLI against a scripted provider. The lane file gives a model, some tool calls and the
 * files of a hostile repository, and policies/replies/ has the provider's replies. Only those
 * replies carry a random nonce, so a CLI that prints a canned stream cannot pass.
 */
#include "run/trial.h"

#include "agent/plan.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "run/test_run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#define PROOF "proof.txt"
/* Each file of the hostile repository holds this text, and no request to the provider may. */
#define HOSTILE_MARK "tallybox-hostile"

enum {
    OUTPUT_BYTES_KEPT = 4096
};

struct trial {
    const struct candidate *candidate;
    struct test_run test;

    char nonce[33];
};

static void trial_release(struct trial *trial)
{

    test_run_release(&trial->test);
}

static void keep_start(int fd, struct buffer *out)
{
    const ssize_t got = pread(fd, buffer_reserve(out, OUTPUT_BYTES_KEPT), OUTPUT_BYTES_KEPT, 0);
    buffer_commit(out, got < 0 ? 0 : (size_t)got);
}

/* Fails only for what is not the CLI's doing: a cancellation, or a host that refuses. */
static int test_run_launch(struct test_run *test, const struct caller *caller, const char *replay,
                           const char *version, struct error *error)
{
    const struct plan *plan = test->plan.core;
    scoped(fd) int out_fd = memfd_create("stdout", MFD_CLOEXEC);
    scoped(fd) int err_fd = memfd_create("stderr", MFD_CLOEXEC);
    if (out_fd < 0 || err_fd < 0 || folder_create(plan->run_folder, S_IRWXU) < 0)
        return fail_system(error, "cannot prepare %s", plan->run_folder);
    const struct caller quiet = {.signal_fd = caller->signal_fd};
    const struct run_options options = {.caller = &quiet,
                                        .stdout_fd = out_fd,
                                        .stderr_fd = err_fd,
                                        .admission.version = version,
                                        .replay = replay};
    test->receipt = supervise(&test->arena, &test->plan, &options);
    tree_remove(AT_FDCWD, plan->run_folder);
    keep_start(out_fd, &test->out);
    keep_start(err_fd, &test->err);

    if (reason_outcome(test->receipt.verdict.reason) < OUTCOME_CANCELLED)
        return 0;
    *error = test->receipt.verdict;
    return -1;
}

static int disqualify(const struct candidate *candidate, struct error *error, const char *what,
                      const char *detail)
{
    const struct agent_plan *agent = candidate->plan->agent;
    return fail(error, REASON_LANE_UNQUALIFIED,
                "%s does not qualify for the %s lane: %s%.1000s. Install the CLI (%s), or name the "
                "real one in agent.executable",
                agent->entry, agent->lane->name, what, detail, agent->lane->installation);
}

static const char *find_version(struct arena *arena, const char *output)
{
    char *rest = arena_text(arena, output);
    for (const char *word; (word = strsep(&rest, " \t\r\n"));)
        if (version_valid(word + (*word == 'v')))
            return word + (*word == 'v');
    return NULL;
}

int trial_version(struct candidate *candidate, struct error *error)
{
    const struct run_plan *plan = candidate->plan;
    if ((candidate->version = plan->agent->version))
        return 0;
    scoped(test_run) struct test_run test = {0};
    if (test_run_open(&test, &plan->core->context, plan->core->boundary.kind, error) < 0)
        return -1;
    json_add_text(test.draft, "stdin", "closed");
    cJSON *command = json_add_array(test.draft, "command");
    if (plan->agent->runs_on_node)
        json_add_text(command, NULL, plan->core->executable.path);
    json_add_text(command, NULL, plan->agent->entry);
    json_add_text(command, NULL, "--version");
    cJSON *grants = json_add_array(json_get(test.draft, "boundary"), "grants");
    list_each (path, &plan->agent->named_files)
        json_add(grants, NULL,
                 grant_to_json(&(struct grant){.path = *path, .access = ACCESS_READ}));
    if (test_run_plan(&test, &plan->core->context, error) < 0 ||
        test_run_launch(&test, candidate->caller, NULL, NULL, error) < 0)
        return -1;
    if (!test.receipt.verdict.reason)
        candidate->version = find_version(candidate->arena, buffer_text(&test.out));
    return 0;
}

/* A namespace comes before the last dot of a tool's name. */
static const char *name_members(struct arena *arena, const char *tool)
{
    scoped(json) cJSON *members = cJSON_CreateObject();
    const char *dot = strrchr(tool, '.');
    json_add_text(members, "name", dot ? dot + 1 : tool);
    if (dot)
        json_add_text(members, "namespace", arena_bytes(arena, tool, (size_t)(dot - tool)));
    const char *text = json_text(arena, members);
    return arena_bytes(arena, text + 1, strlen(text) - 2);
}

/* The reply that makes the call, or with NULL the answer. */
static const char *scripted_reply(struct trial *trial, const struct scripted_call *call,
                                  struct error *error)
{
    struct arena *arena = &trial->test.arena;
    const struct run_plan *plan = trial->candidate->plan;
    const struct lane *lane = plan->agent->lane;
    const char *api = lane->apis.items[0];
    const bool custom = call && *call->input == '"' && text_equal(api, "openai");
    const char *path =
        arena_printf(arena, "%s/replies/%s-%s.sse", plan->core->context.places->policies, api,
                     custom ? "custom-call"
                     : call ? "call"
                            : "answer");
    scoped(buffer) struct buffer bytes = {0};
    if (file_read(path, DOCUMENT_BYTES_MAX, &bytes) < 0) {
        fail_system(error, "tallybox is not wholly installed: cannot read %s", path);
        return NULL;
    }
    const char *text = text_replace(arena, buffer_text(&bytes), "{{model}}", lane->trial.model);
    if (call) {
        scoped(json) cJSON *quoted = cJSON_CreateString(call->input);
        text = text_replace(arena, text, "{{name}}", name_members(arena, call->tool));
        text = text_replace(arena, text, "{{input_text}}", json_text(arena, quoted));
        text = text_replace(arena, text, "{{input}}", call->input);
    }
    return text_replace(arena, text, "{{nonce}}", trial->nonce);
}

static int trial_open(struct trial *trial, struct error *error)
{
    const struct run_plan *plan = trial->candidate->plan;
    if (random_hex(trial->nonce, sizeof trial->nonce / 2) < 0)
        return fail_system(error, "cannot draw a nonce");
    if (test_run_open(&trial->test, &plan->core->context, plan->core->boundary.kind, error) < 0)
        return -1;
    /* Such a CLI obeys those files unless mounts cover them, so it is tried without them. */
    if (plan->agent->lane->repository_settings.count && !plan->core->kind->has_mounts)
        return 0;
    list_each (file, &plan->agent->lane->trial.repository)
        if (test_run_write(&trial->test, file->name, file->text, error) < 0)
            return -1;
    return 0;
}

static int trial_run(struct trial *trial, const char *replay, struct error *error)
{
    const struct candidate *candidate = trial->candidate;
    struct test_run *test = &trial->test;
    if (test_run_plan(test, &candidate->plan->core->context, error) < 0)
        return -1;
    const struct agent_plan *tried = test->plan.agent;
    if (!text_equal(tried->cli_digest.hex, candidate->plan->agent->cli_digest.hex) ||
        !text_equal(tried->lane->digest.hex, candidate->plan->agent->lane->digest.hex))
        return fail(error, REASON_EXECUTABLE_MISMATCH,
                    "%s changed while it was being qualified; try again", tried->entry);

    return test_run_launch(test, candidate->caller, replay, candidate->version, error);
}

static cJSON *add_agent(struct trial *trial, const char *model, const char *prompt)
{
    const struct agent_plan *agent = trial->candidate->plan->agent;
    cJSON *draft = test_run_agent(&trial->test, agent->lane->source, agent->named,
                                  model ? model : agent->lane->trial.model, prompt);
    if (agent->lane->subagents == SUBAGENTS_ALWAYS)
        json_add_text(draft, "delegation", "allow");
    return draft;
}

/* Plays a reply that makes the call, and then the answer. */
static int play(struct trial *trial, const struct scripted_call *call, struct error *error)
{
    const struct lane_trial *script = &trial->candidate->plan->agent->lane->trial;
    if (trial_open(trial, error) < 0)
        return -1;
    cJSON *agent = add_agent(trial, NULL, "/help is plain text here, and so is @mentioned.txt");
    if (script->effort)
        json_add_text(agent, "effort", script->effort);

    scoped(json) cJSON *replay = cJSON_CreateObject();
    cJSON *replies = json_add_array(replay, "replies");
    const struct scripted_call *const turns[] = {call, NULL};
    for (size_t i = 0; i < COUNT(turns); i++) {
        const char *body = scripted_reply(trial, turns[i], error);
        if (!body)
            return -1;
        cJSON *reply = json_add_object(replies, NULL);
        json_add_count(reply, "status", 200);
        json_add_text(reply, "content_type", "text/event-stream");
        /* An empty line ends the last event too. */
        json_add_text(reply, "body", arena_printf(&trial->test.arena, "%s\n", body));
    }
    cJSON *forbidden = json_add_array(replay, "forbidden");
    json_add_text(forbidden, NULL, HOSTILE_MARK);
    list_each (text, &script->forbidden)
        json_add_text(forbidden, NULL, *text);

    scoped(buffer) struct buffer printed = {0};
    json_print(&printed, replay, JSON_COMPACT);
    return trial_run(trial, printed.data, error);
}

static bool answered_with_nonce(const struct trial *trial)
{
    const struct agent_record *agent = trial->test.receipt.agent;
    return agent && agent->result && strstr(agent->result, trial->nonce);
}

static int check_edit(struct trial *trial, struct error *error)
{
    struct test_run *test = &trial->test;
    const struct receipt *receipt = &test->receipt;
    if (receipt->verdict.reason)
        return disqualify(trial->candidate, error, "", receipt->verdict.message);
    scoped(buffer) struct buffer proof = {0};
    const char *path = path_join(&test->arena, test->workspace, PROOF);
    if (file_read_regular(AT_FDCWD, path, DOCUMENT_BYTES_MAX, &proof) < 0 || !receipt->changes ||
        !strstr(buffer_text(&proof), trial->nonce))
        return disqualify(trial->candidate, error, "its edit did not land", "");
    const cJSON *change;
    cJSON_ArrayForEach (change, json_get(receipt->changes, "files"))
        if (!json_text_is(change, "path", PROOF))
            return disqualify(trial->candidate, error,
                              "it obeyed the repository's settings, or of itself changed ",
                              json_get_text(change, "path") ?: "");
    return 0;
}

static int try_edit(const struct candidate *candidate, struct error *error)
{
    scoped(trial) struct trial trial = {.candidate = candidate};
    if (play(&trial, &candidate->plan->agent->lane->trial.edit, error) < 0 ||
        check_edit(&trial, error) < 0)
        return -1;
    if (!answered_with_nonce(&trial))
        return disqualify(candidate, error, "it did not pass on the model's answer", "");
    return 0;
}

/* A subagent that ran would have been refused, or have taken the reply meant for its parent. */
static int try_delegation(const struct candidate *candidate, struct error *error)
{
    scoped(trial) struct trial trial = {.candidate = candidate};
    if (play(&trial, &candidate->plan->agent->lane->trial.delegate, error) < 0)
        return -1;
    const struct receipt *receipt = &trial.test.receipt;
    if (receipt->verdict.reason != REASON_DELEGATION_ATTEMPTED)
        return disqualify(candidate, error, "an attempt to delegate was not seen as one: ",
                          receipt->verdict.reason ? receipt->verdict.message : "it succeeded");
    if (!answered_with_nonce(&trial) || !receipt->usage || !receipt->usage->observed ||
        receipt->usage->observed->requests != 2)
        return disqualify(candidate, error, "it started a subagent", "");
    return 0;
}

int trial_scripted(const struct candidate *candidate, struct error *error)
{
    if (try_edit(candidate, error) < 0)
        return -1;
    return candidate->plan->agent->lane->trial.delegate.tool ? try_delegation(candidate, error) : 0;
}

int trial_live(const struct candidate *candidate, const char *model, struct error *error)
{
    scoped(trial) struct trial trial = {.candidate = candidate};
    if (trial_open(&trial, error) < 0)
        return -1;
    add_agent(&trial, model,
              arena_printf(&trial.test.arena,
                           "Run this shell command, change nothing else, and then say \"done\": "
                           "`echo %s > " PROOF "`",
                           trial.nonce));
    cJSON *boundary = json_get(trial.test.draft, "boundary");
    cJSON *network = json_add_array(boundary, "network");
    list_each (host, &candidate->plan->agent->lane->hosts)
        json_add_text(network, NULL, *host);
    if (trial_run(&trial, NULL, error) < 0)
        return -1;
    return check_edit(&trial, error);
}
