#include "changes/applied.h"

#include "base/path.h"
#include "changes/journal.h"

/* Takes the place of APPLIED_NAME while only a part of the change has landed. */
#define PARTLY_NAME "partly-applied.json"
/* Earlier releases wrote APPLIED_NAME for a part too, and listed here the paths left out. */
#define EXCLUDED_NAME "excluded"

static bool has(const char *run_folder, const char *name)
{
    scoped(arena) struct arena arena = {0};
    return access(path_join(&arena, run_folder, name), F_OK) == 0;
}

enum applied_state applied_state(const char *run_folder)
{
    if (has(run_folder, APPLIED_NAME))
        return has(run_folder, EXCLUDED_NAME) ? APPLIED_PARTLY : APPLIED_ALL;
    return has(run_folder, PARTLY_NAME) ? APPLIED_PARTLY : APPLIED_NONE;
}
