/*
 * Collects what a launch needs, whether the contract's `requires` declares it or the command
 * implies it, and works out the one delta that the boundary would have to gain to meet it all.
 */
#pragma once

#include "plan/plan.h"

/* A need that the contract implies, and what to call it if it is not met. */
struct implied_need {
    struct grant grant;
    const char *what;
};

struct launch_needs {
    struct authority declared; /* the contract's `requires` */
    struct LIST(struct implied_need) implied;
};

void need_to_read(struct plan *plan, struct launch_needs *needs, const char *what,
                  const struct resolved *resolved);
int plan_declared(struct plan *plan, struct launch_needs *needs, struct error *error);
int plan_links_and_cwd(struct plan *plan, struct launch_needs *needs, struct error *error);

/* If it fails with boundary_required, `plan->required` has the delta. */
int plan_check_needs(struct plan *plan, const struct launch_needs *needs, struct error *error);
