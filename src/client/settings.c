#include "client/settings.h"

#include "agent/lane_load.h"
#include "base/path.h"
#include "base/text.h"
#include "contract/tables.h"

#include <fnmatch.h>

/* A member that is there keeps its place, so that a saved file changes as little as it can. */
static void replace(cJSON *object, const char *key, cJSON *value)
{
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        json_add(object, key, value);
}

static cJSON *parent_of(cJSON *settings, const char *pointer)
{
    scoped(arena) struct arena arena = {0};
    const size_t length = (size_t)(strrchr(pointer, '/') - pointer);
    return (cJSON *)json_at(settings, arena_bytes(&arena, pointer, length));
}

bool settings_remove(cJSON *settings, const char *pointer)
{
    cJSON *parent = parent_of(settings, pointer);
    if (!json_get(parent, path_name(pointer)))
        return false;
    cJSON_DeleteItemFromObjectCaseSensitive(parent, path_name(pointer));
    return true;
}

void settings_set(cJSON *settings, const char *pointer, cJSON *value)
{
    cJSON *parent = parent_of(settings, pointer);
    if (!value)
        settings_remove(settings, pointer);
    else if (cJSON_IsObject(parent))
        replace(parent, path_name(pointer), value);
    else
        cJSON_Delete(value);
}

/* Of two equal items the later stays, since the last glob that matches decides. */
static void add_item(cJSON *list, const cJSON *item)
{
    for (cJSON *other = list->child; other; other = other->next) {
        if (cJSON_Compare(other, item, true)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(list, other));
            break;
        }
    }
    json_add(list, NULL, cJSON_Duplicate(item, true));
}

static void merge(const struct field *fields, cJSON *settings, const cJSON *over)
{
    for (const struct field *field = fields; field->name; field++) {
        const cJSON *value = json_get(over, field->name);
        cJSON *present = json_get(settings, field->name);
        if (!value)
            continue;
        if (field->fields && cJSON_IsObject(present) && !is_bytes(value)) {
            merge(field->fields, present, value);
        } else if (present && flag_repeats(field)) {
            for (const cJSON *item = value->child; item; item = item->next)
                if (cJSON_IsArray(present))
                    add_item(present, item);
                else
                    replace(present, item->string, cJSON_Duplicate(item, true));
        } else {
            replace(settings, field->name, cJSON_Duplicate(value, true));
        }
    }
}

int settings_merge(struct arena *arena, cJSON *settings, const cJSON *over, struct error *error)
{
    const cJSON *file = json_get(settings, "boundary");
    const cJSON *added = json_get(over, "boundary");
    if (is_bytes(file) && added && !is_bytes(added))
        return fail(error, REASON_INVALID_CONTRACT,
                    "a flag cannot alter the boundary file %s; edit that file, or drop the flag",
                    json_text(arena, file));
    merge(contract_fields, settings, over);
    return 0;
}

/* NULL unless the value is a path, as a string or in hex. */
static const char *path_in(struct arena *arena, const cJSON *value)
{
    const char *path = NULL;
    struct reader reader = {.arena = arena, .error = &(struct error){0}};
    return read_path(&reader, value, &path) == 0 ? path : NULL;
}

static cJSON *path_to_json(const char *path)
{
    scoped(json) cJSON *holder = cJSON_CreateArray();
    json_add_bytes(holder, NULL, path);
    return cJSON_DetachItemFromArray(holder, 0);
}

struct path_walk {
    struct arena *arena;
    path_change *change;
    const void *context;
};

static bool holds_paths(const struct field *field)
{
    if (text_equal(field->name, "workspace"))
        return false;
    return field->read == read_path || field->read == read_paths || field->bound == BY_REACH ||
           field->items == &path_or_glob_list || text_equal(field->name, "links") ||
           text_equal(field->name, "boundary");
}

/* Some fields take a name or stdin as well as a path. */
static bool names_file(const struct field *field, const char *text)
{
    if (text_equal(field->name, "lane"))
        return lane_is_path(text);
    if (text_equal(field->name, "executable"))
        return strchr(text, '/');
    return !text_equal(field->name, "prompt_file") || !text_equal(text, "-");
}

static void change_path(const struct path_walk *walk, const struct field *field, cJSON *parent,
                        cJSON *value)
{
    const char *path = path_in(walk->arena, value);
    if (!path || !names_file(field, path))
        return;
    const char *changed = walk->change(walk->context, path);
    if (!names_file(field, changed))
        changed = arena_printf(walk->arena, "./%s", changed);
    cJSON *replacement = path_to_json(changed);
    replacement->string = value->string;
    value->string = NULL;
    cJSON_ReplaceItemViaPointer(parent, value, replacement);
}

static void change_paths(const struct path_walk *walk, const struct field *fields, cJSON *object)
{
    for (const struct field *field = fields; field->name; field++) {
        cJSON *value = json_get(object, field->name);
        if (!value)
            continue;
        if (field->fields && !is_bytes(value)) {
            change_paths(walk, field->fields, value);
        } else if (field->items || cJSON_IsArray(value)) {
            for (cJSON *item = value->child, *next; item; item = next) {
                next = item->next;
                if (field->items && field->items->item.fields)
                    change_paths(walk, field->items->item.fields, item);
                else if (holds_paths(field))
                    change_path(walk, field, value, item);
            }
        } else if (holds_paths(field)) {
            change_path(walk, field, object, value);
        }
    }
}

