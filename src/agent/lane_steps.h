/* Reads the `launch` of a lane file, and has the readers that its other parts share. */
#pragma once

#include "contract/reader.h"

/* `out` is the lane. */
field_reader read_lane_steps;

/* Calls `read` on each member of an object. */
int read_members(struct reader *reader, const cJSON *value, field_reader *read, void *out);
/* A relative path that stays below its folder. */
int check_inner_path(const struct reader *reader, const char *path);
field_reader read_inner_path;
field_reader read_inner_paths;
