/* Paths that a run must not create, and what becomes of one that appears. */
#pragma once

#include "worker/uplink.h"

/*
 * If `path` exists, renames it in place to NAME.tallybox-RUN_ID and gives that path; otherwise
 * NULL. Where it exists through a link, the link is renamed and what it leads to is left alone.
 * `path` held no link when the run began. A failure becomes a finding.
 */
const char *quarantine(const struct uplink *uplink, const char *path, const char *run_id);
