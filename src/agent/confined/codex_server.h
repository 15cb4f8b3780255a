/* Codex's app-server, which speaks JSON-RPC in place of the events of `codex exec`. */
#pragma once

#include "agent/confined/transcript.h"

void codex_server_read(struct transcript *transcript, const cJSON *message);
