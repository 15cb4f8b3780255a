#include "agent/confined/schema/index.h"
#include "agent/confined/schema/keywords.h"
#include "agent/confined/schema/schema.h"
#include "base/text.h"

enum {
    REFERENCE_DEPTH_MAX = 64,
    CHECK_STEPS_MAX = 5000000,
};

/* Visits every schema that would be applied to one value, to find cycles and explosions. */
static int check_expansion(const struct schema_index *index, const cJSON *schema, int depth,
                           size_t *steps)
{
    const cJSON *target = schema_node_of(&index->schemas, schema)->target;
    if (++*steps > CHECK_STEPS_MAX)
        return fail(
            index->error, REASON_INVALID_CONTRACT,
            "/agent/output_schema: its references multiply into too many checks; simplify it");
    if (target && depth > REFERENCE_DEPTH_MAX)
        return fail(index->error, REASON_INVALID_CONTRACT,
                    "/agent/output_schema: this $ref leads round in a circle, or too far: %s",
                    json_get_text(schema, "$ref"));
    if (target && check_expansion(index, target, depth + 1, steps) < 0)
        return -1;
    for (const cJSON *member = schema->child; member; member = member->next, ++*steps) {
        const struct keyword *keyword = keyword_find(member->string);
        if (!keyword || !(keyword->traits & IN_PLACE))
            continue;
        const bool single = keyword->shape == SHAPE_SCHEMA;
        for (const cJSON *part = single ? member : member->child; part;
             part = single ? NULL : part->next)
            if (check_expansion(index, part, depth + 1, steps) < 0)
                return -1;
    }
    return 0;
}

int schema_check(const cJSON *schema, struct error *error)
{
    scoped(schema_index) struct schema_index index = {0};
    size_t steps = 0;
    if (schema_index_build(&index, schema, error) < 0)
        return -1;
    list_each (node, &index.schemas)
        if (check_expansion(&index, node->json, 0, &steps) < 0)
            return -1;
    return 0;
}

bool schema_is_basic(const cJSON *schema)
{
    scoped(schema_index) struct schema_index index = {0};
    struct error unused;
    return schema_index_build(&index, schema, &unused) == 0 && !index.advanced;
}
