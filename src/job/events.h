/*
 * Sends the caller a line of JSON for each event: see tallybox-events(5). The run never waits for
 * the reader.
 */
#pragma once

#include "base/json.h"
#include "job/loop.h"
#include "job/masks.h"

/*
 * Takes over `fd`. `next`, if it is not NULL, gets the same events. The other functions take NULL,
 * for a run whose caller wants no events.
 */
struct events *events_open(struct arena *arena, int fd, const char *run_id, struct events *next);
/* Sends the queued events whenever this loop turns and the reader has room. */
void events_attach(struct events *events, struct loop *loop);
/* Masks the hosts that events name. Senders mask commands and paths themselves. */
void events_mask(struct events *events, const struct masks *masks);

/* Takes over `members`, an object. The event is dropped if the reader is too far behind. */
void events_send(struct events *events, const char *type, cJSON *members);
/* Sends `finished`, waits a little for the reader, and closes the descriptor. */
void events_finish(struct events *events, cJSON *members);
