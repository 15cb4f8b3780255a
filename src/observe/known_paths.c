#include "observe/known_paths.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <limits.h>

/* Places of keys, below the home or any other directory. Only a task that needs one looks there. */
static const char *const key_places[] = {".aws",
                                         ".azure",
                                         ".config/chromium",
                                         ".config/gcloud",
                                         ".config/gh",
                                         ".config/glab-cli",
                                         ".config/google-chrome",
                                         ".config/op",
                                         ".config/rclone",
                                         ".gnupg",
                                         ".kube",
                                         ".local/share/keyrings",
                                         ".mozilla",
                                         ".password-store",
                                         ".ssh",
                                         ".vault-token",
                                         NULL};

/* Settings that often hold a token, and that their tools always look for. */
static const char *const token_places[] = {".bash_history",
                                           ".cargo/credentials",
                                           ".cargo/credentials.toml",
                                           ".claude",
                                           ".claude.json",
                                           ".codex",
                                           ".config/git/credentials",
                                           ".cursor",
                                           ".docker",
                                           ".gem/credentials",
                                           ".gemini",
                                           ".git-credentials",
                                           ".gradle/gradle.properties",
                                           ".m2/settings.xml",
                                           ".my.cnf",
                                           ".netrc",
                                           ".npmrc",
                                           ".pgpass",
                                           ".pi",
                                           ".pki",
                                           ".pypirc",
                                           ".terraform.d",
                                           ".zsh_history",
                                           NULL};

static const char *const credential_patterns[] = {"*/.env",
                                                  "*/.env.*",
                                                  "*/credentials",
                                                  "*/credentials.json",
                                                  "*/id_dsa",
                                                  "*/id_ecdsa*",
                                                  "*/id_ed25519*",
                                                  "*/id_rsa*",
                                                  "*.key",
                                                  "*.p12",
                                                  "*.pem",
                                                  "*.pfx",
                                                  "/etc/gshadow*",
                                                  "/etc/shadow*",
                                                  "/etc/ssh/ssh_host_*",
                                                  "/etc/ssl/private",
                                                  "/run/credentials",
                                                  "/run/secrets",
                                                  "/run/user",
                                                  NULL};

static const char *const probed_patterns[] = {
    "/dev",         "/etc",    "/proc",        "/run",      "/sys",          "/usr",
    "/var/cache",   "/var/db", "/var/lib/sss", "/var/mail", "*/__pycache__", "*/openssl.cnf",
    "/tmp/*-cache", NULL};

/* Tools look for these, and for dot files, in each directory above the one that they work in. */
static const char *const searched_names[] = {"AGENTS.md",
                                             "CLAUDE.md",
                                             "CLAUDE.local.md",
                                             "Cargo.toml",
                                             "GEMINI.md",
                                             "HEAD",
                                             "conftest.py",
                                             "go.mod",
                                             "go.work",
                                             "node_modules",
                                             "package.json",
                                             "pyproject.toml",
                                             "pytest.ini",
                                             "rust-toolchain",
                                             "rust-toolchain.toml",
                                             "setup.cfg",
                                             "tox.ini",
                                             "tsconfig.json",
                                             NULL};

static bool matches(const char *path, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, path, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

static bool lies_in_one(const char *path, const char *const *places)
{
    for (; *places; places++)
        for (const char *at = path; (at = strstr(at + 1, *places));)
            if (at[-1] == '/' && strchr("/", at[strlen(*places)]))
                return true;
    return false;
}

/* Compares with where those places of the home really are, since they may be symlinks. */
static bool meets_one_of_home(const char *path, const char *home, const char *const *places)
{
    scoped(arena) struct arena arena = {0};
    for (char target[PATH_MAX]; *places; places++) {
        const char *own = path_join(&arena, home, *places);
        if (realpath(own, target) &&
            (path_within(own, path) || path_within(target, path) || path_within(path, target)))
            return true;
    }
    return false;
}

bool path_has_credentials(const char *path, const char *home)
{
    return path_within(home, path) || matches(path, credential_patterns) ||
           lies_in_one(path, key_places) || meets_one_of_home(path, home, key_places) ||
           lies_in_one(path, token_places) || meets_one_of_home(path, home, token_places);
}

/* The part of `path` below the last directory that it shares with `other`. */
static const char *after_shared(const char *path, const char *other)
{
    const char *rest = path + 1;
    for (size_t i = 1; path[i] && (path[i] == other[i] || (path[i] == '/' && !other[i])); i++) {
        rest = path[i] == '/' ? path + i + 1 : rest;
        if (!other[i])
            break;
    }
    return rest;
}

bool path_is_probed(const char *path, const char *home, const char *workspace)
{
    scoped(arena) struct arena arena = {0};
    const char *rest = after_shared(path, workspace);
    const char *name = arena_bytes(&arena, rest, strcspn(rest, "/"));
    if (lies_in_one(path, key_places))
        return false;
    if (path_within(path, workspace))
        return strstr(path, "/__pycache__");
    return matches(path, probed_patterns) || name[0] == '.' || text_among(name, searched_names) ||
           (path_below(path, home) && path_relative(path, home)[0] == '.');
}
