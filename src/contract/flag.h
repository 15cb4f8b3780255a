/* Turns a flag's value into a contract's JSON. The contract's reader then checks that JSON. */
#pragma once

#include "contract/field.h"

/* One flag of a command line, and the member of the contract that it sets or adds to. */
struct flag_use {
    struct arena *arena;
    struct error *error;
    const char *flag; /* its name */
    const char *value;
    cJSON *object;
    const char *key;
};

#define flag_fail(use, ...) fail((use)->error, REASON_INVALID_CONTRACT, __VA_ARGS__)

/* Whether the field is a list or a map, so that its flags add to it and may be repeated. */
bool flag_repeats(const struct field *field);
/* Sets the field, or adds to it. */
int flag_write(const struct field *field, const struct field_flag *flag,
               const struct flag_use *use);

/* For writers. Each gives the field's value, which is first made if it is absent. */
cJSON *flag_array(const struct flag_use *use);
/* It no longer has the entry `name`, so that the last flag for one name counts. */
cJSON *flag_map_without(const struct flag_use *use, const char *name);

flag_writer write_glob;
/* NAME=VALUE. A bare NAME goes to `pass_env`, beside the field. */
flag_writer write_variable;
/* A shell command, as an argv. */
flag_writer write_script;
