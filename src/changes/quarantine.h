/*
 * Renames a file that a run was not allowed to create, so that no tool obeys it and nothing is
 * lost.
 */
#pragma once

#include "worker/uplink.h"

/*
 * If `path` exists, renames it in place to NAME.tallybox-RUN_ID and returns the new path; otherwise
 * returns NULL. `path` led through no symlink when the run began. If it does now, the symlink is
 * renamed and its target is left alone. A failure is reported as a finding.
 */
const char *quarantine(const struct uplink *uplink, const char *path, const char *run_id);
