/*
 * A build makes hundreds of calls with paths for each program that it starts. So with TRAP_PATHS a
 * thread does nothing but receive calls and try their paths, and passes on what needs more.
 */
#pragma once

#include <stdbool.h>

/* Gives a pipe with a `struct seccomp_notif` for each `wanted` call, or -1 with errno set. */
int receiver_start(int listener, bool (*wanted)(int number));
/*
 * Has a call and its answer wake the other side on the core that is about to be idle, which is
 * quicker than waking another. After an exec the kernel chooses a core anew.
 */
void listener_wake_on_same_core(int listener, bool on);
