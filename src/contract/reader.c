#include "contract/reader.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>

static void append_pointer(struct buffer *out, const struct step *step)
{
    if (!step)
        return;
    append_pointer(out, step->outer);
    buffer_append_text(out, "/");
    if (!step->key)
        buffer_printf(out, "%zu", step->index);
    for (size_t i = 0; step->key && step->key[i] && i < NAME_MAX; i++) {
        const char *escape = step->key[i] == '/' ? "~1" : step->key[i] == '~' ? "~0" : NULL;
        buffer_append(out, escape ? escape : &step->key[i], escape ? 2 : 1);
    }
}

int reader_fail(const struct reader *reader, const char *member, const char *format, ...)
{
    error_set_variadic(reader->error, REASON_INVALID_CONTRACT, format);

    const struct step inner = {reader->step, member, 0};
    scoped(buffer) struct buffer pointer = {0};
    append_pointer(&pointer, member ? &inner : reader->step);
    return fail_wrap(reader->error, REASON_INVALID_CONTRACT, "%s",
                     pointer.size ? pointer.data : "the top level");
}

static const char *type_name(const cJSON *value)
{
    return cJSON_IsString(value)   ? "a string"
           : cJSON_IsNumber(value) ? "a number"
           : cJSON_IsBool(value)   ? "a boolean"
           : cJSON_IsArray(value)  ? "an array"
           : cJSON_IsObject(value) ? "an object"
                                   : "null";
}

static const char *type_advice(const cJSON *value, const char *expected)
{
    if (cJSON_IsNull(value))
        return "; leave the key out instead";
    if (text_starts(expected, "an array") && !cJSON_IsArray(value))
        return "; put it in [brackets]";
    if (text_starts(expected, "a string") && (cJSON_IsNumber(value) || cJSON_IsBool(value)))
        return "; put it in quotes";
    if (cJSON_IsString(value) && (strstr(expected, "number") || text_starts(expected, "true")))
        return "; write it without quotes or units";
    return "";
}

int reader_wrong_type(const struct reader *reader, const cJSON *value, const char *expected)
{
    return reader_fail(reader, NULL, "expected %s, found %s%s", expected, type_name(value),
                       type_advice(value, expected));
}

int reader_each(struct reader *reader, const cJSON *container, field_reader *read, void *out)
{
    struct step step = {.outer = reader->step};
    int result = 0;
    reader->step = &step;
    for (const cJSON *item = container->child; item && result == 0; item = item->next) {
        step.key = item->string;
        result = read(reader, item, out);
        step.index++;
    }
    reader->step = step.outer;
    return result;
}

/* Names the choice that was probably meant, or else all of them. */
static int fail_unknown(const struct reader *reader, const char *what, const char *word,
                        const struct strings *choices)
{
    struct suggestion suggestion = {.word = word};
    list_each (choice, choices)
        suggestion_offer(&suggestion, *choice);
    if (suggestion.best)
        return reader_fail(reader, NULL, "unknown %s \"%.100s\"; did you mean \"%s\"?", what, word,
                           suggestion.best);
    return reader_fail(reader, NULL, "unknown %s \"%.100s\"; use one of: %s", what, word,
                       text_join(reader->arena, choices, ", "));
}

int read_field(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
    struct reader inner = {reader->arena, reader->error, reader->step, field};
    return field->read(&inner, value, (char *)out + field->offset);
}

static int read_member(struct reader *reader, const cJSON *value, void *out)
{
    for (const struct field *field = reader->field->fields; field->name; field++)
        if (text_equal(field->name, value->string))
            return read_field(reader, value, field, out);

    struct strings names = {0};
    for (const struct field *field = reader->field->fields; field->name; field++)
        list_add(reader->arena, &names, field->name);
    return fail_unknown(reader, "key", value->string, &names);
}

static int read_absent(struct reader *reader, const struct field *field, void *out)
{
    if (field->required)
        return reader_fail(reader, field->name, "this key is required; add %s",
                           field->read == read_version ? "\"version\": 1" : "it");
    scoped(json) cJSON *usual =
        json_parse(field->usual, strlen(field->usual), JSON_STRICT, reader->error);
    if (!usual)
        return -1;
    return read_field(reader, usual, field, out);
}

static const char *object_example(const struct reader *reader)
{
    const struct field *first = reader->field->fields;
    first += first->read == read_ignored;
    return arena_printf(reader->arena, "an object such as {\"%s\": ...}", first->name);
}

