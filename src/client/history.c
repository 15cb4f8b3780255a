#include "client/history.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "changes/land.h"
#include "cli/summary.h"
#include "receipt/receipt.h"

#define PASSED_OVER_NAME "passed-over"

static cJSON *read_summary(int folder_fd)
{
    scoped(buffer) struct buffer bytes = {0};
    struct statement statement;
    struct error ignored;
    if (file_read_regular(folder_fd, SUMMARY_NAME, DOCUMENT_BYTES_MAX, &bytes) == 0) {
        scoped(json) cJSON *summary =
            json_parse(buffer_text(&bytes), bytes.size, JSON_STRICT, &ignored);
        if (cJSON_IsObject(summary))
            return json_take(&summary);
    }
    buffer_release(&bytes);
    if (file_read_regular(folder_fd, RECEIPT_NAME, ENVELOPE_BYTES_MAX, &bytes) < 0 ||
        receipt_open(&bytes, NULL, &statement, &ignored) < 0)
        return NULL;
    scoped(json) cJSON *predicate = statement.predicate;
    return history_summary_of(predicate);
}

static bool is_empty(int folder_fd, const char *name)
{
    struct stat status;
    return fstatat(folder_fd, name, &status, 0) == 0 && !status.st_size;
}

cJSON *history_read(const char *run_folder)
{
    scoped(fd) int fd = open(run_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    cJSON *summary = read_summary(fd);
    if (!summary)
        return NULL;
    const bool has_moves = json_get_flag(summary, "has_moves");
    cJSON_DeleteItemFromObjectCaseSensitive(summary, "has_moves");
    const bool has_work = json_get_text(summary, "bundle") || has_moves ||
                          (json_get_text(summary, "patch") && !is_empty(fd, STAGE_PATCH_NAME));
    json_add(summary, "applied",
             has_work ? cJSON_CreateBool(faccessat(fd, APPLIED_NAME, F_OK, 0) == 0) : NULL);
    return summary;
}

void history_pass_over(const char *run_folder)
{
    scoped(arena) struct arena arena = {0};
    file_create(AT_FDCWD, path_join(&arena, run_folder, PASSED_OVER_NAME), "", 0, 0600);
}

bool history_is_passed_over(const char *run_folder)
{
    scoped(arena) struct arena arena = {0};
    return access(path_join(&arena, run_folder, PASSED_OVER_NAME), F_OK) == 0;
}

static bool is_wanted(const cJSON *summary, const char *folder, enum wanted_run wanted)
{
    const char *own = json_get_text(summary, "folder");
    if (!own || !path_within(folder, own))
        return false;
    if (json_get_text(summary, "patch"))
        return wanted != WANT_APPLIED || json_get_flag(summary, "applied");
    return wanted == WANT_WORK && json_get_text(summary, "bundle");
}

const char *history_latest(struct arena *arena, const char *runs, const char *folder,
                           enum wanted_run wanted, struct error *error)
{
    const struct strings ids = directory_names(arena, runs);
    for (size_t i = ids.count; i-- > 0;) {
        const char *run_folder = path_join(arena, runs, ids.items[i]);
        scoped(json) cJSON *summary = history_read(run_folder);
        if (is_wanted(summary, folder, wanted) &&
            (wanted == WANT_APPLIED || !history_is_passed_over(run_folder)))
            return path_join(arena, run_folder, RECEIPT_NAME);
    }
    error_set(error, REASON_LAUNCHER_ERROR, "no run in %s has %s; name one from tallybox list",
              folder, wanted == WANT_APPLIED ? "been applied" : "left a patch");
    return NULL;
}
