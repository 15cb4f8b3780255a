/*
 * Hints for the scheduler that shorten start-up. Without them it often queues a new thread or
 * process on its creator's core while another core is idle.
 */
#pragma once

#include <pthread.h>

/* Starts a thread on another core, if there is one. Gives -1 with errno set. */
int thread_start_elsewhere(pthread_t *thread, void *(*work)(void *), void *argument);
/* Moves a new child off the caller's core, once. Its affinity stays the caller's. */
void process_move_elsewhere(pid_t pid);
/*
 * Asks for a short time slice for the calling thread, which others wait on. From Linux 6.12 the
 * thread then runs as soon as it wakes, but gets no more CPU time in total. The threads and
 * children that it starts later inherit the setting.
 */
void thread_wake_promptly(void);
