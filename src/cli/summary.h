/* The few facts about a run that `list` shows. They are stored beside the receipt, unsigned. */
#pragma once

#include "base/json.h"

#define SUMMARY_NAME "summary.json"
#define CEILING_NAME "ceiling.txt" /* also in a run's directory: the path of its ceiling */

cJSON *history_summary_of(const cJSON *predicate);
/* Spares `list` the reading of a long receipt. A failure only makes that slower. */
void history_store(const char *run_folder, const cJSON *predicate, const char *workspace);
