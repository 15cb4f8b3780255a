/*
 * The sandbox's name server, through libevent. It answers from the allowlist alone and never asks
 * another server: an allowed name is looked up outside only when a client connects to it.
 */
#pragma once

#include "contract/hosts.h"

/* Serves a non-blocking UDP socket. NULL with an error. */
struct dns *dns_open(int fd, const struct host_rules *rules, struct error *error);
/* Answers the queries that are waiting. */
void dns_serve(struct dns *dns);
