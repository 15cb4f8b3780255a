#include "receipt/git.h"

static void add_work(cJSON *array, const struct git_work *work)
{
    cJSON *json = json_add_object(array, NULL);
    json_add_text(json, "root", work->root);
    json_add_text(json, "bundle", work->bundle);
    json_add_text(json, "bundle_sha256", work->bundle_sha256);
    json_add_text(json, "base", work->base);
    json_add_text(json, "base_branch", work->base_branch);
    json_add_text(json, "head", work->head);
    json_add_text(json, "branch", work->branch);
    cJSON *refs = json_add_array(json, "refs");
    list_each (ref, &work->refs) {
        cJSON *item = json_add_object(refs, NULL);
        json_add_text(item, "name", ref->name);
        json_add_text(item, "id", ref->id);
        json_add_text(item, "base", ref->base);
    }
    cJSON *stashes = json_add_array(json, "stashes");
    list_each (stash, &work->stashes) {
        cJSON *item = json_add_object(stashes, NULL);
        json_add_text(item, "id", stash->id);
        json_add_text(item, "message", stash->message);
    }
}

cJSON *git_to_json(const struct git_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "base", record->base);
    json_add_text(json, "head", record->head);
    json_add(json, "dirty", record->has_dirty ? cJSON_CreateBool(record->dirty) : NULL);
    json_add_text(json, "bundle", record->bundle);
    json_add_text(json, "bundle_sha256", record->bundle_sha256);
    json_add_strings(json, "edited_hooks", &record->edited_hooks);
    json_add_strings(json, "adopt", &record->adopt);
    cJSON *repositories = json_add_array(json, "repositories");
    list_each (work, &record->repositories)
        add_work(repositories, work);
    return json;
}

static struct git_work read_work(struct arena *arena, const cJSON *json)
{
    struct git_work work = {
        .root = json_get_text(json, "root") ?: ".",
        .bundle = json_get_text(json, "bundle"),
        .saved_as = json_get_text(json, "bundle"),
        .bundle_sha256 = json_get_text(json, "bundle_sha256"),
        .base = json_get_text(json, "base"),
        .base_branch = json_get_text(json, "base_branch"),
        .head = json_get_text(json, "head"),
        .branch = json_get_text(json, "branch"),
    };
    const cJSON *item;
    const cJSON *refs = json_get(json, "refs");
    const cJSON *stashes = json_get(json, "stashes");
    cJSON_ArrayForEach (item, refs)
        list_add(arena, &work.refs,
                 (struct moved_ref){json_get_text(item, "name"), json_get_text(item, "id"),
                                    json_get_text(item, "base")});
    cJSON_ArrayForEach (item, stashes)
        list_add(arena, &work.stashes,
                 (struct saved_stash){json_get_text(item, "id"), json_get_text(item, "message")});
    return work;
}

struct git_works git_works_from_json(struct arena *arena, const cJSON *git)
{
    struct git_works works = {0};
    const cJSON *item;
    const cJSON *repositories = json_get(git, "repositories");
    /* A receipt without the list has its one repository's fields in `git` itself. */
    if (!repositories && json_get_text(git, "bundle"))
        list_add(arena, &works, read_work(arena, git));
    cJSON_ArrayForEach (item, repositories)
        list_add(arena, &works, read_work(arena, item));
    return works;
}
