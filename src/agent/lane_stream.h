/* Reads the `stream` of a lane file. This only checks its rules; tallybox-parse applies them. */
#pragma once

#include "contract/reader.h"

field_reader read_lane_stream;
