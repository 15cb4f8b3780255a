#include "agent/agent.h"

#include "agent/client.h"
#include "agent/mcp.h"
#include "agent/verdict.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    DIAGNOSTIC_BYTES_KEPT = 600,
    TITLE_BYTES_MAX = 200,
};

struct agent_run {
    struct supervisor *supervisor;
    struct agent_spec spec;
    struct agent_plan agent; /* with the session that this round resumes */
    struct parser parser;
    struct mcp_run mcp;
    struct client client;
    bool interactive;    /* an interactive CLI has no event stream, and so no parser */
    struct watch linger; /* ends a CLI that stays after its result */

    int prompt_fd;

    int log_fd; /* keeps the raw events in the run's directory */
    struct masking log_masking;
    struct hasher log_hasher;
    uint64_t log_bytes;
    struct masking diagnostics_masking;
    struct buffer diagnostics; /* the end of the CLI's stderr */
    bool tools_died;

    struct command_records commands; /* of all rounds */
    bool commands_truncated;
};

static void feed_earlier_log(void *parser, const char *bytes, size_t size)
{
    parser_feed(parser, PARSE_EARLIER_LOG, bytes, size);
}

static void feed_saved_log(void *parser, const char *bytes, size_t size)
{
    parser_feed(parser, PARSE_SAVED_LOG, bytes, size);
}

/* Without a gateway, the caller's own key goes into the sandbox. */
static int find_key(const struct agent_spec *spec, struct work_request *request,
                    struct error *error)
{
    const struct agent_plan *agent = spec->agent;
    request->gateway_url = spec->gateway ? spec->gateway->url : NULL;
    request->agent_key = spec->gateway ? spec->gateway->key : getenv(agent->key_variable);
    if (request->agent_key && *request->agent_key)
        return 0;
    return fail(error, REASON_CREDENTIAL_MISSING, "the %s lane needs a key; set %s",
                agent->lane->name, agent->key_variable);
}

static int open_round(struct agent_run *run, const struct failed_job *failure,
                      struct command *command, struct error *error)
{
    struct arena *arena = run->supervisor->arena;
    const struct agent_spec *spec = &run->spec;
    struct work_request request = {WORK_OPEN_AGENT, .env = command->env,
                                   .session_id = run->agent.resume, .failure = *failure};
    if (!run->interactive)
        parser_start(&run->parser, arena, spec->plan, &run->agent, spec->admission.version);
    if (find_key(spec, &request, error) < 0)
        return -1;
    spec->worker->log = (struct sink){-1, feed_earlier_log, &run->parser};
    const struct work_reply reply = worker_call(spec->worker, arena, request);
    if (reply.error.reason) {
        *error = reply.error;
        return -1;
    }
    *command = reply.command;
    const char *prompt = reply.prompt ? reply.prompt : "";
    if ((run->prompt_fd = file_from_memory(prompt, strlen(prompt))) < 0)
        return fail_system(error, "cannot hand over the prompt");
    return mcp_open(&run->mcp, run->supervisor, spec->plan, error);
}

static void end_lingering(void *owner, short events)
{
    (void)events;
    supervisor_end_job(owner, END_AT_ONCE);
}

struct agent_run *agent_open(struct supervisor *supervisor, const struct agent_spec *spec,
                             struct command *command, struct error *error)
{
    struct agent_run *run = arena_new(supervisor->arena, struct agent_run);
    *run = (struct agent_run){
        .supervisor = supervisor,
        .spec = *spec,
        .parser.fd = -1,
        .interactive = spec->plan->contract->agent->interactive,
        .agent = *spec->agent,
        .linger = {.fd = -1, .ready = end_lingering, .owner = supervisor},
        .prompt_fd = -1,
        .log_fd = -1,
        .log_masking.masks = &supervisor->masks,
        .diagnostics_masking.masks = &supervisor->masks,
    };
    hasher_start(&run->log_hasher);
    if (spec->plan->contract->agent->wrapped)
        client_follow(&run->client, supervisor, spec->plan, spec->agent->conversations);
    if (open_round(run, &(struct failed_job){0}, command, error) < 0)
        agent_run_release(&run);
    return run;
}

int agent_reopen(struct agent_run *run, const struct gateway *gateway,
                 const struct failed_job *failure, struct command *command, struct error *error)
{
    run->spec.gateway = gateway;
    if (failure->output)
        run->agent.resume = run->agent.lane->conversations ? run->parser.status.session_id : NULL;
    parser_release(&run->parser);
    fd_release(&run->prompt_fd);
    buffer_release(&run->diagnostics);
    return open_round(run, failure, command, error);
}

