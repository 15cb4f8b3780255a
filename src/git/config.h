/*
 * Parses and prints git's configuration files. Each launch needs the caller's identity and
 * settings, and starting git to ask for them would take longer than the launch.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

struct git_setting {
    const char *section; /* in lower case, like the name */
    const char *subsection;
    const char *name;
    const char *value; /* NULL for a bare name, which means true */
};

struct git_config LIST(struct git_setting);

/*
 * Appends the settings in `text`, which may be NULL. False if the text is malformed, in which case
 * the settings before the fault are kept.
 */
bool git_config_parse(struct arena *arena, const char *text, struct git_config *config);
void git_config_print(struct buffer *out, const struct git_config *config);

/* `key` is "section.name", or "section.*.name" for any subsection; the name may be "*" too. */
bool git_setting_is(const struct git_setting *setting, const char *key);
/* The key's last value, which is the one that git obeys; NULL if there is none. */
const char *git_config_get(const struct git_config *config, const char *key);
bool git_config_flag(const struct git_config *config, const char *key);
void git_config_add(struct arena *arena, struct git_config *config, const char *key,
                    const char *value);
