#include "git/config.h"

#include "base/text.h"
#include "git/file.h"

#include <ctype.h>
#include <strings.h>

struct parser {
    struct arena *arena;
    const char *at;
    struct buffer text;
    struct git_setting setting;
};

/* The end of the text reads as the end of a line. */
static char take(struct parser *parser)
{
    if (text_starts(parser->at, "\r\n"))
        parser->at++;
    if (!*parser->at)
        return '\n';
    return *parser->at++;
}

static const char *take_name(struct parser *parser, const char *punctuation)
{
    size_t length = 0;
    while (isalnum((unsigned char)parser->at[length]) ||
           (parser->at[length] && strchr(punctuation, parser->at[length])))
        length++;
    const char *name = text_lower(arena_bytes(parser->arena, parser->at, length));
    parser->at += length;
    parser->at += strspn(parser->at, " \t");
    return name;
}

static bool parse_subsection(struct parser *parser)
{
    parser->text.size = 0;
    for (char byte; (byte = take(parser)) != '"';) {
        if (byte == '\\')
            byte = take(parser);
        if (byte == '\n')
            return false;
        buffer_append(&parser->text, &byte, 1);
    }
    parser->setting.subsection = arena_bytes(parser->arena, parser->text.data, parser->text.size);
    return true;
}

static bool parse_section(struct parser *parser)
{
    const char *name = take_name(parser, "-.");
    const char *dot = strchr(name, '.');
    parser->setting.section = dot ? arena_bytes(parser->arena, name, (size_t)(dot - name)) : name;
    parser->setting.subsection = dot ? dot + 1 : NULL;
    const char next = take(parser);
    if (next == '"')
        return parse_subsection(parser) && take(parser) == ']';
    return next == ']';
}

static bool parse_escape(struct parser *parser)
{
    static const char written[] = "ntb\\\"";
    static const char meant[] = "\n\t\b\\\"";
    const char byte = take(parser);
    const char *known = strchr(written, byte);
    if (known)
        buffer_append(&parser->text, &meant[known - written], 1);
    return known || byte == '\n';
}

static bool parse_value(struct parser *parser)
{
    bool quoted = false;
    size_t kept = 0; /* the length without trailing white space */
    parser->text.size = 0;
    for (char byte; (byte = take(parser)) != '\n';) {
        const bool blank = !quoted && isspace((unsigned char)byte);
        if (!quoted && (byte == '#' || byte == ';')) {
            parser->at = strchrnul(parser->at, '\n');
            continue;
        }
        if (byte == '"')
            quoted = !quoted;
        else if (byte == '\\' && !parse_escape(parser))
            return false;
        else if (byte != '\\' && (!blank || parser->text.size))
            buffer_append(&parser->text, &byte, 1);
        if (!blank)
            kept = parser->text.size;
    }
    parser->setting.value = arena_bytes(parser->arena, parser->text.data, kept);
    return !quoted;
}

static bool parse_setting(struct parser *parser, struct git_config *config)
{
    if (!isalpha((unsigned char)*parser->at))
        return false;
    parser->setting.name = take_name(parser, "-");
    parser->setting.value = NULL;
    const char next = take(parser);
    if (next != '\n' && (next != '=' || !parse_value(parser)))
        return false;
    if (parser->setting.section)
        list_add(parser->arena, config, parser->setting);
    return true;
}

bool git_config_parse(struct arena *arena, const char *text, struct git_config *config)
{
    struct parser parser = {.arena = arena, .at = git_skip_bom(text)};
    bool valid = true;
    while (valid && *(parser.at += strspn(parser.at, " \t\r\n"))) {
        if (*parser.at == '#' || *parser.at == ';')
            parser.at = strchrnul(parser.at, '\n');
        else if (*parser.at == '[')
            valid = take(&parser) && parse_section(&parser);
        else
            valid = parse_setting(&parser, config);
    }
    buffer_release(&parser.text);
    return valid;
}

static void print_quoted(struct buffer *out, const char *text)
{
    buffer_append_text(out, "\"");
    for (; *text; text++) {
        if (strchr("\n\\\"", *text))
            buffer_append_text(out, "\\");
        buffer_append(out, *text == '\n' ? "n" : text, 1);
    }
    buffer_append_text(out, "\"");
}

void git_config_print(struct buffer *out, const struct git_config *config)
{
    const struct git_setting *previous = NULL;
    list_each (setting, config) {
        if (!previous || !text_equal(previous->section, setting->section) ||
            !text_equal(previous->subsection, setting->subsection)) {
            buffer_printf(out, "[%s%s", setting->section, setting->subsection ? " " : "");
            if (setting->subsection)
                print_quoted(out, setting->subsection);
            buffer_append_text(out, "]\n");
        }
        buffer_printf(out, "\t%s%s", setting->name, setting->value ? " = " : "");
        if (setting->value)
            print_quoted(out, setting->value);
        buffer_append_text(out, "\n");
        previous = setting;
    }
}

bool git_setting_is(const struct git_setting *setting, const char *key)
{
    const size_t length = strlen(setting->section);
    if (strncmp(key, setting->section, length) != 0 || key[length] != '.')
        return false;
    const char *name = key + length + 1;
    if (text_starts(name, "*.") != (setting->subsection != NULL))
        return false;
    name += setting->subsection ? 2 : 0;
    return text_equal(name, "*") || text_equal(name, setting->name);
}

const char *git_config_get(const struct git_config *config, const char *key)
{
    const char *value = NULL;
    list_each (setting, config)
        if (git_setting_is(setting, key))
            value = setting->value ? setting->value : "true";
    return value;
}

bool git_config_flag(const struct git_config *config, const char *key)
{
    const char *value = git_config_get(config, key);
    return value && (strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 ||
                     strcasecmp(value, "on") == 0 || strtol(value, NULL, 0) != 0);
}

void git_config_add(struct arena *arena, struct git_config *config, const char *key,
                    const char *value)
{
    const char *first = strchrnul(key, '.');
    const char *last = strrchr(key, '.');
    if (!last)
        return;
    const struct git_setting setting = {
        .section = arena_bytes(arena, key, (size_t)(first - key)),
        .subsection =
            first < last ? arena_bytes(arena, first + 1, (size_t)(last - first - 1)) : NULL,
        .name = last + 1,
        .value = value,
    };
    list_add(arena, config, setting);
}
