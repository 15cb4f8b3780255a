#include "agent/mcp.h"

#include "agent/protocol.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <poll.h>

enum {
    TOOLS_MAX = 256, /* for each server; calls of any others are listed under "*" */
    REPORT_BYTES_MAX = 1024,
    READS_AT_ONCE = 2, /* they take more than a FIFO holds */
};

static const double start_seconds = 60;

static void count_call(struct arena *arena, struct server_record *server, const char *tool)
{
    list_each (call, &server->calls)
        if (text_equal(call->tool, tool)) {
            call->count++;
            return;
        }
    if (server->calls.count < TOOLS_MAX || text_equal(tool, "*"))
        list_add(arena, &server->calls, (struct call_record){arena_text(arena, tool), 1});
    else
        count_call(arena, server, "*");
}

static void refuse_server(struct supervisor *supervisor, const char *name, const char *cause)
{
    supervisor_stop(
        supervisor, END_AT_ONCE, REASON_MCP_FAILED,
        "the MCP server %s did not start: %s; mend /agent/mcp/%s, or grant what it needs", name,
        cause, name);
}

/* Anything in the sandbox can write to the FIFO, so a report that makes no sense is skipped. */
static bool take_report(struct message *message, void *owner)
{
    struct mcp_run *run = owner;
    struct mcp_report report = {0};
    carry_mcp_report(message, &report);
    if (!message_is_whole(message) || report.index >= run->records.count)
        return true;
    struct server_record *server = &run->records.items[report.index];
    if (report.kind == MCP_STARTED)
        server->started = true;
    else if (report.kind == MCP_CALL)
        count_call(run->supervisor->arena, server, report.text);
    else if (!server->started && !run->failed) {
        run->failed = true;
        refuse_server(run->supervisor, server->name, report.text);
    }
    return true;
}

void mcp_read_rest(struct mcp_run *run)
{
    for (int i = 0; run->supervisor && i < READS_AT_ONCE; i++)
        if (!messages_from_pipe(run->reports.fd, REPORT_BYTES_MAX, &run->unread, take_report, run))
            return;
}

void mcp_judge(const struct mcp_run *run, const char *when)
{
    list_each (server, &run->records)
        if (!server->started && !run->failed)
            refuse_server(run->supervisor, server->name,
                          arena_printf(run->supervisor->arena, "it had listed no tools %s", when));
}

static void on_reports(void *owner, short events)
{
    struct mcp_run *run = owner;
    mcp_read_rest(run);
    if (!events)
        mcp_judge(run, arena_printf(run->supervisor->arena, "after %.0f seconds", start_seconds));
}

int mcp_open(struct mcp_run *run, struct supervisor *supervisor, const struct plan *plan,
             struct error *error)
{
    struct arena *arena = supervisor->arena;
    const struct mcp_servers *servers = &plan->contract->agent->mcp;
    if (!servers->count)
        return 0;
    const char *fifo = path_join(arena, plan->scratch, MCP_FOLDER "/" MCP_REPORTS_NAME);
    /* Open the FIFO for writing too, so that reading never meets an end of file. */
    const int fd = open_no_links(AT_FDCWD, fifo, O_RDWR | O_NONBLOCK, 0);
    if (fd < 0)
        return fail_system(error, "cannot open %s", fifo);
    run->supervisor = supervisor;
    run->reports = (struct watch){fd, POLLIN, 0, on_reports, run};
    /* A further round starts each server again, and adds to its calls. */
    list_each (record, &run->records)
        record->started = false;
    for (size_t i = run->records.count; i < servers->count; i++) {
        const struct mcp_server *server = &servers->items[i];
        struct server_record record = {.name = server->name, .kind = "command"};
        if (server->socket)
            record.kind = "socket";
        else if (server->service)
            record.kind = "service";
        list_add(arena, &run->records, record);
    }
    return 0;
}

void mcp_follow(struct mcp_run *run)
{
    if (!run->supervisor)
        return;
    run->reports.deadline = clock_seconds() + start_seconds;
    loop_add(&run->supervisor->loop, &run->reports);
}

void mcp_release(struct mcp_run *run)
{
    if (!run->supervisor)
        return;
    loop_remove(&run->supervisor->loop, &run->reports);
    fd_release(&run->reports.fd);
    buffer_release(&run->unread);
}
