#include "job/status.h"

#include "base/system.h"
#include "base/text.h"
#include "job/tail.h"

#include <math.h>
#include <stdio.h>

enum {
    TAIL_BYTES = 1500
};

/* Output is passed on no more often than this, however fast it comes. */
static const double tick_seconds = 0.2;

static const char *const phase_names[] = {
    [PHASE_COPY] = "copy",   [PHASE_WAIT] = "wait",       [PHASE_SETUP] = "setup",
    [PHASE_AGENT] = "agent", [PHASE_COMMAND] = "command", [PHASE_SAVE] = "save",
    [PHASE_CHECK] = "check", [PHASE_LAND] = "land",       [PHASE_DONE] = "done"};

struct status {
    struct supervisor *supervisor;
    struct watch timer;
    void (*draw)(const char *line); /* or NULL */
    const char *label;
    char detail[200];
    struct buffer tail; /* the end of this phase's output */
    bool tail_is_new;
};

static void add_spending(struct buffer *line, const struct status *status, unsigned seconds)
{
    scoped(arena) struct arena arena = {0};
    const struct supervisor *supervisor = status->supervisor;
    const double *limits = supervisor->limits.value;
    const struct observed_usage *usage =
        observed_usage_sum(&arena, supervisor->spent, supervisor->usage);
    /* The cost comes first, so that it is not read as part of the command's prompt. */
    if (usage && usage->priced) {
        buffer_append_text(line, dollars_text(&arena, usage->cost_usd));
        if (isfinite(limits[LIMIT_COST_USD]))
            buffer_printf(line, "/%s", dollars_text(&arena, limits[LIMIT_COST_USD]));
        buffer_append_text(line, "  ");
    }
    buffer_printf(line, "%s %u:%02u", status->label, seconds / 60, seconds % 60);
    if (!usage)
        return;
    buffer_printf(line, "  %ju", (uintmax_t)tokens_total(&usage->tokens));
    if (isfinite(limits[LIMIT_TOKENS]))
        buffer_printf(line, "/%.0f", limits[LIMIT_TOKENS]);
    buffer_append_text(line, " tokens");
}

static void draw_line(const struct status *status)
{
    const struct supervisor *supervisor = status->supervisor;
    scoped(buffer) struct buffer line = {0};
    add_spending(&line, status, (unsigned)(clock_seconds() - supervisor->started));
    if (supervisor->rounds > 1)
        buffer_printf(&line, "  round %ju/%ju", (uintmax_t)supervisor->round,
                      (uintmax_t)supervisor->rounds);
    buffer_printf(&line, "  %s", status->detail);
    status->draw(line.data);
}

static void send_tail(struct status *status)
{
    if (!status->tail_is_new)
        return;
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "tail", tail_lines(&status->tail, TAIL_BYTES));
    events_send(status->supervisor->events, "output", event);
    status->tail_is_new = false;
}

static void tick(void *owner, short events)
{
    (void)events;
    struct status *status = owner;
    send_tail(status);
    if (status->draw && !status->supervisor->in_background)
        draw_line(status);
    if (status->draw)
        status->timer.deadline = clock_seconds() + tick_seconds;
}

static struct status *status_open(struct supervisor *supervisor)
{
    struct status *status = arena_new(supervisor->arena, struct status);
    *status = (struct status){supervisor,
                              {.fd = -1, .ready = tick, .owner = status},
                              .draw = supervisor->caller->progress};
    loop_add(&supervisor->loop, &status->timer);
    return status;
}

void status_enter(struct supervisor *supervisor, enum phase phase, const char *subject)
{
    if (!supervisor->events && !supervisor->caller->progress)
        return;
    if (!supervisor->status)
        supervisor->status = status_open(supervisor);
    struct status *status = supervisor->status;
    buffer_release(&status->tail);
    status->tail_is_new = false;
    subject = masks_apply(&supervisor->masks, supervisor->arena, subject);
    const bool is_agent = phase == PHASE_AGENT && subject;
    status->label = is_agent ? subject : phase_names[phase];
    (void)snprintf(status->detail, sizeof status->detail, "%s",
                   subject && !is_agent ? subject : "");
    /* From a plain command's start the terminal is its own, and its last line may be unfinished. */
    if (status->draw && (phase == PHASE_COMMAND || phase == PHASE_DONE)) {
        status->draw(NULL);
        status->draw = NULL;
    }
    status->timer.deadline = status->draw ? clock_seconds() : 0;

    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "phase", phase_names[phase]);
    json_add_text(event, "subject", subject);
    json_add_count(event, "round", supervisor->round);
    json_add_count(event, "rounds", supervisor->rounds);
    events_send(supervisor->events, "phase", event);
}

void status_add_activity(struct supervisor *supervisor, const struct activity *activity)
{
    static const char *const kinds[] = {
        [ACTIVITY_SAID] = "said", [ACTIVITY_RAN] = "ran", [ACTIVITY_USED] = "used"};
    scoped(arena) struct arena arena = {0};
    struct status *status = supervisor->status;
    if (!status)
        return;
    const char *text = activity->truncated
                           ? masks_apply_cut(&supervisor->masks, &arena, activity->text)
                           : masks_apply(&supervisor->masks, &arena, activity->text);
    (void)snprintf(status->detail, sizeof status->detail, "%s%.*s",
                   activity->kind == ACTIVITY_RAN ? "$ " : "",
                   (int)utf8_prefix(text, sizeof status->detail - sizeof "$ "), text);
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "kind", kinds[activity->kind]);
    json_add_text(event, "text", text);
    json_add_flag(event, "truncated", activity->truncated);
    events_send(supervisor->events, "activity", event);
}

void status_add_output(struct supervisor *supervisor, const char *bytes, size_t size)
{
    struct status *status = supervisor->status;
    if (!supervisor->events || !status || !size)
        return;
    tail_add(&status->tail, bytes, size, TAIL_BYTES);
    status->tail_is_new = true;
    if (status->timer.deadline == 0)
        status->timer.deadline = clock_seconds() + tick_seconds;
}

void status_add_exit(struct supervisor *supervisor, const struct exit_record *exit)
{
    if (!supervisor->status)
        return;
    send_tail(supervisor->status);
    cJSON *event = cJSON_CreateObject();
    json_add(event, "exit", members_to_json(exit_members, exit));
    events_send(supervisor->events, "ended", event);
}
