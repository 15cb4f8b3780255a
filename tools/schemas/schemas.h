/* The files in schemas/ that are made from the program's tables. None of this is installed. */
#pragma once

#include "base/json.h"

/* Adds to `schema`, which holds the hand-written parts, all that the tables say. */
typedef int schema_filler(cJSON *schema, struct error *error);

struct generated_schema {
    const char *path;         /* from the top of the source tree */
    const char *hand_written; /* the same */
    schema_filler *fill;
};

/* It ends with an empty row. */
extern const struct generated_schema generated_schemas[];

/* Appends what the file should hold. The current directory is the top of the source tree. */
int schema_generate(const struct generated_schema *schema, struct buffer *text,
                    struct error *error);

schema_filler fill_contract_schema, fill_project_schema, fill_receipt_schema;
