#include "job/status.h"

void status_enter(struct supervisor *supervisor, enum phase phase, const char *subject)
{
    (void)supervisor, (void)phase, (void)subject;
}

void status_add_output(struct supervisor *supervisor, const char *bytes, size_t size)
{
    (void)supervisor, (void)bytes, (void)size;
}

void status_add_exit(struct supervisor *supervisor, const struct exit_record *exit)
{
    (void)supervisor, (void)exit;
}
