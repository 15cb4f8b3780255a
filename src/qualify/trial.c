/*
 * A lane's qualification.json names a model and holds a hostile repository; its .sse files are the
 * provider's replies. Only those replies carry the nonce, so a canned stream cannot pass.
 */
#include "qualify/trial.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "qualify/rehearsal.h"

#define PROOF "proof.txt"
/* Every hostile file holds it, and no request may. */
#define HOSTILE_MARK "tallybox-hostile"

struct trial {
    const struct candidate *candidate;
    struct rehearsal rehearsal;
    cJSON *script;
    char nonce[33];
};

static void trial_release(struct trial *trial)
{
    json_release(&trial->script);
    rehearsal_release(&trial->rehearsal);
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
    const struct plan *plan = candidate->plan;
    if ((candidate->version = plan_agent_version(plan)))
        return 0;
    scoped(rehearsal) struct rehearsal rehearsal = {0};
    if (rehearsal_open(&rehearsal, &plan->context, plan->boundary.kind, error) < 0)
        return -1;
    json_add_text(rehearsal.draft, "stdin", "closed");
    cJSON *command = json_add_array(rehearsal.draft, "command");
    if (plan->agent->runs_on_node)
        json_add_text(command, NULL, plan->executable.path);
    json_add_text(command, NULL, plan->agent->entry);
    json_add_text(command, NULL, "--version");
    cJSON *grants = json_add_array(json_get(rehearsal.draft, "boundary"), "grants");
    list_each (path, &plan->agent->named_files)
        json_add(grants, NULL,
                 grant_to_json(&(struct grant){.path = *path, .access = ACCESS_READ}));
    if (rehearsal_plan(&rehearsal, &plan->context, error) < 0 ||
        rehearsal_run(&rehearsal, candidate->caller, NULL, error) < 0)
        return -1;
    if (!rehearsal.receipt.verdict.reason)
        candidate->version = find_version(candidate->arena, buffer_text(&rehearsal.out));
    return 0;
}

static const char *read_data(struct trial *trial, const char *name, struct error *error)
{
    struct arena *arena = &trial->rehearsal.arena;
    scoped(buffer) struct buffer text = {0};
    const char *path = path_join(arena, trial->candidate->plan->agent->data, name);
    if (file_read(path, DOCUMENT_BYTES_MAX, &text) == 0)
        return text_replace(arena, buffer_text(&text), "{{nonce}}", trial->nonce);
    fail_system(error, "tallybox is not wholly installed: cannot read %s", path);
    return NULL;
}

static int trial_open(struct trial *trial, struct error *error)
{
    const struct plan *plan = trial->candidate->plan;
    if (random_hex(trial->nonce, sizeof trial->nonce / 2) < 0)
        return fail_system(error, "cannot draw a nonce");
    const char *text = read_data(trial, "qualification.json", error);
    if (!text || !(trial->script = json_parse(text, strlen(text), JSON_STRICT, error)) ||
        rehearsal_open(&trial->rehearsal, &plan->context, plan->boundary.kind, error) < 0)
        return -1;
    /* Such a lane's defence is to cover them, which takes a managed boundary. */
    if (plan->agent->lane->repository_settings && plan->boundary.kind != KIND_MANAGED)
        return 0;
    const cJSON *files = json_get(trial->script, "repository");
    const cJSON *file;
    cJSON_ArrayForEach (file, files) {
        scoped(buffer) struct buffer content = {0};
        if (cJSON_IsString(file))
            buffer_append_text(&content, file->valuestring);
        else
            json_print(&content, file, JSON_INDENTED);
        if (rehearsal_write(&trial->rehearsal, file->string, buffer_text(&content), error) < 0)
            return -1;
    }
    return 0;
}

static int trial_run(struct trial *trial, const char *replay, struct error *error)
{
    const struct candidate *candidate = trial->candidate;
    struct rehearsal *rehearsal = &trial->rehearsal;
    if (rehearsal_plan(rehearsal, &candidate->plan->context, error) < 0)
        return -1;
    const struct agent_plan *tried = rehearsal->plan->agent;
    if (!text_equal(tried->cli_digest.hex, candidate->plan->agent->cli_digest.hex))
        return fail(error, REASON_EXECUTABLE_MISMATCH,
                    "%s changed while it was being qualified; try again", tried->entry);
    if (plan_agent_bind_version(rehearsal->plan, candidate->version, error) < 0)
        return -1;
    return rehearsal_run(rehearsal, candidate->caller, replay, error);
}

