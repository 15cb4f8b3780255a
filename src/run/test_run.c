#include "run/test_run.h"

#include "agent/lane_load.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    OUTPUT_BYTES_MAX = 16 * 1024 * 1024,
    WALL_SECONDS = 300,
};

int test_run_write(struct test_run *test, const char *name, const char *text, struct error *error)
{
    const char *path = path_join(&test->arena, test->workspace, name);
    if (file_create_with_folders(path, text, strlen(text), 0600) < 0)
        return fail_system(error, "cannot write %s", path);
    return 0;
}

/* The repository cannot be in tallybox's state, which every sandbox hides. */
static int create_repository(struct test_run *test, struct error *error)
{
    static const char *const files[][2] = {
        {".git/HEAD", "ref: refs/heads/main\n"},
        {".git/config", "[core]\n\trepositoryformatversion = 0\n"},
        {".git/objects/info/packs", "\n"},
        {".git/refs/.keep", ""},
    };
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !(temporary = real_path(&test->arena, temporary)))
        temporary = "/tmp";
    test->workspace = mkdtemp(path_join(&test->arena, temporary, "tallybox-XXXXXX"));
    if (!test->workspace)
        return fail_system(error, "cannot make a scratch repository in %s", temporary);
    test->owns_workspace = true;
    for (size_t i = 0; i < COUNT(files); i++)
        if (test_run_write(test, files[i][0], files[i][1], error) < 0)
            return -1;
    return 0;
}

int test_run_open(struct test_run *test, const struct launch_context *context,
                  enum boundary_kind kind, struct error *error)
{
    test->workspace = context->places->policies;
    if (!context->dry_run && create_repository(test, error) < 0)
        return -1;
    cJSON *draft = test->draft = cJSON_CreateObject();
    json_add_count(draft, "version", 1);
    json_add_text(draft, "workspace", test->workspace);
    cJSON *boundary = json_add_object(draft, "boundary");
    json_add_text(boundary, "kind", kind_names[kind]);
    if (kind_of(kind)->has_mounts)
        json_add_text(boundary, "git", git_mode_names[GIT_READ_ONLY]);
    if (context->dry_run)
        json_add_text(boundary, "policy", policy_names[POLICY_READ_ONLY]);
    cJSON *limits = json_add_object(draft, "limits");
    json_add_count(limits, limit_name(LIMIT_WALL_SECONDS), WALL_SECONDS);
    json_add_count(limits, limit_name(LIMIT_OUTPUT_BYTES), OUTPUT_BYTES_MAX);
    json_add_count(limits, limit_name(LIMIT_GRACE_SECONDS), 1);
    return 0;
}

cJSON *test_run_agent(struct test_run *test, const char *lane, const char *executable,
                      const char *model, const char *prompt)
{
    json_add_text(test->draft, "stage", "off");
    cJSON *agent = json_add_object(test->draft, "agent");
    json_add_text(agent, "lane", lane);
    if (model)
        json_add_text(agent, "model", model);
    json_add_text(agent, "prompt", prompt);
    json_add_array(agent, "instructions");
    if (executable)
        json_add_text(agent, "executable", executable);
    return agent;
}

int test_run_plan(struct test_run *test, const struct launch_context *context, struct error *error)
{
    scoped(buffer) struct buffer text = {0};
    json_print(&text, test->draft, JSON_COMPACT);
    const char *run_id = run_id_new(&test->arena, error);
    if (!run_id || !(test->contract = contract_parse(text.data, text.size, error)))
        return -1;

    /* A trial is kept apart from the user's runs, so that it is never taken for the latest. */
    test->places = *context->places;
    test->places.runs = path_join(&test->arena, context->places->state, "test-runs");
    const struct launch_context own = {
        .places = &test->places,
        .run_id = run_id,
        .key_path = context->key_path,
        .external_owner = context->external_owner,
        .allow_bypass = context->allow_bypass,
        .own_test = true,
        .dry_run = context->dry_run,
    };
    return run_plan_build(&test->plan, test->contract, &own, error);
}

int test_run_find_cli(struct test_run *test, const struct launch_context *context, const char *lane,
                      const char *executable, struct error *error)
{
    enum boundary_kind kind = KIND_MANAGED;
    if (context->allow_bypass)
        kind = KIND_BYPASS;
    else if (context->external_owner)
        kind = KIND_EXTERNAL;
    if (test_run_open(test, context, kind, error) < 0)
        return -1;
    scoped(memory) char *here = getcwd(NULL, 0);
    if (executable && strchr(executable, '/') && here)
        executable = path_join(&test->arena, here, executable);
    if (lane_is_path(lane) && here)
        lane = path_join(&test->arena, here, lane);
    test_run_agent(test, lane, executable, "none", "none");
    return test_run_plan(test, context, error);
}

void test_run_release(struct test_run *test)
{
    if (test->owns_workspace)
        tree_remove(AT_FDCWD, test->workspace);
    buffer_release(&test->out);
    buffer_release(&test->err);
    run_plan_release(&test->plan);
    contract_release(&test->contract);
    json_release(&test->draft);
    arena_release(&test->arena);
}
