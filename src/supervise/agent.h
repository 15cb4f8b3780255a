/* An agent's part of a run: its lane's launch, its event stream and the verdict on it. */
#pragma once

#include "supervise/run.h"

/*
 * After network_open. Sets `run->agent`, takes the workspace's lock, writes the lane's files under
 * `plan->scratch`, and fills in `run->argv`, `run->env` and `run->stdin_fd`.
 */
int agent_open(struct run *run, struct error *error);
/* The CLI's stdout and stderr, as they arrive. The supervisor passes stderr on. */
void agent_read_stdout(struct run *run, const char *bytes, size_t size);
void agent_read_stderr(struct run *run, const char *bytes, size_t size);
/*
 * After network_finish. Judges the stream, the identity, the usage and the CLI's `exit`, which is
 * NULL if run_end ended it. Fills the receipt's `agent` and `usage`; `stream` is for the former.
 */
void agent_finish(struct run *run, const struct exit_record *exit,
                  const struct stream_record *stream);
/* What goes to stdout without --stream, or NULL. Asked for once every verdict is in. */
const char *agent_answer(const struct run *run);
/* Takes a run in any state. */
void agent_close(struct run *run);
