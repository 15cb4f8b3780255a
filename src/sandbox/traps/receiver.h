/*
 * A build makes hundreds of calls with paths for each program that it starts. So with TRAP_PATHS a
 * thread does nothing but receive calls and try their paths, and passes on what needs more.
 */
#pragma once

#include <stdbool.h>

/* Gives a pipe with a `struct seccomp_notif` for each `wanted` call, or -1 with errno set. */
int receiver_start(int listener, bool (*wanted)(int number));
