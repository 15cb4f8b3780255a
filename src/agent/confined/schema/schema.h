/* JSON Schema 2020-12, for `output_schema`. */
#pragma once

#include "base/json.h"

/* Refuses, as invalid_contract, any schema that schema_validate could not wholly enforce. */
int schema_check(const cJSON *schema, struct error *error);
/* Whether it keeps to the keywords that every CLI's structured output takes. */
bool schema_is_basic(const cJSON *schema);
/* An error is result_schema, and names the place in `value`. */
int schema_validate(const cJSON *schema, const cJSON *value, struct error *error);
