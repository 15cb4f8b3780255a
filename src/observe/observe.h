/* What the kernel shows of a run: the commands that it started, and the paths it could not use. */
#pragma once

#include "job/job.h"

struct observation {
    const struct commands_record *commands; /* NULL where it was not observed */
    const struct denials_record *denials;
    struct grants required; /* for a run that did not succeed */
    struct strings gaps;
};

/* Refuses an `observe` that the boundary's kind can never meet. */
int observe_plan(const struct plan *plan, struct error *error);
/* Whether a run of this kind can have all of `observed` on this host. */
bool observe_available(const struct kind *kind, unsigned observed, struct error *error);

/*
 * Also sets the supervisor's masks from `env`, the command's environment. It fails with
 * enforcement_unavailable if the contract asks for what this host cannot observe. With nothing to
 * observe, the functions below do nothing.
 */
struct observer *observer_open(struct supervisor *supervisor, const struct plan *plan,
                               const struct strings *env, struct error *error);

enum observed_job {
    JOB_COMMAND,
    JOB_CHECK, /* only its denials are kept */
};

/* Call the first before each job, and the second after it. */
int observer_attach(struct observer *observer, enum observed_job job, struct job_spec *spec,
                    struct error *error);
void observer_detach(struct observer *observer);

/*
 * After the last job, and after every finding. Takes NULL. The agent's record, if any, is replaced
 * by a copy in which each command says what was seen of it.
 */
struct observation observer_finish(struct observer *observer, const struct agent_record **agent);
