#include "supervise/agent.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "supervise/agent_run.h"
#include "supervise/network.h"

#include <sys/file.h>

enum {
    DIAGNOSTIC_BYTES_KEPT = 600,
    PROGRESS_COMMAND_BYTES = 200,
};

static const double progress_seconds = 0.25;

/* The lock is on the folder itself, so nothing is left in it and a dead run holds nothing. */
static int lock_folder(const char *path, const char *what, int *lock, struct error *error)
{
    *lock = open_no_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return fail_system(error, "cannot lock the %s %s", what, path);
    return fail(
        error, REASON_WORKSPACE_BUSY,
        "another agent's run is writing to the %s %s; wait for it, or give this run its own", what,
        path);
}

static int take_locks(struct run *run, struct error *error)
{
    const struct plan *plan = run->plan;
    const char *state = plan->agent->state;
    if ((plan->boundary.kind == KIND_BYPASS ||
         authority_access(&plan->authority, plan->workspace) == ACCESS_WRITE) &&
        lock_folder(plan->workspace, "workspace", &run->agent->workspace_lock, error) < 0)
        return -1;
    if (!state)
        return 0;
    /* A link that appeared since planning is refused, not followed. */
    scoped(fd) int state_fd = folder_open_created(AT_FDCWD, state);
    if (state_fd < 0)
        return fail_system(error, "cannot create agent.state, %s", state);
    return lock_folder(state, "state folder", &run->agent->state_lock, error);
}

static int prepare_home(struct run *run, struct error *error)
{
    const struct agent_plan *plan = run->plan->agent;
    const char *resume = run->plan->contract->agent->resume;
    const char *folder = plan_agent_reads_conversation(run->plan)
                             ? path_join(run->arena, plan->host_home, plan->lane->conversations)
                             : plan->host_home;
    if (folder_create(folder, S_IRWXU) < 0)
        return fail_system(error, "cannot create %s", folder);
    if (!resume)
        return 0;
    const struct conversation conversation = plan_agent_conversation(run->plan, resume);
    if (conversation_restore(&conversation, error) < 0)
        return -1;
    if (plan->lane->read_earlier)
        run->agent->restored_bytes =
            conversation_read(&conversation, 0, plan->lane->read_earlier, &run->agent->transcript);
    return 0;
}

static int give_key(const struct run *run, struct launch *launch, struct error *error)
{
    const struct gateway_address *gateway = network_gateway_address(run);
    const struct lane *lane = run->plan->agent->lane;
    if (gateway) {
        launch->url = gateway->url;
        launch->key = gateway->key;
        launch->key_variable = run->plan->provider->key_env;
        return 0;
    }
    launch->key_variable = lane_key_variable(lane);
    launch->key = getenv(launch->key_variable);
    if (launch->key && *launch->key)
        return 0;
    return fail(error, REASON_CREDENTIAL_MISSING, "the %s lane needs a key; set %s", lane->name,
                launch->key_variable);
}

static int render_launch(struct run *run, struct error *error)
{
    const struct agent_plan *plan = run->plan->agent;
    struct launch launch = {
        .arena = run->arena,
        .agent = run->plan->contract->agent,
        .data = plan->data,
        .host_home = plan->host_home,
        .home = plan->home,
        .cwd = run->plan->cwd,
        .folders = plan->folders,
        .instructions = plan->instructions,
        .schema = run->agent->schema,
        .prompt = plan->prompt,
        .env = &run->env,
    };
    if (give_key(run, &launch, error) < 0)
        return -1;
    plan->lane->render(&launch);
    if (launch.error.reason) {
        *error = launch.error;
        return -1;
    }

    run->argv = (struct strings){0};
    if (plan->runs_on_node) {
        list_add(run->arena, &run->argv, run->plan->executable.path);
        /* It would warn of the proxy variables, and die of an OpenSSL file that it may not read. */
        list_add(run->arena, &run->argv, "--no-warnings");
        list_add(run->arena, &run->argv, "--openssl-config=/dev/null");
        list_add_all(run->arena, &run->argv, &launch.node_arguments);
    }
    list_add(run->arena, &run->argv, plan->entry);
    list_add_all(run->arena, &run->argv, &launch.arguments);
    run->stdin_fd = file_from_memory(launch.prompt, strlen(launch.prompt));
    return run->stdin_fd < 0 ? fail_system(error, "cannot hand over the prompt") : 0;
}

static void end_lingering(void *owner, short events)
{
    (void)events;
    run_end(owner, END_AT_ONCE);
}

static void show_progress(void *owner, short events)
{
    (void)events;
    struct run *run = owner;
    const double now = clock_seconds();
    const unsigned elapsed = (unsigned)(now - run->started);
    scoped(buffer) struct buffer line = {0};
    buffer_printf(&line, "%s %u:%02u", run->agent->record->lane, elapsed / 60, elapsed % 60);

    const struct gateway_view *view = network_gateway_view(run);
    const double budget = run->plan->limits.value[LIMIT_TOKENS];
    if (view) {
        buffer_printf(&line, "  %ju", (uintmax_t)tokens_total(&view->usage.tokens));
        if (isfinite(budget))
            buffer_printf(&line, "/%.0f", budget);
        buffer_append_text(&line, " tokens");
    }
    const char *command = transcript_current_command(&run->agent->transcript);
    if (command)
        buffer_printf(&line, "  $ %.*s", PROGRESS_COMMAND_BYTES, command);
    run->options->caller->progress(line.data);
    run->agent->progress.deadline = now + progress_seconds;
}

