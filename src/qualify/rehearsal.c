#include "qualify/rehearsal.h"

#include "base/file.h"
#include "base/path.h"
#include "lanes/install.h"

#include <string.h>
#include <sys/mman.h>

enum {
    OUTPUT_BYTES_MAX = 16 * 1024 * 1024,
    OUTPUT_BYTES_KEPT = 4096,
    WALL_SECONDS = 300,
};

int rehearsal_write(struct rehearsal *rehearsal, const char *name, const char *text,
                    struct error *error)
{
    const char *path = path_join(&rehearsal->arena, rehearsal->workspace, name);
    if (folder_create(path_parent(&rehearsal->arena, path), S_IRWXU) < 0 ||
        file_create(AT_FDCWD, path, text, strlen(text), 0600) < 0)
        return fail_system(error, "cannot write %s", path);
    return 0;
}

/* Not in the state folder, which every sandbox hides. */
static int create_repository(struct rehearsal *rehearsal, struct error *error)
{
    static const char *const files[][2] = {
        {".git/HEAD", "ref: refs/heads/main\n"},
        {".git/config", "[core]\n\trepositoryformatversion = 0\n"},
        {".git/objects/info/packs", "\n"},
        {".git/refs/.keep", ""},
    };
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !(temporary = real_path(&rehearsal->arena, temporary)))
        temporary = "/tmp";
    rehearsal->workspace = mkdtemp(path_join(&rehearsal->arena, temporary, "tallybox-XXXXXX"));
    if (!rehearsal->workspace)
        return fail_system(error, "cannot make a scratch repository in %s", temporary);
    rehearsal->owns_workspace = true;
    for (size_t i = 0; i < COUNT(files); i++)
        if (rehearsal_write(rehearsal, files[i][0], files[i][1], error) < 0)
            return -1;
    return 0;
}

int rehearsal_open(struct rehearsal *rehearsal, const struct plan_context *context,
                   enum boundary_kind kind, struct error *error)
{
    rehearsal->workspace = context->places->policies;
    if (!context->dry_run && create_repository(rehearsal, error) < 0)
        return -1;
    cJSON *draft = rehearsal->draft = cJSON_CreateObject();
    json_add_count(draft, "version", 1);
    json_add_text(draft, "workspace", rehearsal->workspace);
    cJSON *boundary = json_add_object(draft, "boundary");
    json_add_text(boundary, "kind", kind_names[kind]);
    if (kind == KIND_MANAGED)
        json_add_text(boundary, "git", git_mode_names[GIT_READ_ONLY]);
    if (context->dry_run)
        json_add_text(boundary, "policy", policy_names[POLICY_READ_ONLY]);
    cJSON *limits = json_add_object(draft, "limits");
    json_add_count(limits, limit_names[LIMIT_WALL_SECONDS], WALL_SECONDS);
    json_add_count(limits, limit_names[LIMIT_OUTPUT_BYTES], OUTPUT_BYTES_MAX);
    json_add_count(limits, limit_names[LIMIT_GRACE_SECONDS], 1);
    return 0;
}

cJSON *rehearsal_agent(struct rehearsal *rehearsal, const char *lane, const char *executable,
                       const char *model, const char *prompt)
{
    cJSON *agent = json_add_object(rehearsal->draft, "agent");
    json_add_text(agent, "lane", lane);
    json_add_text(agent, "model", model);
    json_add_text(agent, "prompt", prompt);
    json_add_array(agent, "instructions");
    if (executable)
        json_add_text(agent, "executable", executable);
    return agent;
}

int rehearsal_plan(struct rehearsal *rehearsal, const struct plan_context *context,
                   struct error *error)
{
    scoped(buffer) struct buffer text = {0};
    json_print(&text, rehearsal->draft, JSON_COMPACT);
    const char *run_id = run_id_new(&rehearsal->arena, error);
    if (!run_id || !(rehearsal->contract = contract_parse(text.data, text.size, error)))
        return -1;

    /* Apart from the user's own runs, so that it is never taken for the latest. */
    rehearsal->places = *context->places;
    rehearsal->places.runs = path_join(&rehearsal->arena, context->places->state, "rehearsals");
    const struct plan_context own = {
        .places = &rehearsal->places,
        .run_id = run_id,
        .key_path = context->key_path,
        .external_owner = context->external_owner,
        .allow_bypass = context->allow_bypass,
        .dry_run = context->dry_run,
    };
    rehearsal->plan = plan_new(rehearsal->contract, &own);
    return plan_build(rehearsal->plan, error);
}

static void keep_start(int fd, struct buffer *out)
{
    const ssize_t got = pread(fd, buffer_reserve(out, OUTPUT_BYTES_KEPT), OUTPUT_BYTES_KEPT, 0);
    buffer_commit(out, got < 0 ? 0 : (size_t)got);
}

static void ignore_notice(const char *message)
{
    (void)message;
}

int rehearsal_run(struct rehearsal *rehearsal, const struct caller *caller, const char *replay,
                  struct error *error)
{
    const struct plan *plan = rehearsal->plan;
    scoped(fd) int out_fd = memfd_create("stdout", MFD_CLOEXEC);
    scoped(fd) int err_fd = memfd_create("stderr", MFD_CLOEXEC);
    if (out_fd < 0 || err_fd < 0 || folder_create(plan->run_folder, S_IRWXU) < 0)
        return fail_system(error, "cannot prepare %s", plan->run_folder);
    const struct caller quiet = {.signal_fd = caller->signal_fd, .notice = ignore_notice};
    const struct run_options options = {
        .caller = &quiet, .stdout_fd = out_fd, .stderr_fd = err_fd, .replay = replay};
    rehearsal->receipt.run_id = plan->context.run_id;
    supervise(plan, &options, &rehearsal->receipt);
    tree_remove(AT_FDCWD, plan->run_folder);
    keep_start(out_fd, &rehearsal->out);
    keep_start(err_fd, &rehearsal->err);

    if (reason_outcome(rehearsal->receipt.verdict.reason) < OUTCOME_CANCELLED)
        return 0;
    *error = rehearsal->receipt.verdict;
    return -1;
}

void rehearsal_release(struct rehearsal *rehearsal)
{
    if (rehearsal->owns_workspace)
        tree_remove(AT_FDCWD, rehearsal->workspace);
    buffer_release(&rehearsal->out);
    buffer_release(&rehearsal->err);
    arena_release(&rehearsal->receipt.arena);
    plan_release(&rehearsal->plan);
    contract_release(&rehearsal->contract);
    json_release(&rehearsal->draft);
    arena_release(&rehearsal->arena);
}
