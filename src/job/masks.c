#include "job/masks.h"

#include "base/text.h"

#include <fnmatch.h>
#include <sys/param.h>

enum {
    VALUE_MIN = 4, /* a shorter value is in most texts, and is no secret */
    PART_MIN = 8,  /* the shortest line of a value, or truncated value, that is masked */
    PLAIN_WORD_MAX = 11,
    BACKSLASHES_MAX = 16, /* JSON within JSON, four deep */
    HEX_DIGITS = 4,
};

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

/* How much of a value some bytes hold. */
struct match {
    size_t characters;
    size_t bytes;
    bool undecided; /* the bytes ended before the value did */
};

static size_t count_backslashes(const char *at, const char *end)
{
    size_t count = 0;
    while (at + count < end && at[count] == '\\' && count < BACKSLASHES_MAX)
        count++;
    return count;
}

/*
 * Reads one character, raw or escaped by any depth of JSON. Backslashes are skipped, in values and
 * in texts, so that both read alike. Gives the length in bytes, or 0 if the character is
 * incomplete.
 */
static size_t read_unit(const char *start, const char *end, bool last, uint32_t *character)
{
    static const char letters[] = "bfnrt";
    const size_t backslashes = count_backslashes(start, end);
    const char *at = start + backslashes;
    const size_t left = (size_t)(end - at);
    if (!left)
        return 0;
    *character = (unsigned char)*at;
    const char *letter = backslashes && *at ? strchr(letters, *at) : NULL;
    if (letter)
        *character = (uint32_t) "\b\f\n\r\t"[letter - letters];
    if (backslashes && *at == 'u') {
        char hex[HEX_DIGITS + 1] = "";
        const size_t there = MIN(left - 1, HEX_DIGITS);
        const size_t digits = strspn(memcpy(hex, at + 1, there), DIGITS "abcdefABCDEF");
        if (digits < HEX_DIGITS)
            return digits == there && !last ? 0 : backslashes + 1;
        *character = (uint32_t)strtoul(hex, NULL, 16);
        return backslashes + 1 + HEX_DIGITS;
    }
    uint32_t decoded;
    const size_t length = utf8_decode(at, left, &decoded);
    if (!length)
        return left < HEX_DIGITS && !last ? 0 : backslashes + 1;
    if (length > 1)
        *character = decoded;
    return backslashes + length;
}

/* Like read_unit, and joins the surrogate pair that JSON may write for a character past U+FFFF. */
static size_t read_character(const char *at, const char *end, bool last, uint32_t *character)
{
    uint32_t low;
    const size_t first = read_unit(at, end, last, character);
    if (!first || (*character & ~0x3ffU) != 0xd800)
        return first;
    const size_t second = read_unit(at + first, end, last, &low);
    if (!second)
        return 0;
    *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
    return first + second;
}

static struct match match_from(const struct mask *mask, const char *at, const char *end, bool last,
                               size_t skipped)
{
    struct match match = {.bytes = skipped};
    for (uint32_t character; match.characters < mask->characters.count; match.characters++) {
        const size_t length = read_character(at + match.bytes, end, last, &character);
        match.undecided = !length;
        if (!length)
            break;
        if (character != mask->characters.items[match.characters])
            return (struct match){0};
        match.bytes += length;
    }
    return match;
}

/* Backslashes before a value are masked with it, so that none is left to escape the ${NAME}. */
static struct match match_at(const struct mask *mask, const char *at, const char *end, bool last)
{
    const struct match match = match_from(mask, at, end, last, 0);
    if (match.bytes || match.undecided || *at != '\\')
        return match;
    return match_from(mask, at, end, last, count_backslashes(at, end));
}

/* Moves `held` to `out`, masked, up to an undecided match. Overlapping values are both hidden. */
static void scan(struct masking *masking, bool last, bool cut)
{
    const struct masks *masks = masking->masks;
    const char *const start = buffer_text(&masking->held);
    const char *const end = start + masking->held.size;
    const char *rest = start + masking->covered;
    const char *at = start;
    for (; at < end; at++) {
        if (!masks->starts[(unsigned char)*at])
            continue;
        const char *name = NULL;
        const char *after = rest;
        bool waits = false;
        list_each (mask, &masks->list) {
            const struct match match = match_at(mask, at, end, last);
            const bool found =
                match.undecided ? cut && match.characters >= PART_MIN : match.characters > 0;
            waits = waits || (match.undecided && !last);
            if (found && at + match.bytes > after) {
                after = at + match.bytes;
                name = mask->name;
            }
        }
        if (waits)
            break;
        if (!name)
            continue;
        buffer_append(&masking->out, rest, at > rest ? (size_t)(at - rest) : 0);
        buffer_printf(&masking->out, "${%s}", name);
        rest = after;
    }
    buffer_append(&masking->out, rest, at > rest ? (size_t)(at - rest) : 0);
    masking->covered = rest > at ? (size_t)(rest - at) : 0;
    buffer_consume(&masking->held, (size_t)(at - start));
}

