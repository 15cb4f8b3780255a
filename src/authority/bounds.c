#include "authority/bounds.h"

/* A row can bound itself only in a table that ceilings have too, and only with the right type. */
static bool is_bounded(const struct field *table, const struct field *field)
{
    const bool compared = table == BOUNDARY_FIELDS || table == provider_fields;
    if (field->bound == IF_CEILING_SETS)
        return compared && field->read == read_flag;
    if (field->bound == IF_CEILING_LISTS)
        return compared && (field->read == read_words || field->read == read_variable_names);
    if (field->bound == BY_LIMITS)
        return table == limit_fields;
    return field->bound != BOUND_UNSTATED;
}

int bounds_check_stated(const struct field *table, struct error *error)
{
    for (const struct field *field = table; field->name; field++) {
        const struct field *members = field->items ? field->items->item.fields : field->fields;
        if (members && bounds_check_stated(members, error) < 0)
            return -1;
        if (!members && !is_bounded(table, field))
            return fail(error, REASON_LAUNCHER_ERROR,
                        "this build does not say how a ceiling bounds the field \"%s\"; give its "
                        "row a bound from contract/field.h",
                        field->name);
    }
    return 0;
}

int bounds_check(const char *name, const struct field *table, const void *given, const void *most,
                 struct error *error)
{
    for (const struct field *field = table; field->name; field++) {
        const void *value = (const char *)given + field->offset;
        const void *allowed = (const char *)most + field->offset;
        if (field->bound == IF_CEILING_SETS && *(const bool *)value && !*(const bool *)allowed)
            return fail(error, REASON_EXCEEDS_CEILING, "the ceiling does not allow %s.%s", name,
                        field->name);
        if (field->bound != IF_CEILING_LISTS)
            continue;
        list_each (word, (const struct strings *)value)
            if (!strings_contain(allowed, *word))
                return fail(error, REASON_EXCEEDS_CEILING, "the ceiling's %s.%s lacks %s", name,
                            field->name, *word);
    }
    return 0;
}
