/* Decides which of git's settings a run may see: those that can hold no credential. */
#pragma once

#include "git/config.h"

/* Whether the setting is a name or an email address for commits. */
bool git_setting_names_caller(const struct git_setting *setting);
/* Whether the setting is the command of a filter that cannot work without a key. */
bool git_setting_needs_key(const struct git_setting *setting);
/* False if the setting must stay out of the sandbox. Removes the credentials from a URL. */
bool git_setting_make_harmless(struct arena *arena, struct git_setting *setting);
/* The URL without its user, password and query. NULL if those cannot be told from the rest. */
const char *git_url_without_credentials(struct arena *arena, const char *url);
