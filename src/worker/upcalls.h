/* All that a worker can have its supervisor do. The worker may be hostile, so each is checked. */
#pragma once

#include "worker/worker.h"

/* Answers UPCALL_OPEN. -1 with errno set if the answer could not be sent. */
int upcall_send_file(const struct worker *worker, const char *path);
/* Serves any other upcall. False for one that the worker has no reason to make now. */
bool upcall_serve(struct worker *worker, const struct upcall *upcall, struct arena *arena,
                  struct upcall_answer *answer);
