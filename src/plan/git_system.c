/* What git must be told that no private directory can hold. It stands in for /etc/gitconfig. */
#include "plan/git.h"
#include "plan/steps.h"

#define VARIABLE "GIT_CONFIG_SYSTEM"

static bool is_anothers(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid != geteuid();
}

static struct git_config settings_needed(struct plan *plan, const struct git_reader *reader,
                                         const struct git_layout *layout)
{
    const enum boundary_kind kind = plan->boundary.kind;
    struct git_config config = {0};
    if ((!layout || kind != KIND_MANAGED) &&
        authority_access(&plan->authority, plan->workspace) == ACCESS_WRITE)
        config = git_settings_of_caller(reader, layout);
    /* Git distrusts another user's repository for what it might run, which here is confined. */
    if (layout && kind != KIND_BYPASS && is_anothers(layout->root))
        git_config_add(&plan->arena, &config, "safe.directory", "*");
    return config;
}

void plan_git_system_file(struct plan *plan, struct git_plan *git, const struct git_reader *reader,
                          const struct git_layout *layout)
{
    const struct git_config config = settings_needed(plan, reader, layout);
    if (!config.count || environment_get(&plan->env, VARIABLE))
        return;
    scoped(buffer) struct buffer printed = {0};
    buffer_append_text(&printed, "[include]\n\tpath = /etc/gitconfig\n");
    git_config_print(&printed, &config);
    const char *text = arena_text(&plan->arena, printed.data);

    const char *path = plan_inside(plan, &plan->arena, GIT_SETTINGS_NAME);
    const bool managed = plan->boundary.kind == KIND_MANAGED;
    git->settings = managed ? NULL : text;
    plan_add_mount(plan, &(struct mount){.kind = managed ? MOUNT_TEXT : MOUNT_BIND,
                                         .path = path,
                                         .source = managed ? text : path,
                                         .type = S_IFREG});
    environment_set(&plan->arena, &plan->env, VARIABLE, path);
}
