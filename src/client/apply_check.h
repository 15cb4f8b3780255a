/*
 * Checks a landing beforehand, in a staged run of its own. That run's command puts the landing's
 * files in its copy, and its `accept` is the check. Its receipt then says what was checked.
 */
#pragma once

#include "client/apply.h"

/* Runs `script`, from apply_script.h, and fills `check`, which need not have passed. */
int apply_check_run(const struct saved_run *run, const struct apply_request *request,
                    const struct buffer *script, struct saved_run *check, struct error *error);
/* Fails unless the check has passed on exactly these files, and none of them awaits a review. */
int apply_check_judge(const struct saved_run *check, const struct apply_request *request,
                      const struct staged_files *files, struct error *error);
/* The first path at which two landings differ in a file of the patch, or NULL. */
const char *apply_check_difference(const struct staged_files *left,
                                   const struct staged_files *right);
