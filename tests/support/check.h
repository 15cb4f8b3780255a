/* TAP for unit tests: call check() for each behaviour, and end main with `return check_finish()`.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int check_count;
static int check_failures;

__attribute__((format(printf, 4, 5))) static inline bool
check_at(const char *file, int line, bool passed, const char *format, ...)
{
    printf("%s %d - ", passed ? "ok" : "not ok", ++check_count);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    if (!passed)
        printf("# at %s:%d\n", file, line);
    fflush(stdout);
    check_failures += !passed;
    return passed;
}

static inline bool check_text_at(const char *file, int line, const char *got, const char *expected,
                                 const char *name)
{
    const bool same = got == expected || (got && expected && strcmp(got, expected) == 0);
    if (!check_at(file, line, same, "%s", name))
        printf("# expected: %s\n#      got: %s\n", expected ? expected : "NULL",
               got ? got : "NULL");
    return same;
}

/* check(CONDITION, NAME_FORMAT, ...) gives the condition back. */
#define check(...) check_at(__FILE__, __LINE__, __VA_ARGS__)
/* check_text(GOT, EXPECTED, NAME) takes NULL for either text. */
#define check_text(...) check_text_at(__FILE__, __LINE__, __VA_ARGS__)

static inline int check_finish(void)
{
    printf("1..%d\n", check_count);
    return check_failures > 0;
}
