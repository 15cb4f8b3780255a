/*
 * Reads and writes JSON, through cJSON. The parser refuses what cJSON lets through: duplicate keys,
 * trailing text, bad UTF-8, \u0000 and malformed numbers. Keys match exactly, and all output is
 * valid UTF-8.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <cjson/cJSON.h>
#include <stdint.h>

enum json_dialect {
    JSON_STRICT,
    /*
     * For another program's output, which may quote arbitrary text. \u0000, half a surrogate pair
     * and invalid bytes each read as U+FFFD, and values may nest deeper.
     */
    JSON_FOREIGN,
};

enum {
    JSON_DEPTH_MAX = 64,
    JSON_FOREIGN_DEPTH_MAX = 512
};

/* Skips a byte-order mark. An error is invalid_contract, and names the place, cause and fix. */
cJSON *json_parse(const char *bytes, size_t size, enum json_dialect dialect, struct error *error);

static inline void json_release(cJSON **json)
{
    cJSON_Delete(*json);
}

static inline cJSON *json_take(cJSON **json)
{
    cJSON *taken = *json;
    *json = NULL;
    return taken;
}

/* The getters take NULL and values of any type, so that they chain. */
cJSON *json_get(const cJSON *object, const char *key);
/* Finds a value by a JSON pointer, such as "/items/0/name". */
const cJSON *json_at(const cJSON *json, const char *pointer);
/* NULL unless the member is a string. */
const char *json_get_text(const cJSON *object, const char *key);
bool json_text_is(const cJSON *object, const char *key, const char *value);
bool json_get_flag(const cJSON *object, const char *key);
/* False, with *count untouched, unless the member is a whole number from 0 to 2^53. */
bool json_get_count(const cJSON *object, const char *key, uint64_t *count);
bool json_as_count(const cJSON *value, uint64_t *count);

/* Each json_add function adds a member, or with a NULL key an array's element. NULL adds null. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *value);
cJSON *json_add_object(cJSON *parent, const char *key);
cJSON *json_add_array(cJSON *parent, const char *key);
/* These two give the member, and first add an empty one if it is missing. */
cJSON *json_array_in(cJSON *parent, const char *key);
cJSON *json_object_in(cJSON *parent, const char *key);
/* Bytes that are not UTF-8 are written as \xNN. NULL gives NULL. */
cJSON *json_string(const char *text);
void json_add_text(cJSON *parent, const char *key, const char *text);
/* Adds `path`, and for one that is not UTF-8 also `path_hex`. */
void json_add_path(cJSON *parent, const char *path);
/* Adds bytes in a contract's form: a string, or {"hex": DIGITS} if they are not UTF-8. */
void json_add_bytes(cJSON *parent, const char *key, const char *bytes);
void json_add_count(cJSON *parent, const char *key, uint64_t count);
void json_add_flag(cJSON *parent, const char *key, bool flag);
void json_add_strings(cJSON *parent, const char *key, const struct strings *strings);

enum json_layout {
    JSON_COMPACT,
    JSON_INDENTED,
};

/* Appends the text, with no newline after it. */
void json_print(struct buffer *out, const cJSON *json, enum json_layout layout);
/* Gives the compact text of a value, allocated in the arena. */
const char *json_text(struct arena *arena, const cJSON *json);
/* Orders every object's members by key, so that equal values print alike. */
void json_sort(cJSON *json);

/* Frees `more`. Objects merge, arrays join, and any other value replaces the earlier one. */
void json_merge(cJSON *settings, cJSON *more);