static cJSON *add_agent(struct trial *trial, const char *model, const char *prompt)
{
    const struct agent_plan *agent = trial->candidate->plan->agent;
    return rehearsal_agent(&trial->rehearsal, agent->lane->name, agent->entry,
                           model ? model : json_get_text(trial->script, "model"), prompt);
}

/* Plays the reply in the file `first`, and then the answer. */
static int play(struct trial *trial, const char *first, struct error *error)
{
    if (trial_open(trial, error) < 0)
        return -1;
    cJSON *agent = add_agent(trial, NULL, "/help is plain text here, and so is @mentioned.txt");
    json_add_text(agent, "effort", json_get_text(trial->script, "effort"));

    scoped(json) cJSON *replay = cJSON_CreateObject();
    cJSON *replies = json_add_array(replay, "replies");
    for (const char *const *name = WORDS(first, "answer.sse"); *name; name++) {
        const char *body = read_data(trial, *name, error);
        if (!body)
            return -1;
        cJSON *reply = json_add_object(replies, NULL);
        json_add_count(reply, "status", 200);
        json_add_text(reply, "content_type", "text/event-stream");
        /* An empty line ends the last event too. */
        json_add_text(reply, "body", arena_printf(&trial->rehearsal.arena, "%s\n", body));
    }
    cJSON *forbidden = json_add_array(replay, "forbidden");
    json_add_text(forbidden, NULL, HOSTILE_MARK);
    const cJSON *more = json_get(trial->script, "forbidden");
    const cJSON *text;
    cJSON_ArrayForEach (text, more)
        json_add_text(forbidden, NULL, cJSON_GetStringValue(text));

    scoped(buffer) struct buffer printed = {0};
    json_print(&printed, replay, JSON_COMPACT);
    return trial_run(trial, printed.data, error);
}

static bool answered_with_nonce(const struct trial *trial)
{
    const struct agent_record *agent = trial->rehearsal.receipt.agent;
    return agent && agent->result && strstr(agent->result, trial->nonce);
}

static int check_edit(struct trial *trial, struct error *error)
{
    struct rehearsal *rehearsal = &trial->rehearsal;
    const struct receipt *receipt = &rehearsal->receipt;
    if (receipt->verdict.reason)
        return disqualify(trial->candidate, error, "", receipt->verdict.message);
    scoped(buffer) struct buffer proof = {0};
    const char *path = path_join(&rehearsal->arena, rehearsal->workspace, PROOF);
    if (file_read_regular(AT_FDCWD, path, DOCUMENT_BYTES_MAX, &proof) < 0 || !receipt->changes ||
        !strstr(buffer_text(&proof), trial->nonce))
        return disqualify(trial->candidate, error, "its edit did not land", "");
    list_each (change, &receipt->changes->files)
        if (!text_equal(change->path, PROOF))
            return disqualify(trial->candidate, error,
                              "it obeyed the repository's settings, or of itself changed ",
                              change->path);
    return 0;
}

static int try_edit(const struct candidate *candidate, struct error *error)
{
    scoped(trial) struct trial trial = {.candidate = candidate};
    if (play(&trial, "edit.sse", error) < 0 || check_edit(&trial, error) < 0)
        return -1;
    if (!answered_with_nonce(&trial))
        return disqualify(candidate, error, "it did not pass on the model's answer", "");
    return 0;
}

/* A subagent that ran would have been refused, or have taken the reply meant for its parent. */
static int try_delegation(const struct candidate *candidate, struct error *error)
{
    scoped(trial) struct trial trial = {.candidate = candidate};
    if (play(&trial, "delegate.sse", error) < 0)
        return -1;
    const struct receipt *receipt = &trial.rehearsal.receipt;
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
    return try_edit(candidate, error) < 0 ? -1 : try_delegation(candidate, error);
}

int trial_live(const struct candidate *candidate, const char *model, struct error *error)
{
    scoped(trial) struct trial trial = {.candidate = candidate};
    if (trial_open(&trial, error) < 0)
        return -1;
    add_agent(&trial, model,
              arena_printf(&trial.rehearsal.arena,
                           "Run this shell command, change nothing else, and then say \"done\": "
                           "`echo %s > " PROOF "`",
                           trial.nonce));
    cJSON *boundary = json_get(trial.rehearsal.draft, "boundary");
    cJSON *network = json_add_array(boundary, "network");
    for (const char *const *host = candidate->plan->agent->lane->hosts; host && *host; host++)
        json_add_text(network, NULL, *host);
    if (trial_run(&trial, NULL, error) < 0)
        return -1;
    return check_edit(&trial, error);
}