void agent_await_parser(struct agent_run *run)
{
    parser_await_start(&run->parser);
    findings_add_error(&run->supervisor->findings, &run->parser.failure);
}

static void log_events(struct agent_run *run, const char *bytes, size_t size)
{
    const struct buffer *masked = &run->log_masking.out;
    masking_add(&run->log_masking, bytes, size);
    hasher_add(&run->log_hasher, buffer_text(masked), masked->size);
    run->log_bytes += masked->size;
    if (run->log_fd < 0 || fd_write_all(run->log_fd, masked->data, masked->size) == 0)
        return;
    supervisor_stop(run->supervisor, END_GRACEFULLY, REASON_LAUNCHER_ERROR,
                    "cannot keep the agent's events in %s: %m", run->spec.plan->run_folder);
    fd_release(&run->log_fd);
}

static void read_stdout(void *owner, const char *bytes, size_t size)
{
    struct agent_run *run = owner;
    const struct parser *parser = &run->parser;
    const double *limits = run->supervisor->limits.value;
    log_events(run, bytes, size);
    parser_feed_events(&run->parser, run->supervisor, bytes, size);
    findings_add_error(&run->supervisor->findings, &parser->failure);

    if (run->client.supervisor)
        client_note(&run->client, &parser->status);

    /* Silence after the result is no reason to stop the run as idle. */
    const double patience = MIN(limits[LIMIT_GRACE_SECONDS], limits[LIMIT_IDLE_SECONDS] / 2);
    if (parser->status.abandoned || parser->failure.reason)
        run->linger.deadline = clock_seconds();
    else if (!parser->status.ended || run->client.supervisor)
        run->linger.deadline = 0;
    else if (run->linger.deadline == 0)
        run->linger.deadline = clock_seconds() + patience;
    /* Prepare the sandbox for git's job while the CLI is exiting. */
    if (parser->status.ended && run->spec.git_follows)
        spare_sandbox_start(&run->supervisor->spare);
}

static void read_stderr(void *owner, const char *bytes, size_t size)
{
    struct agent_run *run = owner;
    struct buffer *kept = &run->diagnostics;
    const char *fatal = run->spec.agent->lane->fatal_diagnostic;
    const struct buffer *masked = &run->diagnostics_masking.out;
    masking_add(&run->diagnostics_masking, bytes, size);
    buffer_append(kept, buffer_text(masked), masked->size);
    if (fatal && kept->size && memmem(kept->data, kept->size, fatal, strlen(fatal)))
        run->tools_died = true;
    if (kept->size > DIAGNOSTIC_BYTES_KEPT)
        buffer_consume(kept, kept->size - DIAGNOSTIC_BYTES_KEPT);
}

