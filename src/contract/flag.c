#include "contract/flag.h"

#include "base/text.h"
#include "contract/reader.h"

cJSON *flag_array(const struct flag_use *use)
{
    return json_array_in(use->object, use->key);
}

cJSON *flag_map_without(const struct flag_use *use, const char *name)
{
    cJSON *map = json_object_in(use->object, use->key);
    cJSON_DeleteItemFromObjectCaseSensitive(map, name);
    return map;
}

int write_glob(const struct flag_use *use)
{
    json_add_text(json_add_object(flag_array(use), NULL), "glob", use->value);
    return 0;
}

int write_variable(const struct flag_use *use)
{
    char *rest = arena_text(use->arena, use->value);
    const char *name = strsep(&rest, "=");
    if (rest)
        json_add_bytes(flag_map_without(use, name), name, rest);
    else
        json_add_text(json_array_in(use->object, "pass_env"), NULL, name);
    return 0;
}

int write_script(const struct flag_use *use)
{
    if (text_is_blank(use->value))
        return flag_fail(use, "--%s is empty, and would always pass; give a command", use->flag);
    json_add(use->object, use->key, cJSON_CreateStringArray(WORDS("sh", "-c", use->value), 3));
    return 0;
}

static int write_number(const struct flag_use *use)
{
    double number;
    if (!number_parse(use->value, &number))
        return flag_fail(use, "--%s takes a plain number, not \"%.100s\"", use->flag, use->value);
    json_add(use->object, use->key, cJSON_CreateNumber(number));
    return 0;
}

bool flag_repeats(const struct field *field)
{
    field_reader *const read = field->read;
    return field->items || read == read_texts || read == read_words || read == read_paths ||
           read == read_variable_names || read == read_variables || read == read_choice_set;
}

int flag_write(const struct field *field, const struct field_flag *flag, const struct flag_use *use)
{
    const bool may_be_bytes = flag->bytes || field->read == read_path || field->read == read_paths;
    /* A variable's value may be any bytes, but its name is a key of the JSON. */
    const size_t text_size =
        flag->write == write_variable ? strcspn(use->value, "=") : strlen(use->value);
    if (!may_be_bytes && !utf8_valid(use->value, text_size))
        return flag_fail(use, "--%s: the value is not UTF-8, so no contract can hold it",
                         use->flag);
    const cJSON *present = json_get(use->object, use->key);
    if (!flag_repeats(field))
        cJSON_DeleteItemFromObjectCaseSensitive(use->object, use->key);
    else if (present && !cJSON_IsArray(present) && !cJSON_IsObject(present))
        return flag_fail(use, "--%s cannot add to the contract's \"%s\", which is no list",
                         use->flag, use->key);

    if (flag->write)
        return flag->write(use);
    if (field->read == read_count || field->bound == BY_LIMITS)
        return write_number(use);
    if (field->read == read_flag)
        json_add_flag(use->object, use->key, true);
    else if (flag_repeats(field))
        json_add_bytes(flag_array(use), NULL, use->value);
    else
        json_add_bytes(use->object, use->key, use->value);
    return 0;
}
