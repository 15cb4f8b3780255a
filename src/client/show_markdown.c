#include "client/show_markdown.h"

#include "base/text.h"

#include <ctype.h>
#include <sys/param.h>

/* Words, numbers and the punctuation of a sentence. An emoji's name or a host's is not. */
static bool is_prose(const char *text)
{
    if (!isalnum((unsigned char)*text) || strchr(".)", text[strspn(text, "0123456789")] ?: ' '))
        return false;
    for (const char *at = text; *at; at++) {
        const bool ends_word = !at[1] || at[1] == ' ';
        const bool inside_word =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (!isalnum((unsigned char)*at) && !strchr(" ,;()'", *at) &&
            !(strchr(".:", *at) && ends_word) && !(*at == '_' && inside_word) &&
            !(*at == '.' && inside_word && isdigit((unsigned char)at[1])))
            return false;
    }
    return true;
}

static void append_code(struct buffer *out, const char *text)
{
    size_t longest = 0;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    scoped(buffer) struct buffer fence = {0};
    while (fence.size <= longest)
        buffer_append_text(&fence, "`");
    const char *padding = longest ? " " : "";
    buffer_printf(out, "%s%s%s%s%s", fence.data, padding, text, padding, fence.data);
}

static bool continues_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' ||
           (unsigned char)byte >= 0x80;
}

/* Only a whole directory is replaced: /srv/a is no part of /srv/ab, /srv/a.b or /old/srv/a. */
static const char *with_alias(struct arena *arena, const char *text, const struct alias *alias)
{
    scoped(buffer) struct buffer out = {0};
    const char *rest = text;
    for (const char *at; (at = strstr(rest, alias->path));) {
        const char *end = at + strlen(alias->path);
        const bool is_whole = (at == text || !continues_name(at[-1])) && !continues_name(*end) &&
                              !(*end == '.' && continues_name(end[1]));
        buffer_append(&out, rest, (size_t)(at - rest));
        buffer_append_text(&out, is_whole ? alias->name : alias->path);
        rest = end;
    }
    return arena_printf(arena, "%s%s", buffer_text(&out), rest);
}

void markdown_row(struct buffer *out, const struct aliases *aliases, const char *label, bool warns,
                  const char *text)
{
    scoped(arena) struct arena arena = {0};
    const bool heading = !out->size;
    scoped(buffer) struct buffer printable = {0};
    text_append_printable(&printable, text + strspn(text, " "));
    text = buffer_text(&printable);
    list_each (alias, aliases)
        text = with_alias(&arena, text, alias);
    if (!*text)
        return;
    if (heading)
        buffer_append_text(out, "## tallybox: ");
    else if (*label)
        buffer_printf(out, "- **%s:** ", label);
    else
        buffer_append_text(out, strstr(out->data, "\n- **") ? "  - " : "- ");
    if (!heading && warns)
        buffer_append_text(out, "\u26a0 ");
    if (is_prose(text))
        buffer_append_text(out, text);
    else
        append_code(out, text);
    buffer_append_text(out, heading ? "\n\n" : "\n");
}
