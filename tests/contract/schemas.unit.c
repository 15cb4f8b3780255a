/* The generated files in schemas/, against the tables that they come from. */
#include "../tools/schemas/schemas.h"
#include "contract/document.h"
#include "support/check.h"

static void check_fresh(const struct generated_schema *schema)
{
    scoped(buffer) struct buffer stored = {0};
    scoped(buffer) struct buffer fresh = {0};
    struct error error = {.message = "it is stale"};
    const bool same = schema_generate(schema, &fresh, &error) == 0 &&
                      document_read(schema->path, &stored, &error) == 0 &&
                      strcmp(buffer_text(&stored), buffer_text(&fresh)) == 0;
    if (!check(same, "%s is what the tables give", schema->path))
        printf("# %s; run tools/schemas/update\n", error.message);
}

static void check_refused(const char *hand_written, const char *message, const char *name)
{
    struct error error = {0};
    scoped(json) cJSON *schema = cJSON_Parse(hand_written);
    fill_contract_schema(schema, &error);
    check_text(error.message, message, name);
}

int main(void)
{
    for (const struct generated_schema *schema = generated_schemas; schema->path; schema++)
        check_fresh(schema);
    check_refused("{\"$defs\": {}}",
                  "version: it has a reader of its own, so write down what that accepts",
                  "a field whose type is not described does not accept everything");
    return check_finish();
}
