/* The keywords that a schema may have, and what the value of each must look like. */
#pragma once

#include "base/json.h"

enum shape {
    SHAPE_ANY,
    SHAPE_TEXT,
    SHAPE_FLAG,
    SHAPE_NUMBER,
    SHAPE_POSITIVE,
    SHAPE_COUNT,
    SHAPE_LIST,
    SHAPE_NAMES,
    SHAPE_NAMES_MAP,
    SHAPE_TYPES,
    SHAPE_SCHEMA,
    SHAPE_SCHEMA_LIST,
    SHAPE_SCHEMA_MAP,
};

enum keyword_trait {
    IN_PLACE = 1, /* its schemas apply to the same value, not to a part of it */
    ADVANCED = 2, /* see schema_is_basic */
};

struct keyword {
    const char *name;
    enum shape shape;
    int traits;
};

const struct keyword *keyword_find(const char *name);
/* The keyword that a misspelt one was meant to be, or NULL. */
const char *keyword_suggest(const char *name);
bool has_shape(const cJSON *value, enum shape shape);
const char *shape_name(enum shape shape);

bool number_is_whole(double number);
/* False for a name that is no type. */
bool type_test(const char *type, const cJSON *value, bool *fits);

/* A JSON pointer, as a chain from its last step up. The root is NULL. */
struct place {
    const struct place *parent;
    const char *key; /* NULL for an array's item */
    size_t index;
};

void place_print(struct buffer *out, const struct place *place);
