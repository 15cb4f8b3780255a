#include "agent/confined/setup/briefing.h"

enum {
    LEFT_OUT_NAMED_MAX = 20
};

static void add_command(struct buffer *text, const struct strings *command)
{
    scoped(arena) struct arena arena = {0};
    buffer_append_text(text, "\n\n    ");
    text_append_utf8(text, text_typed_command(&arena, command));
}

static void add_task(struct buffer *text, const struct plan *plan, const struct agent_plan *agent)
{
    const struct contract *contract = plan->contract;
    if (agent->history && !agent->resume)
        buffer_printf(text,
                      "This follows up on earlier work, which is in the files. That work was "
                      "asked for as follows.\n\n%s\n\nThe task now is this.\n\n",
                      agent->history);
    buffer_append_text(text, agent->prompt);
    if (!contract->accept || !contract->accept->command.count || !agent_takes_task(contract->agent))
        return;
    buffer_printf(text, "\n\nYour work is accepted only if this check then passes%s:",
                  contract->accept->on == ON_COMMIT ? " on your last commit" : "");
    add_command(text, &contract->accept->command);
    if (!contract->setup)
        return;
    buffer_append_text(text, "\n\nThe check gets its dependencies from this command, so declare "
                             "any new one in the files that the command reads:");
    add_command(text, &contract->setup->command);
}

const char *briefing_for_task(struct arena *arena, const struct plan *plan,
                              const struct agent_plan *agent)
{
    scoped(buffer) struct buffer text = {0};
    add_task(&text, plan, agent);
    return arena_text(arena, buffer_text(&text));
}

static void add_left_out(struct buffer *text, const struct stage_record *stage)
{
    if (!stage || !stage->left_out.count)
        return;
    buffer_append_text(text, "\n\nIt saw the project with your changes, but without these, which "
                             "are no part of the result:\n");
    size_t named = 0;
    for (; named < stage->left_out.count && named < LEFT_OUT_NAMED_MAX; named++) {
        const struct left_out *item = &stage->left_out.items[named];
        buffer_append_text(text, "\n- ");
        text_append_printable(text, item->path);
        buffer_printf(text, " (%s)", left_out_text(item->kind));
    }
    if (stage->left_out_count > named)
        buffer_printf(text, "\n- and %ju more", (uintmax_t)(stage->left_out_count - named));
}

static void add_failure(struct buffer *text, const struct contract *contract,
                        const struct failed_job *failure)
{
    scoped(arena) struct arena arena = {0};
    buffer_printf(text, "The %s failed with status %d:", failure->is_setup ? "set-up" : "check",
                  failure->status);
    add_command(text, failure->is_setup ? &contract->setup->command : &contract->accept->command);
    if (text_is_blank(failure->output)) {
        buffer_append_text(text, "\n\nIt printed nothing.");
        return;
    }
    buffer_append_text(text, "\n\nThis is the end of its output:\n\n");
    text_append_utf8(text, text_trimmed(&arena, failure->output));
}

static void add_conflicts(struct buffer *text, const struct strings *paths)
{
    if (paths->count)
        buffer_append_text(text,
                           "\n\nThe user has edited these files too, and the edits overlap "
                           "with yours. Each has git's conflict markers, or your version lies "
                           "beside it as NAME.tallybox-conflict, or you had deleted it. Keep "
                           "the user's edit, redo yours, and remove the markers and such "
                           "files:\n");
    list_each (path, paths) {
        buffer_append_text(text, "\n- ");
        text_append_printable(text, *path);
    }
}

const char *briefing_for_round(struct arena *arena, const struct plan *plan,
                               const struct agent_plan *agent, const struct failed_job *failure,
                               const struct briefed_files *files)
{
    scoped(buffer) struct buffer text = {0};
    if (!agent->resume || !failure->output)
        add_task(&text, plan, agent);
    if (failure->output) {
        if (!agent->resume)
            buffer_append_text(&text, "\n\nAn attempt at this task is already in the files. ");
        add_failure(&text, plan->contract, failure);
        add_left_out(&text, files->stage);
        buffer_append_text(&text,
                           "\n\nFix the cause, without weakening the check. The files are as "
                           "that attempt left them.");
    }
    add_conflicts(&text, &files->conflicts);
    return arena_text(arena, buffer_text(&text));
}
