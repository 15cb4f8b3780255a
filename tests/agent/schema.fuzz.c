/* The input is [SCHEMA, VALUE]. No value fits both an accepted schema and its negation. */
#include "agent/confined/schema/schema.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    scoped(json) cJSON *pair = json_parse((const char *)data, size, JSON_STRICT, &error);
    const cJSON *schema = cJSON_GetArrayItem(pair, 0);
    const cJSON *value = cJSON_GetArrayItem(pair, 1);
    if (!value || schema_check(schema, &error) < 0 || schema_validate(schema, value, &error) < 0)
        return 0;

    /* Wrapping a schema would move what its references name. */
    scoped(buffer) struct buffer text = {0};
    json_print(&text, schema, JSON_COMPACT);
    if (strstr(text.data, "\"$ref\""))
        return 0;
    scoped(json) cJSON *negation = cJSON_CreateObject();
    json_add(negation, "not", cJSON_Duplicate(schema, true));
    if (schema_validate(negation, value, &error) == 0)
        abort();
    return 0;
}
