/* The plain contract that `task` stands for. */
#pragma once

#include "base/places.h"
#include "cli/cli.h"

/* With `several`, each run keeps its patch, and `task` lands one afterwards. */
int task_contract(const struct arguments *arguments, const struct places *places, bool several,
                  struct buffer *bytes, struct error *error);