static bool shows_progress(const struct run *run)
{
    return run->options->caller && run->options->caller->progress;
}

static void start_following(struct run *run)
{
    const struct agent *agent = run->plan->contract->agent;
    const struct agent_plan *plan = run->plan->agent;
    struct agent_run *own = run->agent = arena_new(run->arena, struct agent_run);
    own->workspace_lock = own->state_lock = -1;
    own->record = arena_new(run->arena, struct agent_record);
    *own->record = (struct agent_record){
        .lane = plan->lane->name,
        .version = plan_agent_version(run->plan),
        .model = agent->model,
        .effort = agent->effort,
        .qualification = run->options->qualification,
    };
    transcript_start(&own->transcript, run->arena, plan->lane, agent, own->record);
    own->linger = (struct watch){.fd = -1, .ready = end_lingering, .owner = run};
    own->progress = (struct watch){.fd = -1, .ready = show_progress, .owner = run};
    if (shows_progress(run))
        own->progress.deadline = clock_seconds();
    loop_add(&run->loop, &own->linger);
    loop_add(&run->loop, &own->progress);
}

static void stop_following(struct run *run)
{
    loop_remove(&run->loop, &run->agent->linger);
    loop_remove(&run->loop, &run->agent->progress);
    if (shows_progress(run))
        run->options->caller->progress(NULL);
}

int agent_open(struct run *run, struct error *error)
{
    const char *schema = run->plan->agent->schema;
    start_following(run);
    if (schema && !(run->agent->schema = json_parse(schema, strlen(schema), JSON_STRICT, error)))
        return -1;
    if (take_locks(run, error) < 0 || prepare_home(run, error) < 0)
        return -1;
    return render_launch(run, error);
}

void agent_read_stdout(struct run *run, const char *bytes, size_t size)
{
    struct agent_run *own = run->agent;
    event_reader_feed(&own->transcript.reader, bytes, size);
    if (own->transcript.abandoned) {
        own->linger.deadline = clock_seconds();
    } else if (!own->transcript.ended) {
        own->linger.deadline = 0;
    } else if (own->linger.deadline == 0) {
        /* Silence after the result is no reason to stop the run as idle. */
        const double grace = run->plan->limits.value[LIMIT_GRACE_SECONDS];
        const double quiet = run->plan->limits.value[LIMIT_IDLE_SECONDS] / 2;
        own->linger.deadline = clock_seconds() + (grace < quiet ? grace : quiet);
    }
}

void agent_read_stderr(struct run *run, const char *bytes, size_t size)
{
    struct buffer *kept = &run->agent->diagnostics;
    const char *fatal = run->plan->agent->lane->fatal_diagnostic;
    buffer_append(kept, bytes, size);
    if (fatal && kept->size && memmem(kept->data, kept->size, fatal, strlen(fatal)))
        transcript_fail(&run->agent->transcript, fatal);
    if (kept->size > DIAGNOSTIC_BYTES_KEPT)
        buffer_consume(kept, kept->size - DIAGNOSTIC_BYTES_KEPT);
}

static void keep_conversation(struct run *run)
{
    struct agent_run *own = run->agent;
    const struct agent_plan *plan = run->plan->agent;
    if (!own->record->session_id)
        return;
    const struct conversation conversation =
        plan_agent_conversation(run->plan, own->record->session_id);
    if (plan->lane->read_saved)
        conversation_read(&conversation, own->restored_bytes, plan->lane->read_saved,
                          &own->transcript);
    struct error error;
    if (plan->state && conversation_save(&conversation, &error) < 0)
        run_judge(run, REASON_AGENT_ERROR, "%s", error.message);
}

void agent_finish(struct run *run, const struct exit_record *exit,
                  const struct stream_record *stream)
{
    stop_following(run);
    event_reader_finish(&run->agent->transcript.reader);
    keep_conversation(run);
    run->agent->record->stream = stream;
    run->receipt->agent = run->agent->record;
    agent_judge(run, exit);
}

/* A model's words must not steer the terminal that shows them. */
static const char *for_terminal(struct arena *arena, const char *text)
{
    scoped(buffer) struct buffer shown = {0};
    for (char *line = arena_text(arena, text); *line;) {
        const size_t length = strcspn(line, "\n\t");
        const char spacing = line[length];
        line[length] = '\0';
        text_append_printable(&shown, line);
        buffer_append(&shown, &spacing, spacing != '\0');
        line += length + (spacing != '\0');
    }
    return arena_text(arena, buffer_text(&shown));
}

const char *agent_answer(const struct run *run)
{
    if (!run->agent || (run->agent->schema && !run_succeeding(run)))
        return NULL;
    const char *answer = run->agent->answer;
    return answer && isatty(run->options->stdout_fd) ? for_terminal(run->arena, answer) : answer;
}

void agent_close(struct run *run)
{
    struct agent_run *own = run->agent;
    if (!own)
        return;
    stop_following(run);
    transcript_release(&own->transcript);
    buffer_release(&own->diagnostics);
    json_release(&own->schema);
    fd_release(&own->workspace_lock);
    fd_release(&own->state_lock);
    run->agent = NULL;
}
