#include "schemas.h"

#include "contract/document.h"

const struct generated_schema generated_schemas[] = {
    {"schemas/contract.schema.json", "tools/schemas/contract.json", fill_contract_schema},
    {"schemas/project.schema.json", "tools/schemas/contract.json", fill_project_schema},
    {"schemas/receipt.schema.json", "tools/schemas/receipt.json", fill_receipt_schema},
    {0},
};

int schema_generate(const struct generated_schema *schema, struct buffer *text, struct error *error)
{
    scoped(buffer) struct buffer bytes = {0};
    if (document_read(schema->hand_written, &bytes, error) < 0)
        return -1;
    scoped(json) cJSON *json = json_parse(buffer_text(&bytes), bytes.size, JSON_STRICT, error);
    if (!json || schema->fill(json, error) < 0)
        return fail_wrap(error, error->reason, "%s", schema->hand_written);
    json_print(text, json, JSON_INDENTED);
    buffer_append_text(text, "\n");
    return 0;
}
