#include "receipt/stage.h"

#include "base/path.h"
#include "base/text.h"

#include <nettle/base16.h>

static const struct {
    enum file_mode mode;
    const char *name;
} modes[] = {{FILE_PLAIN, "file"}, {FILE_EXECUTABLE, "executable"}, {FILE_LINK, "link"}};

static const char *const cause_names[] = {"protected", "check", "ignored", "credential"};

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

static void add_version(cJSON *parent, const char *key, const struct file_version *version)
{
    cJSON *json = version->mode == FILE_ABSENT ? NULL : cJSON_CreateObject();
    for (size_t i = 0; i < COUNT(modes); i++) {
        if (modes[i].mode != version->mode)
            continue;
        json_add_text(json, "type", modes[i].name);
        json_add_text(json, "sha256", version->digest.hex);
    }
    json_add(parent, key, json);
}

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

static cJSON *add_path(cJSON *parent, const char *key, const char *path)
{
    cJSON *json = json_add_object(parent, key);
    json_add_path(json, path);
    return json;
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
    return base16_decode_update(&context, &size, (uint8_t *)path, strlen(hex), hex) &&
                   base16_decode_final(&context) && strlen(path) == size
               ? path
               : NULL;
}

cJSON *staged_files_to_json(const struct staged_files *files)
{
    cJSON *json = cJSON_CreateArray();
    list_each (file, files) {
        cJSON *item = add_path(json, NULL, file->path);
        add_version(item, "before", &file->before);
        add_version(item, "after", &file->after);
        json_add_flag(item, "host_changed", file->host_changed);
    }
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
    list_each (move, moves) {
        cJSON *item = json_add_object(json, NULL);
        add_path(item, "from", move->from);
        if (move->to)
            add_path(item, "to", move->to);
        else
            json_add(item, "to", NULL);
    }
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
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "patch", record->patch);
    json_add_text(json, "sha256", record->digest.hex);
    json_add_text(json, "workspace", record->workspace);
    json_add_text(json, "branch", record->branch);
    json_add_text(json, "method", record->copied ? "copy" : "overlay");
    json_add_text(json, "object_format", record->sha256_ids ? "sha256" : "sha1");
    json_add_flag(json, "applied", record->applied);
    json_add_count(json, "since_us", record->since_us);
    json_add(json, "files", staged_files_to_json(&record->files));
    json_add(json, "moves", staged_moves_to_json(&record->moves));
    cJSON *review = json_add_array(json, "review");
    list_each (file, &record->review)
        json_add_text(add_path(review, NULL, file->path), "cause", cause_names[file->cause]);
    cJSON *closed = json_add_array(json, "closed");
    list_each (path, &record->closed)
        add_path(closed, NULL, *path);
    cJSON *left_out = json_add_array(json, "left_out");
    list_each (item, &record->left_out)
        json_add_text(add_path(left_out, NULL, item->path), "kind", item->kind);
    json_add_count(json, "left_out_count", record->left_out_count);
    return json;
}

/* A cause that this version does not know holds the file all the same. */
static bool read_review(struct arena *arena, const cJSON *json, struct held_files *review)
{
    if (json && !cJSON_IsArray(json))
        return false;
    for (const cJSON *item = json ? json->child : NULL; item; item = item->next) {
        struct held_file file = {read_path(arena, item), HELD_PROTECTED};
        for (size_t i = 0; i < COUNT(cause_names); i++)
            if (json_text_is(item, "cause", cause_names[i]))
                file.cause = (enum hold_cause)i;
        if (!file.path)
            return false;
        list_add(arena, review, file);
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
    if (!cJSON_IsArray(closed))
        return false;
    for (const cJSON *item = closed->child; item; item = item->next) {
        const char *path = read_path(arena, item);
        if (!path)
            return false;
        list_add(arena, &record->closed, path);
    }
    return record->patch && record->workspace && read_digest(json, &record->digest) &&
           json_get_count(json, "since_us", &record->since_us) &&
           json_get_count(json, "left_out_count", &record->left_out_count) &&
           read_review(arena, json_get(json, "review"), &record->review) &&
           staged_files_from_json(arena, json_get(json, "files"), &record->files) &&
           staged_moves_from_json(arena, json_get(json, "moves"), &record->moves);
}
