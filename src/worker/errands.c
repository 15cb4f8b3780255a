#include "worker/errands.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "job/helper.h"

#include <sys/mman.h>
#include <sys/wait.h>

static int run_errand(const char *const *argv, struct error *error)
{
    scoped(fd) int fd = memfd_create("cause", MFD_CLOEXEC);
    if (fd < 0)
        return fail_system(error, "cannot start %s", argv[0]);
    const pid_t pid = helper_start(argv, fd, NULL, 0, error);
    int status;
    if (pid < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0)
        return 0;
    scoped(buffer) struct buffer cause = {0};
    if (lseek(fd, 0, SEEK_SET) == 0)
        fd_read_all(fd, sizeof error->message, &cause);
    return fail(error, REASON_LAUNCHER_ERROR, "%s", cause.size ? cause.data : "the client failed");
}

/* Every run calls this, so it starts nothing unless a landing has left its symlink. */
void errand_recover(const struct places *places, bool quiet)
{
    scoped(arena) struct arena arena = {0};
    scoped(dir) DIR *dir = opendir(path_join(&arena, places->state, STATE_LANDINGS));
    const struct dirent *entry;
    do
        entry = dir ? readdir(dir) : NULL;
    while (entry && entry->d_name[0] == '.');
    if (entry)
        run_errand(
            WORDS(places->client_program, ERRAND_RECOVER, places->state, quiet ? "--quiet" : NULL),
            &(struct error){0});
}

int errand_move_submodule(const struct places *places, const char *git_folder, const char *root,
                          struct error *error)
{
    return run_errand(WORDS(places->client_program, ERRAND_MOVE_SUBMODULE, git_folder, root),
                      error);
}
