#include "plan/tool_settings.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>

enum {
    SETTINGS_BYTES_MAX = 1024 * 1024,
    TOKEN_LENGTH_MIN = 20,
};

/* Blanks out XML comments, except one with a password that is not among Maven's examples. */
static void blank_examples(char *text)
{
    for (char *end; (text = strstr(text, "<!--")) && (end = strstr(text, "-->")); text = end) {
        const char *password =
            memmem(text, (size_t)(end - text), "<password>", strlen("<password>"));
        if (!password || text_starts(password, "<password>proxypass<") ||
            text_starts(password, "<password>repopwd<"))
            memset(text, ' ', (size_t)(end - text));
    }
}

static bool has_token(const char *text)
{
    bool has_digit = false;
    for (size_t length = 0; *text; text++) {
        length = isalnum((unsigned char)*text) ? length + 1 : 0;
        has_digit = length && (has_digit || isdigit((unsigned char)*text));
        if (length >= TOKEN_LENGTH_MIN && has_digit)
            return true;
        /* A URL with a user name or password in it. */
        if (*text == ':' && text_starts(text, "://") && text[3 + strcspn(text + 3, "/@ \n")] == '@')
            return true;
    }
    return false;
}

/* A file that only names a mirror or a certificate stays visible, since ordinary work needs it. */
static bool may_hold_secret(const char *path)
{
    static const char *const signs[] = {"auth",   "token", "passw",      "passphrase",
                                        "secret", "key",   "credential", "header"};
    scoped(buffer) struct buffer bytes = {0};
    if (file_read_regular(AT_FDCWD, path, SETTINGS_BYTES_MAX, &bytes) < 0)
        return errno != EACCES;
    if (!bytes.size)
        return false;
    /* A NUL, as in UTF-16, would hide the rest of the file from the searches below. */
    if (strlen(bytes.data) < bytes.size)
        return true;
    blank_examples(text_lower(bytes.data));
    for (size_t i = 0; i < COUNT(signs); i++)
        if (strstr(bytes.data, signs[i]))
            return true;
    return has_token(bytes.data);
}

static void empty_if_secret(struct plan *plan, const char *path, struct strings *seen)
{
    struct resolved file;
    if (!plan_try_resolve(plan, path, &file) || !file.exists || !S_ISREG(file.status.st_mode) ||
        authority_names(&plan->authority, file.path) ||
        authority_access(&plan->authority, file.path) != ACCESS_READ ||
        strings_contain(seen, file.path))
        return;
    list_add(&plan->arena, seen, file.path);
    if (!may_hold_secret(file.path))
        return;
    struct mount mount = mount_of(MOUNT_TEXT, &file, false);
    mount.source = fnmatch("*.xml", path, 0) == 0 ? "<settings/>\n" : "";
    request_mount(&plan->requests, ORIGIN_HIDE, &mount, true);
    list_add(&plan->arena, &plan->emptied, file.path);
    const char *hint = arena_printf(
        &plan->arena, "%s was hidden, since it may hold a credential; to show it, add --read %s",
        file.path, text_shell_word(&plan->arena, file.path));
    list_add(&plan->arena, &plan->hints, hint);
}

void plan_tool_settings(struct plan *plan)
{
    if (!plan->kind->confines)
        return;
    scoped(buffer) struct buffer home = {0};
    struct strings seen = {0};
    for (const char *at = plan->home; *at; at++)
        buffer_printf(&home, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    list_each (pattern, &plan->permissions.boundary.names.tool_settings) {
        glob_t found;
        if (glob(path_from(&plan->arena, home.data, "/", *pattern), GLOB_NOSORT, NULL, &found) == 0)
            for (size_t i = 0; i < found.gl_pathc; i++)
                empty_if_secret(plan, arena_text(&plan->arena, found.gl_pathv[i]), &seen);
        globfree(&found);
    }
}