void settings_change_paths(struct arena *arena, cJSON *settings, path_change *change,
                           const void *context)
{
    change_paths(&(struct path_walk){arena, change, context}, contract_fields, settings);
}

const char *path_seen_from(struct arena *arena, const char *directory, const char *path)
{
    const char *up = "";
    for (; !path_within(path, directory); directory = path_parent(arena, directory))
        up = arena_printf(arena, "../%s", up);
    const char *rest = path + strlen(directory);
    rest += strspn(rest, "/");
    if (!*rest)
        return *up ? arena_bytes(arena, up, strlen(up) - 1) : ".";
    return arena_printf(arena, "%s%s", !*up && *rest == '~' ? "./" : up, rest);
}

struct move {
    struct arena *arena;
    const char *from;
    const char *to;
};

/* Only a leading .. is resolved here, since a later one may follow a symlink. */
static const char *moved_path(const void *context, const char *path)
{
    const struct move *move = context;
    const char *from = move->from;
    if (!path_needs_workspace(path))
        return path;
    while (path_within(path, ".") || path_within(path, "..")) {
        if (path[1] == '.')
            from = path_parent(move->arena, from);
        path += strspn(path, ".");
        path += strspn(path, "/");
    }
    return path_seen_from(move->arena, move->to, *path ? path_join(move->arena, from, path) : from);
}

void settings_move_paths(struct arena *arena, cJSON *settings, const char *from, const char *to)
{
    if (strcmp(from, to) != 0)
        settings_change_paths(arena, settings, moved_path, &(struct move){arena, from, to});
}

/* Adds what may remain of an anchored glob once it has matched each name in `below`. */
static void add_remainders(struct arena *arena, const char *glob, const char *below,
                           struct strings *remainders)
{
    struct strings reached = {0};
    list_add(arena, &reached, glob);
    char *names = arena_text(arena, below);
    for (const char *name; (name = strsep(&names, "/"));) {
        struct strings next = {0};
        for (size_t i = 0; i < reached.count; i++) {
            const char *rest = reached.items[i];
            const char *part = arena_bytes(arena, rest, strcspn(rest, "/"));
            const char *after = rest + strlen(part) + strspn(rest + strlen(part), "/");
            const bool spans = text_equal(part, "**") && *after;
            if (!*rest || spans)
                strings_add_once(arena, &next, rest);
            else if (fnmatch(part, name, 0) == 0)
                strings_add_once(arena, &next, after);
            if (spans)
                strings_add_once(arena, &reached, after);
        }
        reached = next;
    }
    list_each (rest, &reached)
        list_add(arena, remainders, **rest ? *rest : "*");
}

/* The globs that match, from the directory `below`, what `glob` matches there from the top. */
static struct strings moved_glob(struct arena *arena, const char *glob, const char *below)
{
    const char *bare = glob + (*glob == '!');
    const char *slash = strchr(bare, '/');
    const char *anchored = bare + (*bare == '/');
    if (!slash || !slash[1])
        anchored = arena_printf(arena, "**/%s", bare);
    struct strings globs = {0};
    add_remainders(arena, anchored, below, &globs);
    list_each (rest, &globs)
        if (*rest == anchored)
            *rest = glob;
        else
            *rest = arena_printf(arena, "%s/%s", *glob == '!' ? "!" : "", *rest);
    return globs;
}

static void move_globs(struct arena *arena, const struct field *fields, cJSON *object,
                       const char *below)
{
    for (const struct field *field = fields; field->name; field++) {
        const cJSON *value = json_get(object, field->name);
        const bool bare = field->items == &glob_list;
        if (value && field->fields)
            move_globs(arena, field->fields, (cJSON *)value, below);
        if (!value || !(bare || field->items == &path_or_glob_list))
            continue;
        cJSON *moved = cJSON_CreateArray();
        for (const cJSON *item = value->child; item; item = item->next) {
            const char *glob = path_in(arena, bare ? item : json_get(item, "glob"));
            if (!glob) {
                json_add(moved, NULL, cJSON_Duplicate(item, true));
                continue;
            }
            const struct strings globs = moved_glob(arena, glob, below);
            list_each (each, &globs)
                json_add_bytes(bare ? moved : json_add_object(moved, NULL), bare ? NULL : "glob",
                               *each);
        }
        replace(object, field->name, moved);
    }
}

void settings_move_globs(struct arena *arena, cJSON *settings, const char *below)
{
    move_globs(arena, contract_fields, settings, below);
}

int settings_read_contract(const char *path, cJSON **contract, struct error *error)
{
    scoped(buffer) struct buffer text = {0};
    if (document_read(path, &text, error) < 0)
        return -1;
    if (!(*contract = json_parse(buffer_text(&text), text.size, JSON_STRICT, error)))
        return fail_wrap(error, error->reason, "%s", path);
    if (!cJSON_IsObject(*contract))
        return fail(error, REASON_INVALID_CONTRACT, "%s: a contract is a JSON object", path);
    return 0;
}
