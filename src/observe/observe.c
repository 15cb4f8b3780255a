#include "observe/observe.h"

#include "observe/commands.h"
#include "observe/denials.h"

#include <fcntl.h>
#include <string.h>

struct observer {
    struct supervisor *supervisor;
    const struct strings *hints;
    unsigned observed;
    const char *exits;
    struct strings gaps;
    struct commands *commands; /* the main job's */
    struct denials *denials;

    /* These belong to the job that is running. */
    struct commands *job_commands;
    struct watch records;
    int job_fd;
    struct buffer unread;
    bool ended;
};

static int check_kind(const struct kind *kind, unsigned observed, struct error *error)
{
    if (!kind->confines || ((observed & OBSERVE_DENIALS) && !kind->has_mounts))
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the %s kind cannot observe %s; remove that from `observe`, or use the managed "
                    "kind",
                    kind_names[kind->id], observed & OBSERVE_DENIALS ? "denials" : "commands");
    return 0;
}

int observe_plan(const struct plan *plan, struct error *error)
{
    const struct contract *contract = plan->contract;
    return contract->observe && json_get(contract->json, "observe")
               ? check_kind(plan->kind, contract->observe, error)
               : 0;
}

static int find_support(const struct kind *kind, unsigned observed, struct trap_support *support,
                        struct error *error)
{
    if (check_kind(kind, observed, error) < 0 || traps_probe(support, error) < 0)
        return -1;
    if (support->listener_errno)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "`observe` needs a seccomp listener, and this host gives none (%s); remove "
                    "`observe`, or run outside that container",
                    support->listener_errno == EBUSY ? "another program already has it"
                                                     : strerror(support->listener_errno));
    if (support->ptrace_errno)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "`observe` needs ptrace, which this host refuses (%s); remove `observe`, stop "
                    "tracing tallybox, or set kernel.yama.ptrace_scope to 1",
                    strerror(support->ptrace_errno));
    return 0;
}

bool observe_available(const struct kind *kind, unsigned observed, struct error *error)
{
    struct trap_support support;
    return find_support(kind, observed, &support, error) == 0;
}

static void choose_exits(struct observer *observer, const struct trap_support *support,
                         unsigned features)
{
    struct arena *arena = observer->supervisor->arena;
    const bool unseen = !support->pidfd_exits && (features & FEATURE_DEBUG);
    observer->exits = support->pidfd_exits ? EXITS_BY_PIDFD
                      : unseen             ? EXITS_UNSEEN
                                           : EXITS_BY_TRACING;
    if (unseen && (observer->observed & OBSERVE_COMMANDS))
        list_add(arena, &observer->gaps, "command_exits");
    /* Either feature lets a process write another's memory, or show other files under a path. */
    if (features && (observer->observed & OBSERVE_COMMANDS))
        list_add(arena, &observer->gaps, "command_integrity");
}

struct observer *observer_open(struct supervisor *supervisor, const struct plan *plan,
                               const struct strings *env, struct error *error)
{
    const struct contract *contract = plan->contract;
    struct observer *observer = arena_new(supervisor->arena, struct observer);
    struct trap_support support;
    struct error cause;
    *observer = (struct observer){
        .supervisor = supervisor, .hints = &plan->hints, .records.fd = -1, .job_fd = -1};
    supervisor->masks = masks_of(supervisor->arena, contract, env);
    events_mask(supervisor->events, &supervisor->masks);
    if (!contract->observe)
        return observer;
    if (find_support(plan->kind, contract->observe, &support, &cause) < 0) {
        if (cause.reason != REASON_ENFORCEMENT_UNAVAILABLE || json_get(contract->json, "observe")) {
            *error = cause;
            return NULL;
        }
        list_add(supervisor->arena, &observer->gaps, "commands");
        return observer;
    }
    observer->observed = contract->observe;
    choose_exits(observer, &support, plan->boundary.features);
    if (contract->observe & OBSERVE_DENIALS)
        observer->denials = denials_new(supervisor, plan);
    if ((contract->observe & OBSERVE_COMMANDS) &&
        !(observer->commands = commands_open(supervisor, plan, error)))
        return NULL;
    return observer;
}

