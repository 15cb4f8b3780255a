#include "receipt/git.h"

static const struct member ref_members[] = {
    {"name", VALUE(moved_ref, name)},
    {"id", VALUE(moved_ref, id)},
    {"base", VALUE(moved_ref, base), .is = NULLABLE},
    {0},
};

static const struct member stash_members[] = {
    {"id", VALUE(saved_stash, id)},
    {"message", VALUE(saved_stash, message)},
    {0},
};

static const struct member work_members[] = {
    {"root", VALUE(git_work, root)},
    {"bundle", VALUE(git_work, bundle)},
    {"bundle_sha256", VALUE(git_work, bundle_sha256), .shape = "sha256"},
    {"base", VALUE(git_work, base), .is = NULLABLE},
    {"base_branch", VALUE(git_work, base_branch), .is = NULLABLE},
    {"head", VALUE(git_work, head), .is = NULLABLE},
    {"branch", VALUE(git_work, branch), .is = NULLABLE},
    {"refs", ARRAY(git_work, refs, ref_members)},
    {"stashes", ARRAY(git_work, stashes, stash_members)},
    {0},
};

const struct member git_members[] = {
    {"base", VALUE(git_record, base), .is = NULLABLE | RECENT},
    {"head", VALUE(git_record, head), .is = NULLABLE},
    {"dirty", VALUE(git_record, dirty), IF_SET(git_record, has_dirty), .is = RECENT},
    {"bundle", VALUE(git_record, bundle), .is = NULLABLE},
    {"bundle_sha256", VALUE(git_record, bundle_sha256), .shape = "sha256", .is = RECENT},
    {"edited_hooks", VALUE(git_record, edited_hooks), .is = RECENT},
    {"adopt", VALUE(git_record, adopt)},
    {"repositories", ARRAY(git_record, repositories, work_members), .is = RECENT},
    {0},
};

cJSON *git_to_json(const struct git_record *record)
{
    return members_to_json(git_members, record);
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
