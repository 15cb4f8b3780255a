/* Follows one run of `task` by its events and its stderr, and writes rows about it. */
#pragma once

#include "client/screen.h"
#include "contract/contract.h"
#include "job/masks.h"

struct progress {
    struct screen *screen;
    const char *workspace; /* left out of the agent's paths; or NULL */
    unsigned try;          /* its number among several, or 0 */
    bool has_agent;
    bool is_hidden; /* the launcher has the terminal, so its events are only drained */

    struct buffer unread; /* the start of a line of events, and of stderr */
    struct buffer unread_stderr;
    struct masking masking;
    struct buffer notes; /* the stderr of one of several tries, shown only if that try counts */

    cJSON *phase; /* the latest event of each of these types, or NULL */
    cJSON *activity;
    cJSON *output;
    cJSON *usage;
    double phase_began;
    bool holds_words; /* `activity` may be the answer, so it has not been made a row yet */
    bool has_ended;
};

void progress_add_events(struct progress *progress, const char *bytes, size_t size);
/* A `size` of 0 ends it. */
void progress_add_stderr(struct progress *progress, const char *bytes, size_t size);
/* Keeps the agent's last words as a row, for a run that has ended without an answer. */
void progress_keep_words(struct progress *progress);
void progress_release(struct progress *progress);

/* Redraws the screen of these runs, which began `seconds` ago. */
void progress_draw(const struct progress *runs, size_t count, const struct contract *contract,
                   double seconds);
