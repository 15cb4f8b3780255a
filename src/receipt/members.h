/*
 * One row describes one member of a receipt's JSON. Its writer and the receipt's schema both come
 * from that row; after a change, run tools/schemas/update.
 */
#pragma once

#include "base/digest.h"
#include "base/json.h"

#include <time.h>

enum member_type {
    MEMBER_TEXT,  /* a pointer; NULL is written as null */
    MEMBER_CHARS, /* an array in the record */
    MEMBER_PATH,  /* raw bytes: `path`, and also `path_hex` unless they are UTF-8 */
    MEMBER_STRINGS,
    MEMBER_DIGEST, /* an empty one is written as null */
    MEMBER_TIME,
    MEMBER_FLAG, /* with `choices`, the first for false and the second for true */
    MEMBER_ENUM, /* the index of one of `choices` */
    MEMBER_COUNT,
    MEMBER_INTEGER,
    MEMBER_PORT,
    MEMBER_AMOUNT, /* a double that is not negative */
    MEMBER_OBJECT,
    MEMBER_ARRAY, /* of objects, from a LIST */
    MEMBER_MAP,   /* of objects, by free names; it needs `make` */
};

enum member_trait {
    NULLABLE = 1,    /* which goes without saying for a pointer to a record, and with a condition */
    RECENT = 2,      /* older receipts lack it, so every new row has this or the next */
    OMITTED = 4,     /* it is left out where it would be null, false or an empty array */
    POSITIVE = 8,    /* 0 is written as null */
    NEVER_ZERO = 16, /* the schema says so, and the writer does not look */
};

/* On another member of the same record, which is set if any of its bytes is. */
struct member_condition {
    size_t offset;
    size_t size; /* 0 for no condition */
    bool wanted;
};

/* A table ends with a row that has no name. An object named "" adds its members to its parent. */
struct member {
    const char *name;
    enum member_type type;
    size_t offset;
    unsigned is;   /* its traits */
    bool indirect; /* the record holds a pointer to it, and NULL is written as null */
    struct member_condition condition; /* unless it holds, the value is null */
    const struct member *members;
    size_t item_size;
    const char *const *choices;
    cJSON *(*make)(const void *value); /* writes it, in place of its type; NULL is null */
    const char *shape; /* the name of its schema in tools/schemas, in place of its type's */
};

#define MEMBER_OF(record, name) (((struct record *)0)->name)

/* A member of the record's struct, whose C type decides how it is written. */
#define VALUE(record, name)                                                                        \
    .offset = offsetof(struct record, name), .type = _Generic(&MEMBER_OF(record, name), \
        const char **: MEMBER_TEXT, char(*)[]: MEMBER_CHARS, struct strings *: MEMBER_STRINGS, \
        struct digest *: MEMBER_DIGEST, struct timespec *: MEMBER_TIME, bool *: MEMBER_FLAG, \
        unsigned *: MEMBER_ENUM, uint64_t *: MEMBER_COUNT, int *: MEMBER_INTEGER, \
        uint16_t *: MEMBER_PORT, double *: MEMBER_AMOUNT)
#define PATH(record, name) .offset = offsetof(struct record, name), .type = MEMBER_PATH
/* An object that holds more members of the same record. */
#define NESTED(table) .type = MEMBER_OBJECT, .members = (table)
#define OBJECT(record, name, table) NESTED(table), .offset = offsetof(struct record, name)
#define OBJECT_POINTER(record, name, table) OBJECT(record, name, table), .indirect = true
#define ARRAY_OF(record, name, items, table)                                                       \
    .type = MEMBER_ARRAY, .members = (table), .offset = offsetof(struct record, name),             \
    .item_size = sizeof(__typeof__(*(items)))
#define ARRAY(record, name, table) ARRAY_OF(record, name, MEMBER_OF(record, name).items, table)
#define ARRAY_POINTER(record, name, table)                                                         \
    ARRAY_OF(record, name, MEMBER_OF(record, name)->items, table), .indirect = true
/* `function` gets the whole record, and gives a value of that type. */
#define MADE(made_type, function) .type = (made_type), .make = (function)

#define CONDITION(record, name, set)                                                               \
    .condition = {offsetof(struct record, name), sizeof(__typeof__(MEMBER_OF(record, name))), set}
#define IF_SET(record, name) CONDITION(record, name, true)
#define IF_UNSET(record, name) CONDITION(record, name, false)

void members_add(cJSON *object, const struct member *table, const void *record);
/* A NULL record gives NULL, which json_add writes as null. */
cJSON *members_to_json(const struct member *table, const void *record);
