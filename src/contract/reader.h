/* Reads JSON into structs by tables of fields, and keeps the place for its error messages. */
#pragma once

#include "contract/document.h"
#include "contract/field.h"

struct reader {
    struct arena *arena;
    struct error *error;
    const struct step *step;   /* the innermost step of the JSON pointer */
    const struct field *field; /* the row of the value in hand */
};

struct step {
    const struct step *outer;
    const char *key; /* NULL in an array */
    size_t index;
};

/* Fails with "POINTER: MESSAGE", the pointer being that of the value in hand or its `member`. */
int reader_fail(const struct reader *reader, const char *member, const char *format, ...)
    PRINTF(3, 4);
int reader_wrong_type(const struct reader *reader, const cJSON *value, const char *expected);
/* Calls `read` on each member or element, one step deeper. */
int reader_each(struct reader *reader, const cJSON *container, field_reader *read, void *out);
/* Reads one value by its row. `out` is the struct that has the row's member. */
int read_field(struct reader *reader, const cJSON *value, const struct field *field, void *out);
int read_fields(struct reader *reader, const cJSON *value, const struct field *fields, void *out);
/* Parses the bytes and reads them. With `kept`, the tree is handed over instead of freed. */
int read_document(struct reader *reader, const char *bytes, size_t size, const struct field *fields,
                  void *out, cJSON **kept);

/* Whether it is a string or {"hex": ...}, as a path may be. */
bool is_bytes(const cJSON *value);

/* The types that any table may use. */
field_reader read_ignored;
field_reader read_version;
field_reader read_object; /* by the row's `fields` */
field_reader read_array;  /* by the row's `items` */
field_reader read_map;    /* by the row's `items` */
field_reader read_flag;
field_reader read_count;
field_reader read_choice;     /* an enum whose values index the row's `choices` */
field_reader read_choice_set; /* an array of them, as a bit for each */
field_reader read_text;
field_reader read_word; /* a text that is not empty */
field_reader read_path;
field_reader read_variable_name;
field_reader read_texts;
field_reader read_words;
field_reader read_paths;
field_reader read_variable_names;
field_reader read_variables;
field_reader read_command;
