#include "git/system_settings.h"

#include "base/file.h"

#define VARIABLE "GIT_CONFIG_SYSTEM"

static bool is_anothers(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid != geteuid();
}

static struct git_config settings_needed(struct plan *plan, const struct git_reader *reader,
                                         const struct git_layout *layout)
{
    struct git_config config = {0};
    /* A repository that the run creates has no private directory to give it an identity. */
    if (authority_access(&plan->authority, plan->workspace) == ACCESS_WRITE)
        config =
            git_settings_of_caller(reader, plan->workspace, plan->kind->has_mounts ? NULL : layout);
    /* Git refuses another user's repository for fear of its hooks, but here they run confined. */
    if (layout && plan->kind->confines && is_anothers(layout->root))
        git_config_add(&plan->arena, &config, "safe.directory", "*");
    return config;
}

/* If the host has /etc/gitconfig, mounts an extended copy over it, so no variable is needed. */
static bool cover_system_file(struct plan *plan, const struct git_config *config)
{
    scoped(buffer) struct buffer text = {0};
    if (!plan->kind->has_mounts ||
        authority_access(&plan->authority, GIT_SYSTEM_FILE) != ACCESS_READ ||
        file_read_regular(AT_FDCWD, GIT_SYSTEM_FILE, DOCUMENT_BYTES_MAX, &text) < 0)
        return false;
    buffer_append_text(&text, "\n");
    git_config_print(&text, config);
    request_own_mount(&plan->requests,
                      &(struct mount){.kind = MOUNT_TEXT,
                                      .path = GIT_SYSTEM_FILE,
                                      .source = arena_text(&plan->arena, text.data),
                                      .type = S_IFREG});
    return true;
}

const char *git_plan_system_settings(struct plan *plan, const struct git_reader *reader,
                                     const struct git_layout *layout)
{
    const struct git_config config = settings_needed(plan, reader, layout);
    if (!config.count || environment_get(&plan->env, VARIABLE) || cover_system_file(plan, &config))
        return NULL;
    scoped(buffer) struct buffer printed = {0};
    buffer_append_text(&printed, "[include]\n\tpath = " GIT_SYSTEM_FILE "\n");
    git_config_print(&printed, &config);
    const char *text = arena_text(&plan->arena, printed.data);

    const char *path = plan_inside(plan, &plan->arena, GIT_SETTINGS_NAME);
    const bool managed = plan->kind->has_mounts;
    request_own_mount(&plan->requests, &(struct mount){.kind = managed ? MOUNT_TEXT : MOUNT_BIND,
                                                       .path = path,
                                                       .source = managed ? text : path,
                                                       .type = S_IFREG});
    environment_set(&plan->arena, &plan->env, VARIABLE, path);
    return managed ? NULL : text;
}
