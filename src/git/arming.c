#include "git/arming.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>

/* From githooks(5). */
static const char *const hook_names[] = {
    "applypatch-msg",
    "commit-msg",
    "fsmonitor-watchman",
    "p4-*",
    "post-*",
    "pre-*",
    "prepare-commit-msg",
    "proc-receive",
    "push-to-checkout",
    "reference-transaction",
    "sendemail-validate",
    "update",
    NULL,
};

/* Patterns for "section.name", whatever the subsection. From git-config(1), git-lfs-config(5). */
static const char *const program_keys[] = {
    "*.*browser",
    "*.*cmd",
    "*.*command",
    "*.*editor",
    "*.*helper",
    "*.*hook",
    "*.*program",
    "*.*tool",
    "*tool.path",
    "alias.*",
    "browser.*",
    "core.askpass",
    "core.fsmonitor",
    "core.gitproxy",
    "core.hookspath",
    "core.pager",
    "diff.external",
    "diff.textconv",
    "filter.clean",
    "filter.process",
    "filter.smudge",
    "hook.*",
    "imap.tunnel",
    "include*.path",
    "init.templatedir",
    "instaweb.*",
    "interactive.difffilter",
    "lfs.args",
    "lfs.clean",
    "lfs.path",
    "lfs.smudge",
    "man.*",
    "merge.driver",
    "pager.*",
    "protocol.allow",
    "remote.receivepack",
    "remote.uploadpack",
    "remote.vcs",
    "sendemail.smtpserver*",
    "submodule.update",
    NULL,
};

static bool matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

bool git_is_hook_name(const char *name)
{
    return matches_any(name, hook_names) && !matches_any(name, WORDS("*.sample", "*.tallybox-*"));
}

static bool runs_program(struct arena *arena, const struct git_setting *setting)
{
    const char *value = setting->value ?: "";
    /* A value that is one bare word only chooses among git's own commands. */
    if ((git_setting_is(setting, "alias.*") || git_setting_is(setting, "submodule.*.update")) &&
        !value[strspn(value, "abcdefghijklmnopqrstuvwxyz-")])
        return false;
    /* With git's `ext` transport, the address is itself a command to run. */
    return text_starts(value, "ext::") || text_starts(setting->subsection ?: "", "ext::") ||
           matches_any(arena_printf(arena, "%s.%s", setting->section, setting->name), program_keys);
}

static const char *key_of(struct arena *arena, const struct git_setting *setting)
{
    return arena_printf(arena, "%s%s%s.%s", setting->section, setting->subsection ? "." : "",
                        setting->subsection ?: "", setting->name);
}

static bool holds(const struct git_config *config, const struct git_setting *wanted)
{
    list_each (setting, config)
        if (text_equal(setting->name, wanted->name) && text_equal(setting->value, wanted->value) &&
            text_equal(setting->section, wanted->section) &&
            text_equal(setting->subsection, wanted->subsection))
            return true;
    return false;
}

struct git_config git_config_disarm(struct arena *arena, const struct git_config *now,
                                    const struct git_config *before, struct strings *removed)
{
    struct git_config kept = {0};
    list_each (setting, now) {
        if (runs_program(arena, setting) && !holds(before, setting))
            list_add(arena, removed, key_of(arena, setting));
        else
            list_add(arena, &kept, *setting);
    }
    paths_sort_unique(removed);
    list_each (setting, before)
        if (paths_contain(removed, key_of(arena, setting)) && !holds(now, setting))
            list_add(arena, &kept, *setting);
    return kept;
}
