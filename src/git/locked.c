#include "git/locked.h"

#include "base/path.h"
#include "base/text.h"

enum {
    LISTING_SECONDS = 60
};

/* Past the end it gives the NUL that follows the data. */
static const char *next_field(const struct git_bytes *listing, size_t *at)
{
    const char *field = listing->data + (*at < listing->size ? *at : listing->size);
    *at += strlen(field) + 1;
    return field;
}

int git_locked_find(struct git_runner *runner, struct git_repository *repository,
                    struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    const struct strings *filters = &repository->settings.locked_filters;
    if (!filters->count || !repository->layout.root ||
        (!repository->shown.count &&
         authority_access(&runner->plan->authority, repository->layout.root) == ACCESS_NONE))
        return 0;
    const struct git_script script = {.text = git_locked_script,
                                      .staging = git_staging_create(runner, repository, error),
                                      .arguments =
                                          git_arguments(arena, WORDS(repository->layout.root)),
                                      .seconds = LISTING_SECONDS};
    const struct git_reader reader = {.arena = arena, .error = error};
    struct git_records records;
    struct git_bytes listing;
    if (!script.staging || git_script_run(runner, &script, &records, error) < 0 ||
        git_read(&reader, script.staging, "filters", &listing) < 0)
        return fail_wrap(error, error->reason,
                         "cannot list the encrypted files of %s; repair the repository, or run "
                         "without git by --deny .git",
                         repository->layout.root);
    for (size_t at = 0; at < listing.size;) {
        const char *path = next_field(&listing, &at);
        next_field(&listing, &at);
        if (strings_contain(filters, next_field(&listing, &at)))
            list_add(arena, &repository->locked, path);
    }
    if (repository->locked.count && repository->writable)
        uplink_notice(runner->uplink,
                      "git inside has no key for %s%s, and leaves edits there out of its commits",
                      repository->locked.items[0],
                      repository->locked.count > 1 ? " and other encrypted files" : "");
    return 0;
}
