#include "plan/script.h"

#include "base/text.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The keywords and builtins of dash and bash, either of which may be sh. */
static const char *const *const shell_words =
    WORDS(".", "alias", "bg", "bind", "break", "builtin", "caller", "case", "cd", "chdir",
          "command", "compgen", "complete", "compopt", "continue", "coproc", "declare", "dirs",
          "disown", "do", "done", "echo", "elif", "else", "enable", "esac", "eval", "exec", "exit",
          "export", "false", "fc", "fg", "fi", "for", "function", "getopts", "hash", "help",
          "history", "if", "in", "jobs", "kill", "let", "local", "logout", "mapfile", "popd",
          "printf", "pushd", "pwd", "read", "readarray", "readonly", "return", "select", "set",
          "shift", "shopt", "source", "suspend", "test", "then", "time", "times", "trap", "true",
          "type", "typeset", "ulimit", "umask", "unalias", "unset", "until", "wait", "while");

/* Gives the end of an assignment's value, or NULL if only a shell could tell where that is. */
static const char *skip_value(const char *at)
{
    char quote = '\0';
    for (; *at && (quote || !strchr(" \t\n", *at)); at++) {
        if (quote != '\'' && strchr("\\`({", *at))
            return NULL;
        if (!quote && strchr(";&|<>", *at))
            return NULL;
        if (*at == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *at))
            quote = *at;
    }
    return at;
}

const char *script_first_program(struct arena *arena, const struct strings *argv)
{
    if (argv->count < 3 || !text_among(argv->items[0], WORDS("sh", "/bin/sh")) ||
        !text_equal(argv->items[1], "-c") || strstr(argv->items[2], "||"))
        return NULL;
    const char *at = argv->items[2];
    for (;;) {
        at += strspn(at, " \t\n");
        const size_t length = strspn(at, NAME_BYTES);
        if (!length || at[length] != '=')
            break;
        if (text_starts(at, "PATH=") || !(at = skip_value(at + length + 1)))
            return NULL;
    }
    const size_t length = strspn(at, NAME_BYTES ".+-");
    const char *name = arena_bytes(arena, at, length);
    const char *after = at + length;
    const bool defines_function = after[strspn(after, " \t")] == '(';
    if (!length || *name == '-' || !strchr(" \t\n;&|", *after) || defines_function ||
        text_among(name, shell_words))
        return NULL;
    return name;
}
