/* The part of JSON Schema 2020-12 that `output_schema` may use. */
#pragma once

#include "base/json.h"

/* Refuses, as invalid_contract, any schema that schema_validate could not wholly enforce. */
int schema_check(const cJSON *schema, struct error *error);
/* For a checked schema. An error is result_schema, and names the place in `value`. */
int schema_validate(const cJSON *schema, const cJSON *value, struct error *error);

/* Shared by the two. */

/* A JSON pointer, as a chain from its last step up. The root is NULL. */
struct place {
    const struct place *parent;
    const char *key; /* NULL for an array's item */
    size_t index;
};

void place_print(struct buffer *out, const struct place *place);
/* What a reference such as "#/$defs/name" names, or NULL. Adds the members passed to `steps`. */
const cJSON *schema_resolve(const cJSON *root, const char *reference, size_t *steps);
/* False for a name that is no type. */
bool schema_type_test(const char *type, const cJSON *value, bool *fits);
