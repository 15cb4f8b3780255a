#include "git/locked.h"

#include "base/text.h"

enum {
    LISTING_SECONDS = 60
};

int git_locked_find(struct git_runner *runner, struct git_repository *repository,
                    struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    const struct strings *filters = &repository->settings.locked_filters;
    if (!filters->count || !repository->layout.root ||
        (!repository->shown.count &&
         authority_access(&runner->plan->authority, repository->layout.root) == ACCESS_NONE))
        return 0;
    struct git_script script = {git_locked_script, repository,
                                strings_of(arena, WORDS(repository->layout.root)),
                                .seconds = LISTING_SECONDS};
    const struct git_reader reader = {.arena = arena, .error = error};
    struct git_bytes listing;
    if (git_script_run(runner, &script, error) < 0 ||
        git_read(&reader, script.staging, "filters", &listing) < 0)
        return fail_wrap(error, error->reason,
                         "cannot list the encrypted files of %s; repair the repository, or run "
                         "without git by --deny .git",
                         repository->layout.root);
    /* Each file has three fields: its path, the word "filter", and its filter's name. */
    const struct strings fields = strings_split_nul(arena, listing.data, listing.size);
    for (size_t i = 0; i + 2 < fields.count; i += 3)
        if (strings_contain(filters, fields.items[i + 2]))
            list_add(arena, &repository->locked, fields.items[i]);
    if (repository->locked.count && repository->writable)
        uplink_notice(runner->uplink,
                      "git inside has no key for %s%s, and leaves edits there out of its commits",
                      repository->locked.items[0],
                      repository->locked.count > 1 ? " and other encrypted files" : "");
    return 0;
}
