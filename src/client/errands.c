#include "client/errands.h"

#include "base/file.h"
#include "base/text.h"
#include "changes/land.h"
#include "cli/cli.h"
#include "git/worktree.h"
#include "worker/errands.h"

int errand_run(int count, char *const *words)
{
    struct error error;
    if (count >= 2 && text_equal(words[0], ERRAND_RECOVER)) {
        landings_recover(words[1], text_equal(words[2], "--quiet") ? NULL : print_notice);
        return EXIT_SUCCESS;
    }
    if (count != 3 || !text_equal(words[0], ERRAND_MOVE_SUBMODULE))
        return -1;
    if (git_submodule_set_root(NULL, words[1], words[2], &error) == 0)
        return EXIT_SUCCESS;
    fd_write_all(STDIN_FILENO, error.message, strlen(error.message));
    return EXIT_FAILURE;
}
