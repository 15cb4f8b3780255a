/* JSON lines for the caller, as things happen: see tallybox-events(5). A run never waits for them.
 */
#pragma once

#include "base/json.h"
#include "job/loop.h"
#include "job/masks.h"

/* Takes over `fd`. The other functions take NULL, for a run whose caller wants no events. */
struct events *events_open(struct arena *arena, int fd, const char *run_id);
/* What the reader has not yet taken is sent whenever this loop turns. */
void events_attach(struct events *events, struct loop *loop);
/* For the hosts that a run names. Commands and paths are masked before they are sent. */
void events_mask(struct events *events, const struct masks *masks);

/* Takes over `members`, an object. The event is dropped if the reader is too far behind. */
void events_send(struct events *events, const char *type, cJSON *members);
/* Sends `finished`, waits a little for the reader, and closes the descriptor. */
void events_finish(struct events *events, cJSON *members);
