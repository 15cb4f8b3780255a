/* A run's commands: all of them in the log and the events, and a bounded list for the receipt. */
#pragma once

#include "job/supervisor.h"
#include "observe/reported.h"
#include "plan/plan.h"
#include "sandbox/traps/records.h"

struct commands *commands_open(struct supervisor *supervisor, const struct plan *plan,
                               struct error *error);
/* For a job whose commands are not recorded. It keeps only what commands_words needs. */
struct commands *commands_unlisted(struct supervisor *supervisor);

/* False if the record makes no sense. */
bool commands_start(struct commands *commands, const struct record *record);
void commands_exit(struct commands *commands, uint64_t process, int status);
/* The first arguments of a living process's command, each after a space. */
const char *commands_words(struct commands *commands, uint64_t process);
/* Each job counts its processes from 1, so this puts them after those of earlier jobs. */
void commands_renumber(const struct commands *commands, struct record *record);
/* `whole` says that no record is missing. */
void commands_end_job(struct commands *commands, bool whole);
/* After the last job. NULL if none ever started. */
const struct commands_record *commands_close(struct commands *commands);

/* After commands_close. */
void commands_check_agent(struct commands *commands, struct agent_record *agent);
