#include "base/places.h"

#include "base/path.h"
#include "config.h"

#include <limits.h>
#include <pwd.h>
#include <stdio.h>

bool account_find(struct arena *arena, struct account *account)
{
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return false;
    /* After one seek, glibc knows the offset and stops asking the kernel for it at every line. */
    (void)fseek(file, 0, SEEK_SET);
    const uid_t uid = geteuid();
    const struct passwd *entry;
    do
        entry = fgetpwent(file);
    while (entry && entry->pw_uid != uid);
    if (entry)
        *account =
            (struct account){arena_text(arena, entry->pw_name), arena_text(arena, entry->pw_dir)};
    fclose(file);
    return entry != NULL;
}

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

static const char *own_folder(struct arena *arena, const char *variable, const char *home,
                              const char *usual)
{
    const char *base = absolute_variable(variable);
    return path_join(arena, base ? base : path_join(arena, home, usual), "tallybox");
}

static const char *launcher_path;

void places_set_launcher(const char *path)
{
    launcher_path = path;
}

int places_find_installation(struct arena *arena, struct places *places, struct error *error)
{
    places->program = launcher_path;
    if (!places->program) {
        char program[PATH_MAX];
        const ssize_t length = readlink("/proc/self/exe", program, sizeof program);
        if (length <= 0)
            return fail_system(error, "cannot find tallybox's own files through /proc/self/exe");
        places->program = arena_bytes(arena, program, (size_t)length);
    }

    const char *folder = path_parent(arena, places->program);
    const char *built_policies = path_join(arena, folder, "tallybox-policies");
    const bool in_build_folder = access(built_policies, F_OK) == 0;
    places->policies =
        in_build_folder ? built_policies : path_join(arena, folder, POLICIES_FROM_BIN);
    const char *helpers = in_build_folder ? folder : path_join(arena, folder, HELPERS_FROM_BIN);
    places->client_program = path_join(arena, helpers, "tallybox-client");
    places->worker_module = path_join(arena, helpers, "tallybox-worker.so");
    places->net_program = path_join(arena, helpers, "tallybox-net");
    places->parser_program = path_join(arena, helpers, "tallybox-parse");
    places->init_program = path_join(arena, helpers, "tallybox-init");
    return 0;
}

int places_find(struct arena *arena, struct places *places, struct error *error)
{
    struct account account;
    places->home = absolute_variable("HOME");
    if (!places->home && account_find(arena, &account) && account.home[0] == '/')
        places->home = account.home;
    if (!places->home && absolute_variable("XDG_CONFIG_HOME") &&
        absolute_variable("XDG_STATE_HOME"))
        places->home = "/nonexistent";
    if (!places->home)
        return fail(error, REASON_LAUNCHER_ERROR, "HOME is not an absolute path; set it to one");

    places->config = own_folder(arena, "XDG_CONFIG_HOME", places->home, ".config");
    places->state = own_folder(arena, "XDG_STATE_HOME", places->home, ".local/state");
    places->default_key = path_join(arena, places->config, "key");
    places->runs = path_join(arena, places->state, "runs");
    return places_find_installation(arena, places, error);
}
