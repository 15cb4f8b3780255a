/*
 * One row describes one field of a JSON document. For a contract's field, the reader, the flags of
 * the command line, the ceiling's checks and the JSON schema all come from that row.
 */
#pragma once

#include "base/flag.h"
#include "base/json.h"

struct reader;
struct flag_use;

/* Checks a value and stores it at `out`. See contract/reader.h. */
typedef int field_reader(struct reader *reader, const cJSON *value, void *out);
/* Puts what one flag means into a contract's JSON. See contract/flag.h. */
typedef int flag_writer(const struct flag_use *use);

/* How a ceiling bounds a contract's field. A row that has members leaves this to them. */
enum bound {
    BOUND_UNSTATED, /* while a contract's row has this, every ceiling is refused */
    NO_AUTHORITY,   /* a ceiling has no say in it, since it grants no access */
    /* The row alone enforces these two, for a member of `boundary` or `provider`. */
    IF_CEILING_SETS,  /* a boolean may be true only if the ceiling's is */
    IF_CEILING_LISTS, /* each word must be in the ceiling's list too */
    /* With these the row says which code in src/authority enforces it. */
    BY_LIMITS,      /* ceiling_check_limits */
    BY_CONTAINMENT, /* it becomes part of a `struct authority`, which the ceiling's must contain */
    BY_REACH,       /* a path that goes through permissions_reach */
    BY_OWN_CHECK,   /* lines of its own in ceiling.c or provider_ceiling.c */
};

/* Whether it repeats, and which words it completes to, follow from the field's type. */
struct field_flag {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;
    flag_writer *write;    /* NULL if the value is written as it is, by the field's type */
    bool bytes;            /* it need not be UTF-8; that goes without saying for a plain path */
    enum flag_group group; /* in --help; by default that of the field's object */
    bool common;           /* --help shows it; otherwise only --help-all does */
    const char *const *choices; /* to complete to, where the field has none */
};

/* A table of rows ends with one that has no name. */
struct field {
    const char *name;
    field_reader *read; /* its type */
    size_t offset;      /* of its member in the typed struct */
    enum bound bound;
    bool required;
    bool whole;                     /* for a limit */
    bool may_be_zero;               /* for a limit */
    const char *const *choices;     /* the first is the default; "" cannot be written */
    const struct field *fields;     /* the members of an object */
    const struct collection *items; /* for read_array and read_map */
    const char *usual;              /* JSON, read in its place when it is left out */
    const char *about;              /* the schema's description */
    const struct field_flag *flags; /* in a contract's own rows, or their `fields` */
};

/* An array, or an object whose keys are free names. */
struct collection {
    const char *name;     /* under the schema's $defs */
    const char *expected; /* as in "expected an array of grants" */
    struct field item;    /* its reader adds one item to the list at `out` */
    int most;             /* 0 for any number */
    const char *too_many;
};

#define AT(type, member) .offset = offsetof(struct type, member)
#define USUALLY(json) .usual = #json
#define FLAGS(...) .flags = ((const struct field_flag[]){__VA_ARGS__, {0}})
#define FLAG(flag_name, ...) FLAGS({.name = flag_name, __VA_ARGS__})