int read_object(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsObject(value))
        return reader_wrong_type(reader, value, object_example(reader));
    if (reader_each(reader, value, read_member, out) < 0)
        return -1;
    for (const struct field *field = reader->field->fields; field->name; field++)
        if ((field->required || field->usual) && !json_get(value, field->name) &&
            read_absent(reader, field, out) < 0)
            return -1;
    return 0;
}

int read_fields(struct reader *reader, const cJSON *value, const struct field *fields, void *out)
{
    return read_field(reader, value, &(struct field){.read = read_object, .fields = fields}, out);
}

static int read_item(struct reader *reader, const cJSON *value, void *out)
{
    return read_field(reader, value, &reader->field->items->item, out);
}

static int read_items(struct reader *reader, const cJSON *value, bool fits, void *out)
{
    const struct collection *items = reader->field->items;
    if (!fits)
        return reader_wrong_type(reader, value, items->expected);
    if (items->most && cJSON_GetArraySize(value) > items->most)
        return reader_fail(reader, NULL, "%s", items->too_many);
    return reader_each(reader, value, read_item, out);
}

int read_array(struct reader *reader, const cJSON *value, void *out)
{
    return read_items(reader, value, cJSON_IsArray(value), out);
}

int read_map(struct reader *reader, const cJSON *value, void *out)
{
    return read_items(reader, value, cJSON_IsObject(value), out);
}

int document_read(const char *path, struct buffer *bytes, struct error *error)
{
    const bool from_stdin = text_equal(path, "-");
    if (from_stdin && fd_read_all(STDIN_FILENO, DOCUMENT_BYTES_MAX, bytes) == 0)
        return 0;
    if (!from_stdin && file_read(path, DOCUMENT_BYTES_MAX, bytes) == 0)
        return 0;
    const char *name = from_stdin ? "stdin" : path;
    if (errno == EFBIG)
        return fail(error, REASON_INVALID_CONTRACT, "%s is larger than the limit of 1 MiB", name);
    return fail_errno(error, REASON_INVALID_CONTRACT, "cannot read %s", name);
}

int read_document(struct reader *reader, const char *bytes, size_t size, const struct field *fields,
                  void *out, cJSON **kept)
{
    if (size > DOCUMENT_BYTES_MAX)
        return fail(reader->error, REASON_INVALID_CONTRACT, "larger than the limit of 1 MiB");
    scoped(json) cJSON *json = json_parse(bytes, size, JSON_STRICT, reader->error);
    if (!json)
        return -1;
    const int result = read_fields(reader, json, fields, out);
    if (kept)
        *kept = json_take(&json);
    return result;
}

int read_ignored(struct reader *reader, const cJSON *value, void *out)
{
    (void)out;
    if (!cJSON_IsString(value))
        return reader_wrong_type(reader, value, "a string");
    return 0;
}

int read_version(struct reader *reader, const cJSON *value, void *out)
{
    (void)out;
    if (!cJSON_IsNumber(value))
        return reader_wrong_type(reader, value, "the number 1");
    if (value->valuedouble != 1)
        return reader_fail(reader, NULL, "this tallybox reads only version 1");
    return 0;
}

int read_flag(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsBool(value))
        return reader_wrong_type(reader, value, "true or false");
    *(bool *)out = cJSON_IsTrue(value);
    return 0;
}

int read_count(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsNumber(value))
        return reader_wrong_type(reader, value, "a whole number");
    if (!json_as_count(value, out))
        return reader_fail(reader, NULL, "must be a whole number from 0 to 2^53");
    return 0;
}

int read_choice(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsString(value))
        return reader_wrong_type(reader, value, "a string");
    const char *const *names = reader->field->choices;
    for (unsigned i = 0; names[i]; i++) {
        if (*names[i] && text_equal(names[i], value->valuestring)) {
            memcpy(out, &i, sizeof i);
            return 0;
        }
    }
    struct strings choices = {0};
    for (; *names; names++)
        if (**names)
            list_add(reader->arena, &choices, *names);
    return fail_unknown(reader, "value", value->valuestring, &choices);
}

bool is_bytes(const cJSON *value)
{
    return cJSON_IsString(value) || (json_get(value, "hex") && cJSON_GetArraySize(value) == 1);
}

int read_text(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsString(value) && is_bytes(value))
        return reader_fail(
            reader, NULL,
            "not UTF-8, and only a path, an argument or a variable's value may be other bytes");
    if (!cJSON_IsString(value))
        return reader_wrong_type(reader, value, "a string");
    *(const char **)out = arena_text(reader->arena, value->valuestring);
    return 0;
}

