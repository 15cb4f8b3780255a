#include "agent/confined/setup/setup.h"

#include "agent/confined/setup/command.h"
#include "agent/confined/setup/mcp_plan.h"
#include "agent/confined/setup/plan.h"
#include "agent/confined/setup/skills.h"
#include "base/file.h"
#include "base/path.h"

#include <sys/file.h>

/* Locks the directory itself, so that no lock file is left and a dead run holds nothing. */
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

static int take_locks(struct agent_setup *setup, struct error *error)
{
    const struct plan *plan = setup->plan;
    const char *state = setup->agent->state;
    if (!plan->staged &&
        (!plan->kind->confines ||
         authority_access(&plan->authority, plan->workspace) == ACCESS_WRITE) &&
        lock_folder(plan->workspace, "workspace", &setup->workspace_lock, error) < 0)
        return -1;
    if (!state)
        return 0;
    /* The supervisor has already tried to create the state. Trying again finds why that failed. */
    scoped(fd) int state_fd = folder_open_created(AT_FDCWD, state);
    if (state_fd < 0)
        return fail_system(error, "cannot create agent.state, %s", state);
    return lock_folder(state, "state folder", &setup->state_lock, error);
}

static void send_log(void *uplink, const char *bytes, size_t size)
{
    uplink_log(uplink, bytes, size);
}

static int prepare_home(struct agent_setup *setup, struct error *error)
{
    const struct plan *plan = setup->plan;
    const struct agent_plan *agent = setup->agent;
    const char *resume = plan->contract->agent->resume;
    const char *folder = agent->host_home;
    if (agent_keeps_conversation(plan, agent))
        folder = path_join(setup->uplink->arena, folder, agent->lane->conversations);
    if (folder_create(folder, S_IRWXU) < 0)
        return fail_system(error, "cannot create %s", folder);
    if (!resume)
        return 0;

    const struct conversation conversation = agent_conversation(plan, agent, resume);
    if (conversation_restore(&conversation, error) < 0)
        return -1;
    if (agent->lane->logs_are_read)
        setup->restored_bytes =
            conversation_read(&conversation, 0, send_log, (void *)setup->uplink);
    return 0;
}

int agent_setup_open(struct agent_setup *setup, const struct work_request *request,
                     struct work_reply *reply, struct error *error)
{
    struct arena *arena = setup->uplink->arena;
    if (take_locks(setup, error) < 0 || prepare_home(setup, error) < 0 ||
        skills_write(arena, setup->plan, setup->agent, error) < 0 ||
        mcp_write(arena, setup->plan, setup->agent, &request->env, error) < 0)
        return -1;
    reply->command.env = request->env;
    reply->prompt =
        agent_command(arena, setup->plan, setup->agent, request, &reply->command, error);
    return reply->prompt ? 0 : -1;
}

int agent_setup_keep_conversation(const struct agent_setup *setup, const char *session_id,
                                  struct error *error)
{
    const struct agent_plan *agent = setup->agent;
    const struct conversation conversation = agent_conversation(setup->plan, agent, session_id);
    if (agent->lane->logs_are_read)
        conversation_read(&conversation, setup->restored_bytes, send_log, (void *)setup->uplink);
    if (!agent->state || conversation_save(&conversation, error) == 0)
        return 0;
    error->reason = REASON_AGENT_ERROR;
    return -1;
}

void agent_setup_release(struct agent_setup *setup)
{
    fd_release(&setup->workspace_lock);
    fd_release(&setup->state_lock);
}
