/* Tells the supervisor. Any thread may call these. */
#pragma once

#include "network/protocol.h"

void report_open(int control_fd);
void report_send(struct report *report);
/* Each distinct name goes once, up to a bound. Takes NULL. */
void report_name(enum name_kind kind, const char *name);
void report_verdict(enum reason reason, const char *format, ...) PRINTF(2, 3);
void report_notice(const char *format, ...) PRINTF(1, 2);
