/* A schema, read once: its subschemas, where each reference leads, and its compiled patterns. */
#pragma once

#include "agent/confined/schema/pattern.h"
#include "base/json.h"

struct schema_node {
    const cJSON *json;       /* a schema, a `pattern`, or a member of `patternProperties` */
    const char *base;        /* the URI that its reference is relative to */
    const cJSON *target;     /* of its $ref */
    struct pattern *pattern; /* of its text, or of its key */
};

struct schema_name {
    const char *uri;
    const cJSON *schema;
};

struct schema_nodes LIST(struct schema_node);

struct schema_index {
    struct arena arena;
    struct schema_nodes schemas; /* both in the order of their addresses */
    struct schema_nodes patterns;
    struct LIST(struct schema_name) names;
    bool draft_7; /* in which `items` may be a list */
    bool advanced;
    size_t pattern_bytes;
    struct error *error;
};

/* `index` is zeroed. An error is invalid_contract. The schema must outlive the index. */
int schema_index_build(struct schema_index *index, const cJSON *schema, struct error *error);
void schema_index_release(struct schema_index *index);
/* Or NULL. */
const struct schema_node *schema_node_of(const struct schema_nodes *nodes, const cJSON *json);
