#include "network/confined/report.h"

#include "base/arena.h"
#include "network/confined/lock.h"

#include <stdio.h>

static int control = -1;

void report_open(int control_fd)
{
    control = control_fd;
}

void report_send(struct report *report)
{
    if (packet_send(control, 0, carry_net_report, report) < 0)
        _exit(EXIT_FAILURE); /* nothing may pass unrecorded */
}

void report_name(enum name_kind kind, const char *name)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct arena arena;
    static struct strings seen[NAME_KINDS];
    if (!name)
        return;

    struct report report = {.kind = REPORT_NAME, .name_kind = kind};
    snprintf(report.name, sizeof report.name, "%s", name);
    HOLD(&mutex);
    if (seen[kind].count == NAMES_MAX || strings_contain(&seen[kind], report.name))
        return;
    list_add(&arena, &seen[kind], arena_text(&arena, report.name));
    report_send(&report);
}

void report_verdict(enum reason reason, const char *format, ...)
{
    struct report report = {.kind = REPORT_VERDICT, .reason = reason};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report.text, sizeof report.text, format, arguments);
    va_end(arguments);
    report_send(&report);
}

void report_notice(const char *format, ...)
{
    struct report report = {.kind = REPORT_NOTICE};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report.text, sizeof report.text, format, arguments);
    va_end(arguments);
    report_send(&report);
}
