/* For tallybox's own processes that handle a run's files. */
#pragma once

/* The sandbox's seccomp filter, which also refuses every socket but a pair. -1 with errno set. */
int filter_load_without_sockets(void);