/* A text, or {"hex": DIGITS} for one that JSON cannot hold. */
static int read_bytes(struct reader *reader, const cJSON *value, void *out)
{
    if (cJSON_IsString(value) || !is_bytes(value))
        return read_text(reader, value, out);
    const char *digits = json_get_text(value, "hex") ?: "";
    const size_t size = strlen(digits) / 2;
    char *bytes = arena_alloc(reader->arena, size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtol((const char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    if (!size || digits[2 * size] || digits[strspn(digits, "0123456789abcdef")] ||
        strlen(bytes) < size)
        return reader_fail(reader, "hex",
                           "must be pairs of lower-case hex digits, none of them 00");
    *(const char **)out = bytes;
    return 0;
}

int read_word(struct reader *reader, const cJSON *value, void *out)
{
    if (read_text(reader, value, out) < 0)
        return -1;
    if (!*value->valuestring)
        return reader_fail(reader, NULL, "must not be empty");
    return 0;
}

int read_path(struct reader *reader, const cJSON *value, void *out)
{
    if (read_bytes(reader, value, out) < 0)
        return -1;
    const size_t length = strlen(*(const char **)out);
    if (length >= PATH_MAX)
        return reader_fail(reader, NULL, "longer than a path can be (%d bytes)", PATH_MAX - 1);
    if (!length)
        return reader_fail(reader, NULL, "must not be empty");
    return 0;
}

static int check_variable_name(const struct reader *reader, const char *name)
{
    if (!*name || strchr(name, '='))
        return reader_fail(reader, NULL, "a variable's name cannot be empty or hold \"=\"");
    return 0;
}

int read_variable_name(struct reader *reader, const cJSON *value, void *out)
{
    if (read_text(reader, value, out) < 0)
        return -1;
    return check_variable_name(reader, value->valuestring);
}

static int read_element(struct reader *reader, const cJSON *value, void *out)
{
    const char *text = NULL;
    if (reader->field->read(reader, value, &text) < 0)
        return -1;
    list_add(reader->arena, (struct strings *)out, text);
    return 0;
}

static int read_list(struct reader *reader, const cJSON *value, field_reader *read, void *out)
{
    struct reader inner = {reader->arena, reader->error, reader->step,
                           &(struct field){.read = read}};
    if (!cJSON_IsArray(value))
        return reader_wrong_type(reader, value, "an array of strings");
    return reader_each(&inner, value, read_element, out);
}

int read_texts(struct reader *reader, const cJSON *value, void *out)
{
    return read_list(reader, value, read_text, out);
}

int read_words(struct reader *reader, const cJSON *value, void *out)
{
    return read_list(reader, value, read_word, out);
}

int read_paths(struct reader *reader, const cJSON *value, void *out)
{
    return read_list(reader, value, read_path, out);
}

int read_variable_names(struct reader *reader, const cJSON *value, void *out)
{
    return read_list(reader, value, read_variable_name, out);
}

static int read_variable(struct reader *reader, const cJSON *value, void *out)
{
    struct named_text variable = {arena_text(reader->arena, value->string), NULL};
    if (check_variable_name(reader, variable.name) < 0 ||
        read_bytes(reader, value, &variable.text) < 0)
        return -1;
    list_add(reader->arena, (struct named_texts *)out, variable);
    return 0;
}

int read_variables(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsObject(value))
        return reader_wrong_type(reader, value, "an object such as {\"NAME\": \"value\"}");
    return reader_each(reader, value, read_variable, out);
}

int read_command(struct reader *reader, const cJSON *value, void *out)
{
    const struct strings *argv = out;
    if (cJSON_IsString(value))
        return reader_fail(reader, NULL,
                           "expected an array of arguments, found one string; no shell reads it, "
                           "so write [\"make\", \"test\"] or [\"sh\", \"-c\", \"...\"]");
    if (read_list(reader, value, read_bytes, out) < 0)
        return -1;
    if (!argv->count || !*argv->items[0])
        return reader_fail(reader, NULL, "names no program; write it like [\"make\", \"test\"]");
    return 0;
}

static int read_bit(struct reader *reader, const cJSON *value, void *out)
{
    unsigned bit = 0;
    if (read_choice(reader, value, &bit) < 0)
        return -1;
    *(unsigned *)out |= 1U << bit;
    return 0;
}

int read_choice_set(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsArray(value))
        return reader_wrong_type(reader, value, "an array of names");
    return reader_each(reader, value, read_bit, out);
}
