#include "git/harmless.h"

#include "base/text.h"

static const char *const identity_keys[] = {
    "user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email",
};

/* An allowlist: aliases, helpers, headers and URL rewrites can all hold a credential. */
static const char *const harmless_keys[] = {
    "core.abbrev",
    "core.autocrlf",
    "core.checkroundtripencoding",
    "core.checkstat",
    "core.commentchar",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.quotepath",
    "core.safecrlf",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "core.trustctime",
    "core.whitespace",
    "branch.*.merge",
    "branch.*.rebase",
    "diff.algorithm",
    "diff.ignoresubmodules",
    "diff.renames",
    "filter.*.required",
    "i18n.*",
    "index.sparse",
    "init.defaultbranch",
    "merge.conflictstyle",
    "merge.ff",
    "merge.renormalize",
    "pull.ff",
    "pull.rebase",
    "push.default",
    "rebase.autosquash",
    "rebase.autostash",
    "remote.*.fetch",
    "remote.*.partialclonefilter",
    "remote.*.promisor",
    "remote.*.tagopt",
    "sparse.*",
    "status.*",
    "submodule.*.active",
    "submodule.*.branch",
    "submodule.*.ignore",
    "submodule.active",
};

static const char *const url_keys[] = {"branch.*.remote", "remote.*.url", "submodule.*.url"};

/* Filters decide what a commit stores, so a run needs them. But a command may contain a key. */
static const char *const filter_keys[] = {"filter.*.clean", "filter.*.process", "filter.*.smudge"};
static const char *const signs_of_a_key[] = {"pass", "secret", "token", "key", " -k", "://"};

static bool is_among(const struct git_setting *setting, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (git_setting_is(setting, keys[i]))
            return true;
    return false;
}

const char *git_url_without_credentials(struct arena *arena, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : url;
    const char *helper = strstr(url, "::");
    if (helper && helper < url + strcspn(url, "/["))
        return NULL;

    const size_t length = strcspn(host, "/");
    const char *at = memrchr(host, '@', length);
    const bool has_password = memchr(host, ':', at ? (size_t)(at - host) : length) != NULL;
    if (scheme_end && has_password && strchr(host + length, '@'))
        return NULL;
    /* In an ssh URL the user is only a name. In other URLs it is often a token. */
    if (at && (has_password || (scheme_end && !text_starts(url, "ssh://"))))
        return arena_printf(arena, "%.*s%.*s", (int)(host - url), url, (int)strcspn(at + 1, "?#"),
                            at + 1);
    return scheme_end ? arena_bytes(arena, url, strcspn(url, "?#")) : url;
}

static bool may_hold_key(const char *command)
{
    for (size_t i = 0; i < COUNT(signs_of_a_key); i++)
        if (strcasestr(command, signs_of_a_key[i]))
            return true;
    return false;
}

bool git_setting_names_caller(const struct git_setting *setting)
{
    return is_among(setting, identity_keys, COUNT(identity_keys));
}

bool git_setting_needs_key(const struct git_setting *setting)
{
    return setting->value && setting->subsection &&
           is_among(setting, filter_keys, COUNT(filter_keys)) &&
           (may_hold_key(setting->value) || strstr(setting->subsection, "crypt") ||
            strstr(setting->subsection, "sops"));
}

bool git_setting_make_harmless(struct arena *arena, struct git_setting *setting)
{
    if (setting->subsection && strchr(setting->subsection, ':'))
        return false;
    if (setting->value && is_among(setting, url_keys, COUNT(url_keys)))
        return (setting->value = git_url_without_credentials(arena, setting->value)) != NULL;
    if (setting->value && is_among(setting, filter_keys, COUNT(filter_keys)))
        return !git_setting_needs_key(setting);
    return is_among(setting, harmless_keys, COUNT(harmless_keys));
}
