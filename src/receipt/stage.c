#include "receipt/stage.h"

#include "base/path.h"
#include "base/text.h"

#include <nettle/base16.h>

static const struct {
    enum file_mode mode;
    const char *name;
} modes[] = {{FILE_PLAIN, "file"}, {FILE_EXECUTABLE, "executable"}, {FILE_LINK, "link"}};

static const char *const cause_names[] = {"protected", "check", "ignored", "credential", NULL};

bool file_version_equal(const struct file_version *left, const struct file_version *right)
{
    return left->mode == right->mode && text_equal(left->digest.hex, right->digest.hex);
}

const char *left_out_text(const char *kind)
{
    static const char *const texts[][2] = {
        {"fifo", "it is a FIFO"},
        {"socket", "it is a socket"},
        {"empty_folder", "it is an empty folder"},
        {"permissions", "of its permissions, only the executable bit is carried"},
        {"hard_link", "it is a hard link, and is carried as a file of its own"},
        {"git_directory", "it is a git directory"},
        {"long_path", "its path is longer than 4,000 bytes"},
        {"protected", "it is protected or denied"},
        {"ignored", "git ignores it"},
        {"ignored_deletion",
         "the run deleted it or files in it, but git ignores it, so yours stay"},
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        if (text_equal(texts[i][0], kind))
            return texts[i][1];
    return kind;
}

static cJSON *make_type(const void *value)
{
    const struct file_version *version = value;
    for (size_t i = 0; i < COUNT(modes); i++)
        if (modes[i].mode == version->mode)
            return json_string(modes[i].name);
    return NULL;
}

static const struct member version_members[] = {
    {"type", MADE(MEMBER_TEXT, make_type), .choices = WORDS("file", "executable", "link")},
    {"sha256", VALUE(file_version, digest.hex), .shape = "sha256"},
    {0},
};

static const struct member file_members[] = {
    {"path", PATH(staged_file, path)},
    {"before", OBJECT(staged_file, before, version_members), IF_SET(staged_file, before.mode)},
    {"after", OBJECT(staged_file, after, version_members), IF_SET(staged_file, after.mode)},
    {"host_changed", VALUE(staged_file, host_changed)},
    {0},
};

/* Its record is just a pointer to a path. */
static const struct member place_members[] = {
    {"path", .type = MEMBER_PATH},
    {0},
};

static const struct member move_members[] = {
    {"from", OBJECT(staged_move, from, place_members)},
    {"to", OBJECT(staged_move, to, place_members), IF_SET(staged_move, to)},
    {0},
};

static const struct member held_members[] = {
    {"path", PATH(held_file, path)},
    {"cause", VALUE(held_file, cause), .choices = cause_names},
    {0},
};

static const struct member left_out_members[] = {
    {"path", PATH(left_out, path)},
    {"kind", VALUE(left_out, kind),
     .choices = WORDS("fifo", "socket", "empty_folder", "permissions", "hard_link", "git_directory",
                      "long_path", "protected", "ignored", "ignored_deletion")},
    {0},
};

/* receipt_seal fills it in. */
static cJSON *make_proof(const void *value)
{
    (void)value;
    return NULL;
}

const struct member stage_members[] = {
    {"patch", VALUE(stage_record, patch)},
    {"sha256", VALUE(stage_record, digest.hex), .shape = "sha256"},
    {"workspace", VALUE(stage_record, workspace)},
    {"branch", VALUE(stage_record, branch), .is = NULLABLE | RECENT},
    {"method", VALUE(stage_record, copied), .choices = WORDS("overlay", "copy")},
    {"object_format", VALUE(stage_record, sha256_ids), .choices = WORDS("sha1", "sha256")},
    {"applied", VALUE(stage_record, applied)},
    {"since_us", VALUE(stage_record, since_us)},
    {"files", ARRAY(stage_record, files, file_members)},
    {"merged", ARRAY(stage_record, merged, place_members), .is = RECENT},
    {"conflicts", ARRAY(stage_record, conflicts, place_members), .is = RECENT},
    {"changed_since_check", ARRAY(stage_record, changed_since_check, place_members), .is = RECENT},
    {"moves", ARRAY(stage_record, moves, move_members), .is = RECENT},
    {"review", ARRAY(stage_record, review, held_members), .is = RECENT},
    {"closed", ARRAY(stage_record, closed, place_members)},
    {"left_out", ARRAY(stage_record, left_out, left_out_members)},
    {"left_out_count", VALUE(stage_record, left_out_count)},
    {"proof", .make = make_proof, .shape = "proof", .is = RECENT},
    {0},
};

static bool read_digest(const cJSON *json, struct digest *digest)
{
    const char *hex = json_get_text(json, "sha256");
    if (!hex || !digest_text_valid(hex))
        return false;
    memcpy(digest->hex, hex, sizeof digest->hex);
    return true;
}

static bool read_version(const cJSON *json, struct file_version *version)
{
    for (size_t i = 0; i < COUNT(modes); i++)
        if (json_text_is(json, "type", modes[i].name))
            version->mode = modes[i].mode;
    return cJSON_IsNull(json) || (version->mode && read_digest(json, &version->digest));
}

static const char *read_path(struct arena *arena, const cJSON *json)
{
    const char *hex = json_get_text(json, "path_hex");
    if (!hex)
        return arena_text(arena, json_get_text(json, "path"));
    size_t size;
    char *path = arena_alloc(arena, BASE16_DECODE_LENGTH(strlen(hex)) + 1);
    struct base16_decode_ctx context;
    base16_decode_init(&context);
    if (!base16_decode_update(&context, &size, (uint8_t *)path, strlen(hex), hex) ||
        !base16_decode_final(&context) || strlen(path) != size)
        return NULL;
    return path;
}

cJSON *staged_files_to_json(const struct staged_files *files)
{
    cJSON *json = cJSON_CreateArray();
    list_each (file, files)
        json_add(json, NULL, members_to_json(file_members, file));
    return json;
}

bool staged_files_from_json(struct arena *arena, const cJSON *json, struct staged_files *files)
{
    if (!cJSON_IsArray(json))
        return false;
    for (const cJSON *item = json->child; item; item = item->next) {
        struct staged_file file = {.path = read_path(arena, item),
                                   .host_changed = json_get_flag(item, "host_changed")};
        if (!file.path || !read_version(json_get(item, "before"), &file.before) ||
            !read_version(json_get(item, "after"), &file.after) ||
            file_version_equal(&file.before, &file.after) ||
            (files->count && strcmp(files->items[files->count - 1].path, file.path) >= 0))
            return false;
        list_add(arena, files, file);
    }
    return true;
}

cJSON *staged_moves_to_json(const struct staged_moves *moves)
{
    cJSON *json = cJSON_CreateArray();
    list_each (move, moves)
        json_add(json, NULL, members_to_json(move_members, move));
    return json;
}

bool staged_moves_from_json(struct arena *arena, const cJSON *json, struct staged_moves *moves)
{
    if (json && !cJSON_IsArray(json))
        return false;
    for (const cJSON *item = json ? json->child : NULL; item; item = item->next) {
        const cJSON *to = json_get(item, "to");
        const struct staged_move move = {read_path(arena, json_get(item, "from")),
                                         read_path(arena, to)};
        if (!move.from || (!move.to && !cJSON_IsNull(to)) ||
            (moves->count && path_compare(moves->items[moves->count - 1].from, move.from) >= 0))
            return false;
        list_add(arena, moves, move);
    }
    return true;
}

cJSON *stage_to_json(const struct stage_record *record)
{
    return members_to_json(stage_members, record);
}

/* A file stays held even if this version does not know the cause. */
static bool read_review(struct arena *arena, const cJSON *json, struct held_files *review)
{
    if (json && !cJSON_IsArray(json))
        return false;
    for (const cJSON *item = json ? json->child : NULL; item; item = item->next) {
        struct held_file file = {read_path(arena, item), HELD_PROTECTED};
        for (size_t i = 0; cause_names[i]; i++)
            if (json_text_is(item, "cause", cause_names[i]))
                file.cause = (enum hold_cause)i;
        if (!file.path)
            return false;
        list_add(arena, review, file);
    }
    return true;
}

cJSON *staged_paths_to_json(const struct strings *paths)
{
    cJSON *json = cJSON_CreateArray();
    list_each (path, paths)
        json_add(json, NULL, members_to_json(place_members, path));
    return json;
}

bool staged_paths_from_json(struct arena *arena, const cJSON *json, struct strings *paths)
{
    if (json && !cJSON_IsArray(json))
        return false;
    for (const cJSON *item = json ? json->child : NULL; item; item = item->next) {
        const char *path = read_path(arena, item);
        if (!path)
            return false;
        list_add(arena, paths, path);
    }
    return true;
}

bool stage_from_json(struct arena *arena, const cJSON *json, struct stage_record *record)
{
    *record = (struct stage_record){
        .patch = arena_text(arena, json_get_text(json, "patch")),
        .workspace = arena_text(arena, json_get_text(json, "workspace")),
        .branch = arena_text(arena, json_get_text(json, "branch")),
        .copied = json_text_is(json, "method", "copy"),
        .sha256_ids = json_text_is(json, "object_format", "sha256"),
        .applied = json_get_flag(json, "applied"),
    };
    const cJSON *closed = json_get(json, "closed");
    if (!closed || !staged_paths_from_json(arena, closed, &record->closed) ||
        !staged_paths_from_json(arena, json_get(json, "merged"), &record->merged) ||
        !staged_paths_from_json(arena, json_get(json, "conflicts"), &record->conflicts) ||
        !staged_paths_from_json(arena, json_get(json, "changed_since_check"),
                                &record->changed_since_check))
        return false;
    return record->patch && record->workspace && read_digest(json, &record->digest) &&
           json_get_count(json, "since_us", &record->since_us) &&
           json_get_count(json, "left_out_count", &record->left_out_count) &&
           read_review(arena, json_get(json, "review"), &record->review) &&
           staged_files_from_json(arena, json_get(json, "files"), &record->files) &&
           staged_moves_from_json(arena, json_get(json, "moves"), &record->moves);
}
