/* The excess that the user has accepted for each tallybox.json. No run can see or write it. */
#pragma once

#include "client/project.h"

/* Fails with untrusted_project if the file has excess that was not accepted. */
int trust_check(const struct project *project, struct error *error);
/* Accepts the file's present excess, in place of any other. Gives how many items, or -1. */
int trust_accept(const struct project *project, struct error *error);
