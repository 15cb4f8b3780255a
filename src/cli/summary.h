/* The few facts about a run that `list` shows. They are stored beside the receipt, unsigned. */
#pragma once

#include "base/json.h"

#define SUMMARY_NAME "summary.json"

cJSON *history_summary_of(const cJSON *predicate);
/* Spares `list` the reading of a long receipt. A failure only makes that slower. */
void history_store(const char *run_folder, const cJSON *predicate, const char *workspace);