void masking_add(struct masking *masking, const char *bytes, size_t size)
{
    masking->out.size = 0;
    buffer_append(&masking->held, bytes, size);
    scan(masking, !size, !size);
}

void masking_release(struct masking *masking)
{
    buffer_release(&masking->out);
    buffer_release(&masking->held);
}

static const char *apply(const struct masks *masks, struct arena *arena, const char *text, bool cut)
{
    if (!text || !masks->list.count)
        return text;
    scoped(masking) struct masking masking = {.masks = masks};
    buffer_append_text(&masking.held, text);
    scan(&masking, true, cut);
    const char *masked = buffer_text(&masking.out);
    return text_equal(masked, text) ? text : arena_text(arena, masked);
}

const char *masks_apply(const struct masks *masks, struct arena *arena, const char *text)
{
    return apply(masks, arena, text, false);
}

const char *masks_apply_cut(const struct masks *masks, struct arena *arena, const char *text)
{
    return apply(masks, arena, text, true);
}

struct strings masks_apply_each(const struct masks *masks, struct arena *arena,
                                const struct strings *texts)
{
    struct strings masked = {0};
    list_each (text, texts)
        list_add(arena, &masked, masks_apply(masks, arena, *text));
    return masked;
}

static bool is_secret_name(const char *name)
{
    static const char *const patterns[] = {"*TOKEN", "*KEY",        "*SECRET*", "*PASSW*",
                                           "*PASS",  "*PHRASE",     "*PWD",     "*PIN",
                                           "*AUTH",  "*CREDENTIAL*"};
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Masking an ordinary value would only garble the commands and messages that happen to hold it. */
static bool is_ordinary(const char *name, const char *value)
{
    if (text_among(value, WORDS("true", "false", "null")) ||
        (*value == '/' && access(value, F_OK) == 0))
        return true;
    const bool is_word = !value[strspn(value, LOWER)] || !value[strspn(value, DIGITS)];
    const bool is_host = strchr(value, '.') && !value[strspn(value, LOWER DIGITS ".-:")];
    return !is_secret_name(name) && (is_host || (is_word && strlen(value) <= PLAIN_WORD_MAX));
}

static void add_spelling(struct arena *arena, struct masks *masks, const char *name,
                         const char *text, size_t least)
{
    struct mask mask = {.name = name};
    const char *const end = text + strlen(text);
    uint32_t character;
    size_t length;
    for (const char *at = text; (length = read_character(at, end, true, &character)); at += length)
        list_add(arena, &mask.characters, character);
    if (mask.characters.count < least)
        return;
    masks->starts[(unsigned char)*text] = masks->starts['\\'] = true;
    list_add(arena, &masks->list, mask);
}

/* Also masks a value as it may reappear: trimmed, line by line, or in lower case as a host name. */
static void add_variable(struct arena *arena, struct masks *masks, const char *name,
                         const char *whole)
{
    char *value = whole ? text_trimmed(arena, whole) : NULL;
    if (!value || is_ordinary(name, value))
        return;
    add_spelling(arena, masks, name, value, VALUE_MIN);
    if (strchr(value, '\n'))
        for (const char *line; (line = strsep(&value, "\n"));)
            add_spelling(arena, masks, name, text_trimmed(arena, line), PART_MIN);
    else if (!text_equal(text_lower(arena_text(arena, value)), value))
        add_spelling(arena, masks, name, text_lower(value), 2 * PART_MIN);
}

/* Clients put their servers' tokens in arguments that are JSON, or of the form KEY=VALUE. */
static bool holds_settings(const char *argument)
{
    const char *value = text_starts(argument, "--") ? strchrnul(argument, '=') : argument;
    return *value && (strchr(value, '{') || strchr(value + 1, '='));
}

struct masks masks_of(struct arena *arena, const struct contract *contract,
                      const struct strings *command_env)
{
    struct masks masks = {0};
    list_each (variable, &contract->env)
        add_variable(arena, &masks, variable->name, variable->text);
    list_each (name, &contract->pass_env)
        add_variable(arena, &masks, *name,
                     command_env ? environment_get(command_env, *name) : getenv(*name));
    for (size_t i = 0; contract->agent && i < contract->agent->mcp.count; i++)
        list_each (variable, &contract->agent->mcp.items[i].env)
            add_variable(arena, &masks, variable->name, variable->text);
    for (size_t i = 0; contract->agent && i < contract->agent->arguments.count; i++)
        if (holds_settings(contract->agent->arguments.items[i]))
            add_variable(arena, &masks, "SETTINGS", contract->agent->arguments.items[i]);
    for (size_t i = 0; command_env && i < command_env->count; i++) {
        const char *entry = command_env->items[i];
        const char *name = arena_bytes(arena, entry, strcspn(entry, "="));
        if (fnmatch("*_API_KEY", name, 0) == 0)
            add_variable(arena, &masks, name, entry + strlen(name) + 1);
    }
    return masks;
}
