/* What a path's name says of it. The paths are absolute. */
#pragma once

#include <stdbool.h>

/* Whether the path usually is a credential, lies among some, or is a directory that holds some. */
bool path_has_credentials(const char *path, const char *home);
/* Whether programs look for the path whatever their task, and work without it. */
bool path_is_probed(const char *path, const char *home, const char *workspace);