static bool take_record(struct message *message, void *owner)
{
    struct observer *observer = owner;
    struct record record = {0};
    carry_record(message, &record);
    if (observer->ended || !message_is_whole(message))
        return observer->ended = false;
    commands_renumber(observer->job_commands, &record);
    switch (record.kind) {
    case RECORD_COMMAND:
        return commands_start(observer->job_commands, &record);
    case RECORD_EXIT:
        if (observer->denials)
            denials_note_exit(observer->denials, record.process, record.value);
        commands_exit(observer->job_commands, record.process, record.value);
        break;
    case RECORD_PATH:
        if (observer->denials && record.size)
            denials_add(observer->denials, &record,
                        commands_words(observer->job_commands, record.process));
        break;
    case RECORD_END:
        observer->ended = true;
    }
    return true;
}

/* False once there is no more for now. After a record that makes no sense, none is read. */
static bool read_some(struct observer *observer)
{
    const int result = messages_from_pipe(observer->records.fd, RECORD_BYTES_MAX, &observer->unread,
                                          take_record, observer);
    if (result < 0)
        fd_release(&observer->records.fd);
    return result > 0;
}

static void on_records(void *owner, short events)
{
    (void)events;
    read_some(owner);
}

int observer_attach(struct observer *observer, enum observed_job job, struct job_spec *spec,
                    struct error *error)
{
    struct commands *kept = job == JOB_COMMAND ? observer->commands : NULL;
    int ends[2];
    if (!kept && !observer->denials)
        return 0;
    if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0)
        return fail_system(error, "cannot make a pipe for what is observed");
    observer->records = (struct watch){ends[0], POLLIN, 0, on_records, observer};
    observer->job_fd = spec->sandbox.traps.records_fd = ends[1];
    observer->job_commands = kept;
    if (!kept)
        observer->job_commands = commands_unlisted(observer->supervisor);
    observer->ended = false;
    loop_add(&observer->supervisor->loop, &observer->records);
    /* Denials are ranked by how the commands that met them ended. */
    spec->sandbox.traps.arguments[TRAP_COMMANDS] = observer->exits;
    spec->sandbox.traps.arguments[TRAP_PATHS] = observer->denials ? "" : NULL;
    spec->sandbox.traps.arguments[TRAP_RESTARTS] = "";
    return 0;
}

void observer_detach(struct observer *observer)
{
    if (!observer->job_commands)
        return;
    fd_release(&observer->job_fd);
    while (read_some(observer))
        continue;
    loop_remove(&observer->supervisor->loop, &observer->records);
    fd_release(&observer->records.fd);
    buffer_release(&observer->unread);
    commands_end_job(observer->job_commands, observer->ended);
    if (observer->denials)
        denials_forget_processes(observer->denials);
    observer->job_commands = NULL;
}

static const struct agent_record *check_agent(struct observer *observer,
                                              const struct agent_record *agent)
{
    struct arena *arena = observer->supervisor->arena;
    struct agent_record *checked = arena_duplicate(arena, agent, sizeof *agent);
    checked->commands = (struct command_records){0};
    list_add_all(arena, &checked->commands, &agent->commands);
    commands_check_agent(observer->commands, checked);
    return checked;
}

struct observation observer_finish(struct observer *observer, const struct agent_record **agent)
{
    struct observation result = {0};
    if (!observer)
        return result;
    const enum reason reason = findings_verdict(&observer->supervisor->findings)->reason;
    if (reason_outcome(reason) == OUTCOME_FAILED || reason == REASON_ACCEPTANCE_FAILED ||
        reason == REASON_CONNECTION_BLOCKED)
        list_each (hint, observer->hints)
            supervisor_notice(observer->supervisor, "%s", *hint);
    result.gaps = observer->gaps;
    if (observer->commands)
        result.commands = commands_close(observer->commands);
    if (observer->commands && *agent)
        *agent = check_agent(observer, *agent);
    if (observer->denials)
        result.denials = denials_finish(observer->denials, &result.required);
    return result;
}