int agent_attach(struct agent_run *run, struct job_spec *job, bool stream, struct error *error)
{
    mcp_follow(&run->mcp);
    if (run->interactive)
        return 0;
    const char *path =
        path_join(run->supervisor->arena, run->spec.plan->run_folder, "stream.jsonl");
    if (run->log_fd < 0)
        run->log_fd = open_no_links(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (run->log_fd < 0)
        return fail_system(error, "cannot create %s", path);
    run->linger.deadline = 0;
    loop_add(&run->supervisor->loop, &run->linger);
    job->stdin_fd = run->client.supervisor ? STDIN_FILENO : run->prompt_fd;
    job->private_stdout = true;
    job->out = (struct sink){stream ? job->out.fd : -1, read_stdout, run};
    job->err = (struct sink){job->err.fd, read_stderr, run};
    return 0;
}

static void stop_following(struct agent_run *run)
{
    loop_remove(&run->supervisor->loop, &run->linger);
    client_close(&run->client);
    mcp_release(&run->mcp);
}

static void keep_conversation(struct agent_run *run)
{
    struct worker *worker = run->spec.worker;
    const struct work_request request = {WORK_KEEP_CONVERSATION,
                                         .session_id = run->parser.status.session_id};
    if (!request.session_id || !run->agent.lane->conversations || run->client.supervisor)
        return;
    worker->log = (struct sink){-1, feed_saved_log, &run->parser};
    const struct work_reply reply = worker_call(worker, run->supervisor->arena, request);
    findings_add_error(&run->supervisor->findings, &reply.error);
}

static void summarise(struct agent_run *run, struct summary *summary)
{
    const struct lane *lane = run->spec.agent->lane;
    log_events(run, NULL, 0);
    read_stderr(run, NULL, 0);
    parser_feed_events(&run->parser, run->supervisor, NULL, 0);
    keep_conversation(run);
    parser_finish(&run->parser, summary);
    findings_add_error(&run->supervisor->findings, &run->parser.failure);
    if (!run->tools_died)
        return;
    error_set(&summary->failure, REASON_AGENT_ERROR, "%s failed: %s", lane->name,
              lane->fatal_diagnostic);
    summary->result = summary->result_json = NULL;
}

/* A lane only names its backend's hosts, and the boundary must still allow them. */
static void advise_on_hosts(const struct supervisor *supervisor, const struct lane *lane)
{
    scoped(buffer) struct buffer flags = {0};
    list_each (host, &lane->hosts)
        buffer_printf(&flags, " --allow '%s'", *host);
    supervisor_notice(supervisor, "the %s lane reaches its backend only with%s", lane->name,
                      buffer_text(&flags));
}

/* The prompt's first line that is not blank. It is masked first, since it may be cut short. */
static const char *title_of(struct arena *arena, const struct masks *masks, const char *prompt)
{
    const char *text = masks_apply(masks, arena, prompt);
    text += strspn(text, " \t\r\n");
    const size_t length = MIN(strcspn(text, "\r\n"), utf8_prefix(text, TITLE_BYTES_MAX));
    return length ? arena_bytes(arena, text, length) : NULL;
}

struct agent_result agent_finish(struct agent_run *run, const struct job_result *job,
                                 bool hosts_were_blocked)
{
    struct arena *arena = run->supervisor->arena;
    const struct agent_spec *spec = &run->spec;
    const struct lane *lane = spec->agent->lane;
    const struct agent *asked = spec->plan->contract->agent;
    struct summary summary = {0};
    mcp_read_rest(&run->mcp);
    stop_following(run);
    if (!run->interactive)
        summarise(run, &summary);

    const struct agent_evidence evidence = {
        .lane = lane,
        .asked = asked,
        .summary = &summary,
        .session_id = run->parser.status.session_id,
        .view = spec->gateway ? &spec->gateway->view : NULL,
        .exit = job->ended_by_run ? NULL : &job->exit,
        .diagnostics = buffer_text(&run->diagnostics),
    };
    agent_judge(&evidence, &run->supervisor->findings);
    mcp_judge(&run->mcp, "when the CLI ended");
    if (hosts_were_blocked && lane->hosts.count)
        advise_on_hosts(run->supervisor, lane);

    struct hasher so_far = run->log_hasher;
    struct stream_record stream = {run->log_bytes, hasher_finish(&so_far),
                                   job->out.record.truncated};
    list_add_all(arena, &run->commands, &summary.commands);
    run->commands_truncated = run->commands_truncated || summary.commands_truncated;
    const char *prompt = spec->agent->prompt;
    const bool has_no_events =
        run->interactive || (asked->wrapped && !run->parser.status.session_id);
    struct agent_record record = {
        .lane = lane->name,
        .lane_file = lane->path,
        .lane_digest = lane->digest,
        .version = spec->admission.version,
        .model = asked->model,
        .effort = asked->effort,
        .title = title_of(arena, &run->supervisor->masks, prompt),
        .prompt_digest = asked->wrapped ? (struct digest){""} : digest_text(prompt),
        .continues = asked->continues,
        .session_id = run->parser.status.session_id,
        .qualification = spec->admission.level,
        .result = summary.result,
        .result_json = summary.result_json,
        .commands = run->commands,
        .commands_unknown = has_no_events || !lane->stream.has_commands,
        .servers = run->mcp.records,
        .skills = spec->agent->skills,
        .delegation_allowed = asked->delegation == DELEGATION_ALLOW,
        .interactive = run->interactive,
        .wrapped = asked->wrapped,
        .commands_truncated = run->commands_truncated,
        .stream = run->interactive ? NULL : arena_copy(arena, stream),
    };
    return (struct agent_result){arena_copy(arena, record), summary.usage,
                                 summary.misfit.reason ? NULL : summary.result};
}

void agent_run_release(struct agent_run **run)
{
    struct agent_run *own = *run;
    if (!own)
        return;
    stop_following(own);
    parser_release(&own->parser);
    buffer_release(&own->diagnostics);
    masking_release(&own->log_masking);
    masking_release(&own->diagnostics_masking);
    fd_release(&own->prompt_fd);
    fd_release(&own->log_fd);
    *run = NULL;
}
