#include "agent/confined/setup/setup.h"

#include "agent/client.h"
#include "agent/confined/setup/briefing.h"
#include "agent/confined/setup/command.h"
#include "agent/confined/setup/follow_up.h"
#include "agent/confined/setup/mcp_plan.h"
#include "agent/confined/setup/plan.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"

#include <sys/file.h>

/* Locks the directory itself, so that no lock file is left and a dead run holds nothing. */
static int lock_folder(const char *path, const char *what, int how, int *lock, struct error *error)
{
    *lock = open_no_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    if (*lock >= 0 && flock(*lock, how | LOCK_NB) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return fail_system(error, "cannot lock the %s %s", what, path);
    return fail(
        error, REASON_WORKSPACE_BUSY,
        "another agent's run is writing to the %s %s; wait for it, or give this run its own", what,
        path);
}

static int take_locks(struct agent_setup *setup, struct error *error)
{
    const struct plan *plan = setup->plan;
    const char *state = setup->agent->state;
    /* A client may start several queries at once, and keeps them apart itself. */
    const int how = plan->contract->agent->wrapped ? LOCK_SH : LOCK_EX;
    if (!plan->staged &&
        (!plan->kind->confines ||
         authority_access(&plan->authority, plan->workspace) == ACCESS_WRITE) &&
        lock_folder(plan->workspace, "workspace", how, &setup->workspace_lock, error) < 0)
        return -1;
    if (!state)
        return 0;
    /* The supervisor has already tried to create the state. Trying again finds why that failed. */
    scoped(fd) int state_fd = folder_open_created(AT_FDCWD, state);
    if (state_fd < 0)
        return fail_system(error, "cannot create agent.state, %s", state);
    return lock_folder(state, "state folder", LOCK_EX, &setup->state_lock, error);
}

static void send_log(void *uplink, const char *bytes, size_t size)
{
    uplink_log(uplink, bytes, size);
}

/* The lock and the time of the directory tell `prune` that it is in use. */
static int share_conversations(struct agent_setup *setup, struct error *error)
{
    struct arena *arena = setup->uplink->arena;
    const struct agent_plan *agent = setup->agent;
    const char *name = agent->lane->conversations;
    const char *shared = path_join(arena, agent->conversations, name);
    if ((setup->state_lock = directory_open_made(agent->conversations)) < 0 ||
        flock(setup->state_lock, LOCK_SH) < 0 || futimens(setup->state_lock, NULL) < 0 ||
        folder_create(shared, S_IRWXU) < 0 ||
        folder_create(path_join(arena, agent->conversations, SESSION_RUNS_NAME), S_IRWXU) < 0 ||
        (!setup->plan->kind->has_mounts &&
         symlink(shared, path_join(arena, agent->home, name)) < 0))
        return fail_system(error, "cannot keep conversations in %s", agent->conversations);
    return 0;
}

static int write_copies(const struct agent_setup *setup, struct error *error)
{
    list_each (file, &setup->agent->copies) {
        const char *path = path_join(setup->uplink->arena, setup->plan->scratch, file->name);
        if (file_create_with_folders(path, file->bytes, file->size, file->mode) < 0)
            return fail_system(error, "cannot write %s", path);
    }
    return 0;
}

static int open_first_round(struct agent_setup *setup, struct error *error)
{
    const struct agent_plan *agent = setup->agent;
    const struct conversation conversation =
        agent_conversation(setup->plan, agent, agent->resume, agent->resumed_in);
    if (take_locks(setup, error) < 0)
        return -1;
    if (folder_create(agent->host_home, S_IRWXU) < 0)
        return fail_system(error, "cannot create %s", agent->host_home);
    if ((agent->conversations && share_conversations(setup, error) < 0) ||
        (agent->resumed_in && conversation_restore(&conversation, error) < 0))
        return -1;
    return write_copies(setup, error);
}

/* Of the last round's CLI, only the conversation stays, so the lane's settings hold again. */
static int open_next_round(const struct agent_setup *setup, const char *resume, struct error *error)
{
    struct arena *arena = setup->uplink->arena;
    const struct agent_plan *agent = setup->agent;
    const char *home = agent->host_home;
    scoped(fd) int fd = directory_open(home);
    const struct strings names = directory_names(arena, home);
    const char *kept = resume && agent->lane->conversations ? agent->lane->conversations : "";
    list_each (name, &names) {
        struct stat status;
        const bool stays = strcmp(*name, kept) == 0 &&
                           fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                           S_ISDIR(status.st_mode);
        if (!stays && tree_remove(fd, *name) < 0)
            return fail_system(error, "cannot renew %s", home);
    }
    if (fd < 0 || tree_remove(AT_FDCWD, path_join(arena, setup->plan->scratch, MCP_FOLDER)) < 0)
        return fail_system(error, "cannot renew %s", home);
    return 0;
}

static int open_conversation(struct agent_setup *setup, const char *resume, struct error *error)
{
    const struct agent_plan *agent = setup->agent;
    const struct conversation conversation = agent_conversation(setup->plan, agent, resume, NULL);
    if (!agent_keeps_conversation(setup->plan, agent) && !agent->conversations)
        return 0;
    const char *folder =
        path_join(setup->uplink->arena, conversation.home, agent->lane->conversations);
    scoped(fd) int fd = folder_open_created(AT_FDCWD, folder);
    if (fd < 0)
        return fail_system(error, "cannot create %s", folder);
    if (resume && agent->lane->logs_are_read)
        setup->restored_bytes =
            conversation_read(&conversation, 0, send_log, (void *)setup->uplink);
    return 0;
}

/* Without `agent.state` the run's directory keeps it, and the run does not depend on that. */
static int save_conversation(const struct agent_setup *setup, const char *session_id,
                             struct error *error)
{
    const struct plan *plan = setup->plan;
    const struct agent_plan *agent = setup->agent;
    struct conversation conversation = agent_conversation(plan, agent, session_id, agent->state);
    if (agent->state)
        return conversation_save(&conversation, error);
    conversation.state = plan->run_folder;
    conversation.masks = &setup->masks;
    if (!plan->context.own_test && conversation_save(&conversation, error) < 0)
        uplink_notice(setup->uplink, "a follow-up will start a new conversation: %s",
                      error->message);
    return 0;
}

/* Saving a resumed conversation at once keeps the chain whole if this run's CLI never starts. */
static int allow_follow_up(struct agent_setup *setup, const struct strings *env,
                           struct error *error)
{
    const struct agent_plan *agent = setup->agent;
    setup->masks = masks_of(setup->uplink->arena, setup->plan->contract, env);
    if (agent->state || setup->plan->context.own_test)
        return 0;
    if (follow_up_allow(setup->plan, agent, &setup->masks) < 0)
        return fail_system(error, "cannot write in %s", setup->plan->run_folder);
    return agent->resumed_in ? save_conversation(setup, agent->resume, error) : 0;
}

int agent_setup_open(struct agent_setup *setup, const struct work_request *request,
                     const struct briefed_files *files, struct work_reply *reply,
                     struct error *error)
{
    struct arena *arena = setup->uplink->arena;
    const bool is_first = !setup->is_open;
    setup->is_open = true;
    struct agent_plan round = *setup->agent;
    if (!is_first) {
        round.resume = request->session_id;
        round.told = briefing_for_round(arena, setup->plan, &round, &request->failure, files);
    }
    const int opened =
        is_first ? open_first_round(setup, error) : open_next_round(setup, round.resume, error);
    if (opened < 0 || open_conversation(setup, round.resume, error) < 0 ||
        mcp_write(arena, setup->plan, &round, &request->env, error) < 0)
        return -1;
    reply->command.env = request->env;
    reply->prompt = agent_command(arena, setup->plan, &round, request, &reply->command, error);
    if (!reply->prompt)
        return -1;
    return is_first ? allow_follow_up(setup, &reply->command.env, error) : 0;
}

int agent_setup_keep_conversation(const struct agent_setup *setup, const char *session_id,
                                  struct error *error)
{
    const struct agent_plan *agent = setup->agent;
    const struct conversation conversation =
        agent_conversation(setup->plan, agent, session_id, NULL);
    if (agent->lane->logs_are_read)
        conversation_read(&conversation, setup->restored_bytes, send_log, (void *)setup->uplink);
    if (save_conversation(setup, session_id, error) == 0)
        return 0;
    error->reason = REASON_AGENT_ERROR;
    return -1;
}

void agent_setup_release(struct agent_setup *setup)
{
    fd_release(&setup->workspace_lock);
    fd_release(&setup->state_lock);
}
