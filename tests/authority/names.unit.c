/* Seeded properties of the lists of names, against a model that gives every tail to fnmatch. */
#include "authority/names.h"
#include "support/check.h"
#include "support/seeded.h"

#include <fnmatch.h>

enum {
    LISTS = 500,
    PATHS_PER_LIST = 200,
};

static const char *const globs[] = {
    ".env", ".env.*", "*.env", "*.pem", "id_*",  "*.tf.*", ".ssh/*", ".kube/config",
    "*/é",  "?.pem",  "[ab]*", "*.p?m", "*[ém]", "\\*x",   "a/\\*x", "a/*/config"};
static const char *const names[] = {".env", ".env.local", "a.env",  "a.pem", "id_rsa", "b.tf.old",
                                    ".ssh", ".kube",      "config", "é",     "*x",     "a"};

static struct arena arena;

static bool fits_a_tail(const char *glob, const char *path)
{
    for (const char *tail = path; *tail; tail++)
        if ((tail == path || tail[-1] == '/') && fnmatch(glob, tail, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static bool model_matches(const struct strings *patterns, const char *path)
{
    bool matches = false;
    list_each (pattern, patterns)
        if (fits_a_tail(*pattern + (**pattern == '!'), path))
            matches = **pattern != '!';
    return matches;
}

static const char *random_path(void)
{
    const char *path = names[pick(COUNT(names))];
    for (size_t left = pick(3); left; left--)
        path = arena_printf(&arena, "%s/%s", names[pick(COUNT(names))], path);
    return path;
}

int main(void)
{
    size_t matched = 0;
    size_t unlike_model = 0;
    size_t unlike_sieve = 0;
    for (int list = 0; list < LISTS; list++) {
        struct strings patterns = {0};
        for (size_t left = 1 + pick(8); left; left--)
            list_add(&arena, &patterns,
                     arena_printf(&arena, "%s%s", pick(4) ? "" : "!", globs[pick(COUNT(globs))]));
        struct name_sieve sieve = {.arena = &arena, .patterns = &patterns};
        for (int left = PATHS_PER_LIST; left; left--) {
            const char *path = random_path();
            const char *found = names_match(&patterns, path);
            matched += found != NULL;
            unlike_model += (found != NULL) != model_matches(&patterns, path);
            unlike_sieve += found != name_sieve_match(&sieve, path);
        }
        arena_release(&arena);
    }
    check(matched && !unlike_model, "the last pattern that fits the end of a path decides");
    check(matched && !unlike_sieve, "a sieve finds the same match as its whole list");
    return check_finish();
}
