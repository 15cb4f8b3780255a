/* Makes cJSON strict, by checking the bytes before it parses them and the keys afterwards. */
#include "base/json.h"
#include "base/text.h"

#include <ctype.h>

struct scan {
    const char *start;
    const char *end;
    const char *at;
    enum json_dialect dialect;
    struct buffer mended; /* the JSON_FOREIGN text up to `copied`, with its replacements */
    const char *copied;
    struct error *error;
};

static int fail_at(const struct scan *scan, const char *place, const char *cause)
{
    size_t line = 1;
    size_t column = 1;
    for (const char *at = scan->start; at < place; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    return fail(scan->error, REASON_INVALID_CONTRACT, "line %zu, column %zu: %s", line, column,
                cause);
}

static bool comes(const struct scan *scan, const char *text)
{
    const size_t length = strlen(text);
    return (size_t)(scan->end - scan->at) >= length && memcmp(scan->at, text, length) == 0;
}

/* Handles `length` bytes that are not valid text: JSON_FOREIGN replaces them with U+FFFD. */
static int replace_or_fail(struct scan *scan, size_t length, const char *cause)
{
    if (scan->dialect == JSON_STRICT)
        return fail_at(scan, scan->at, cause);
    buffer_append(&scan->mended, scan->copied, (size_t)(scan->at - scan->copied));
    buffer_append_text(&scan->mended, "\xef\xbf\xbd");
    scan->at += length;
    scan->copied = scan->at;
    return 0;
}

/* The value of the \uXXXX at `at`, or -1. */
static long escaped_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    const char digits[] = {at[2], at[3], at[4], at[5], '\0'};
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static int scan_escape(struct scan *scan)
{
    const long unit = escaped_unit(scan->at, scan->end);
    if (unit == 0)
        return replace_or_fail(scan, 6, "\\u0000 (NUL) cannot be part of a string; remove it");
    if (unit >= 0xd800 && unit <= 0xdfff) {
        const long low = escaped_unit(scan->at + 6, scan->end);
        if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
            return replace_or_fail(scan, 6, "half of a surrogate pair; write the whole character");
        scan->at += 12;
        return 0;
    }
    if (unit < 0 &&
        (scan->end - scan->at < 2 || !scan->at[1] || !strchr("\"\\/bfnrt", scan->at[1])))
        return fail_at(scan, scan->at, "unknown escape; write a backslash as \\\\");
    scan->at += unit < 0 ? 2 : 6;
    return 0;
}

static int scan_string(struct scan *scan)
{
    const char *opening = scan->at++;
    while (scan->at < scan->end && *scan->at != '"') {
        const unsigned char byte = (unsigned char)*scan->at;
        if (byte == '\n' || byte == '\r')
            return fail_at(scan, scan->at,
                           "a string runs past the end of its line; close it, or write \\n");
        if (byte < 0x20)
            return fail_at(scan, scan->at, "a control character in a string; escape it, as in \\t");
        const size_t length =
            byte < 0x80 ? 1 : utf8_length(scan->at, (size_t)(scan->end - scan->at));
        int result = 0;
        if (!length)
            result = replace_or_fail(scan, 1, "not valid UTF-8; save the file as UTF-8");
        else if (byte == '\\')
            result = scan_escape(scan);
        else
            scan->at += length;
        if (result < 0)
            return -1;
    }
    if (scan->at == scan->end)
        return fail_at(scan, opening, "this string is never closed; is the text cut short?");
    scan->at++;
    return 0;
}

static bool skip_digits(struct scan *scan)
{
    const char *first = scan->at;
    while (scan->at < scan->end && isdigit((unsigned char)*scan->at))
        scan->at++;
    return scan->at > first;
}

static bool skip_one_of(struct scan *scan, const char *choices)
{
    const bool found = scan->at < scan->end && *scan->at && strchr(choices, *scan->at);
    scan->at += found;
    return found;
}

static int scan_number(struct scan *scan)
{
    const char *first = scan->at;
    skip_one_of(scan, "-");
    const char *digits = scan->at;
    bool valid = skip_digits(scan) && (*digits != '0' || scan->at == digits + 1);
    if (valid && skip_one_of(scan, "."))
        valid = skip_digits(scan);
    if (valid && skip_one_of(scan, "eE")) {
        skip_one_of(scan, "+-");
        valid = skip_digits(scan);
    }
    return valid ? 0 : fail_at(scan, first, "a malformed number; write it like 10 or 0.5");
}

static int scan_word(struct scan *scan)
{
    static const char *const literals[] = {"true", "false", "null"};
    static const struct {
        const char *start;
        const char *cause;
    } habits[] = {
        {"//", "JSON has no comments; remove this comment"},
        {"/*", "JSON has no comments; remove this comment"},
        {"#", "JSON has no comments; remove this comment"},
        {"'", "single quotes; JSON strings take double quotes (\")"},
        {"\xe2\x80\x9c", "a curly quote; use straight double quotes (\")"},
        {"\xe2\x80\x9d", "a curly quote; use straight double quotes (\")"},
        {"\xc2\xa0", "a no-break space; use an ordinary space"},
        {"```", "a Markdown code fence; remove the lines with ```"},
    };
    for (size_t i = 0; i < COUNT(literals); i++) {
        if (comes(scan, literals[i])) {
            scan->at += strlen(literals[i]);
            return 0;
        }
    }
    for (size_t i = 0; i < COUNT(habits); i++)
        if (comes(scan, habits[i].start))
            return fail_at(scan, scan->at, habits[i].cause);
    return fail_at(scan, scan->at,
                   isalpha((unsigned char)*scan->at)
                       ? "a bare word; put keys and strings in double quotes, and write true, "
                         "false and null in lower case"
                       : "a character that is not JSON; remove it");
}

static int scan_tokens(struct scan *scan)
{
    const int deepest = scan->dialect == JSON_STRICT ? JSON_DEPTH_MAX : JSON_FOREIGN_DEPTH_MAX;
    const char *previous = NULL;
    int depth = 0;
    while (scan->at < scan->end) {
        const char *token = scan->at;
        int result = 0;
        if (skip_one_of(scan, " \t\r\n"))
            continue;
        if (previous && depth <= 0 && *token != '/' && *token != '#')
            return fail_at(scan, token, "trailing text after the JSON value; remove it");
        if (skip_one_of(scan, "{[")) {
            if (++depth > deepest) {
                fail_at(scan, token, "nested too deeply");
                return fail(scan->error, REASON_INVALID_CONTRACT, "%s; the depth limit is %d",
                            scan->error->message, deepest);
            }
        } else if (skip_one_of(scan, "}]")) {
            if (previous && *previous == ',')
                return fail_at(scan, previous, "a trailing comma; remove it");
            depth--;
        } else if (*token == '"') {
            result = scan_string(scan);
        } else if (*token == '-' || isdigit((unsigned char)*token)) {
            result = scan_number(scan);
        } else if (!skip_one_of(scan, ",:")) {
            result = scan_word(scan);
        }
        if (result < 0)
            return -1;
        previous = token;
    }
    if (!previous)
        return fail_at(scan, scan->end, "the text is empty; expected a JSON value");
    if (depth > 0)
        return fail_at(scan, scan->end,
                       "the text ends before its closing bracket; is it cut short?");
    return 0;
}

static bool is_wide_encoding(const char *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0 ||
                         (bytes[0] == '\0') != (bytes[1] == '\0'));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorting keeps a hostile object with many keys from taking quadratic time. */
static const char *repeated_key(const cJSON *object)
{
    const size_t count = (size_t)cJSON_GetArraySize(object);
    if (count < 2)
        return NULL;
    scoped(memory) const char **keys = must_realloc(NULL, count * sizeof *keys);
    size_t filled = 0;
    for (const cJSON *member = object->child; member; member = member->next)
        keys[filled++] = member->string;
    qsort(keys, filled, sizeof *keys, compare_texts);
    for (size_t i = 1; i < filled; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            return keys[i];
    return NULL;
}

/* As the recursion unwinds, each level prepends its step to the JSON pointer in the message. */
static int refuse_duplicates(const cJSON *json, struct error *error)
{
    const char *key = cJSON_IsObject(json) ? repeated_key(json) : NULL;
    if (key)
        return fail(error, REASON_INVALID_CONTRACT, "/%.200s: duplicate key; keep only one", key);
    size_t index = 0;
    for (const cJSON *child = json->child; child; child = child->next, index++) {
        if (!child->child || refuse_duplicates(child, error) == 0)
            continue;
        if (child->string)
            return fail(error, error->reason, "/%.64s%s", child->string, error->message);
        return fail(error, error->reason, "/%zu%s", index, error->message);
    }
    return 0;
}

static cJSON *build_tree(struct scan *scan)
{
    if (scan->mended.size) {
        buffer_append(&scan->mended, scan->copied, (size_t)(scan->end - scan->copied));
        scan->start = scan->mended.data;
        scan->end = scan->start + scan->mended.size;
    }
    const char *stop = scan->start;
    scoped(json) cJSON *json =
        cJSON_ParseWithLengthOpts(scan->start, (size_t)(scan->end - scan->start), &stop, false);
    if (!json)
        fail_at(scan, stop, "not valid JSON; look for a missing or extra comma, colon or bracket");
    return json && refuse_duplicates(json, scan->error) == 0 ? json_take(&json) : NULL;
}

cJSON *json_parse(const char *bytes, size_t size, enum json_dialect dialect, struct error *error)
{
    if (!size)
        bytes = "";
    const char *start = bytes + utf8_mark_length(bytes, size);
    struct scan scan = {start, bytes + size, start, dialect, .copied = start, .error = error};
    cJSON *json = NULL;
    if (is_wide_encoding(bytes, size))
        fail_at(&scan, start, "the text is UTF-16 or UTF-32; save the file as UTF-8");
    else if (scan_tokens(&scan) == 0)
        json = build_tree(&scan);
    buffer_release(&scan.mended);
    return json;
}
