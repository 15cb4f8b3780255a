/*
 * Finds the changes of a staged run that are held for review, and that land only when the user
 * names them.
 */
#pragma once

#include "changes/list.h"
#include "changes/plan.h"

/* Adds to the record's `review` each change to a file that other tools run without asking. */
void review_add_protected(struct arena *arena, const struct plan *plan,
                          const struct stage_plan *stage, const struct differences *differences,
                          struct stage_record *record);

/* Whether landing the patch would change this file. Otherwise it is among the ignored files. */
bool review_is_in_patch(const struct held_file *file);
/* The held files that a landing of the patch would change. */
struct held_files review_of_patch(struct arena *arena, const struct held_files *review);
/* Names the files, the cause and the command that lands them. `held` must not be empty. */
const char *review_message(struct arena *arena, const struct held_files *held, const char *run_id);
/* The flags with which `apply` lands all of the held files, each followed by a space. */
const char *review_flags(struct arena *arena, const struct held_files *held);
