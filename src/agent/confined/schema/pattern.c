#include "agent/confined/schema/pattern.h"

#include "base/system.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

enum {
    MATCH_HEAP_KIB = 128 * 1024,
    STEPS_A_MATCH = 20,
    CALLOUTS_A_CLOCK = 256,
};

struct pattern *pattern_compile(const char *text, struct error *error)
{
    /* PCRE2's own limit starts again at each place in the text, so callouts count the work. */
    const uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                             PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C |
                             PCRE2_AUTO_CALLOUT;
    int code = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset = 0;
    pcre2_code *compiled = NULL;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (context) {
        pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
        pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
        compiled = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &code, &offset,
                                 context);
    }
    pcre2_compile_context_free(context);
    if (!compiled) {
        PCRE2_UCHAR cause[200];
        pcre2_get_error_message(code, cause, sizeof cause);
        error_set(error, REASON_INVALID_CONTRACT, "%s, at byte %zu", (const char *)cause, offset);
    }
    return (struct pattern *)compiled;
}

size_t pattern_size(const struct pattern *pattern)
{
    size_t size = 0;
    pcre2_pattern_info((const pcre2_code *)pattern, PCRE2_INFO_SIZE, &size);
    return size;
}

void pattern_release(struct pattern **pattern)
{
    pcre2_code_free((pcre2_code *)*pattern);
}

struct search {
    struct budget *budget;
    size_t position;
    unsigned callouts;
};

static int on_callout(pcre2_callout_block *block, void *owner)
{
    struct search *search = owner;
    const size_t at = block->current_position;
    const size_t moved = at > search->position ? at - search->position : search->position - at;
    search->position = at;
    budget_spend(search->budget, 1 + moved / 8);
    if (search->callouts++ % CALLOUTS_A_CLOCK == 0 && clock_seconds() > search->budget->deadline)
        search->budget->steps_left = 0;
    return search->budget->steps_left ? 0 : PCRE2_ERROR_CALLOUT;
}

bool pattern_matches(const struct pattern *pattern, const char *text, struct budget *budget)
{
    const size_t size = strlen(text);
    struct search search = {.budget = budget};
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    int result = PCRE2_ERROR_NOMEMORY;
    budget_spend(budget, STEPS_A_MATCH + size / 8);
    if (data && context && budget->steps_left) {
        pcre2_set_callout(context, on_callout, &search);
        pcre2_set_heap_limit(context, MATCH_HEAP_KIB);
        result =
            pcre2_match((const pcre2_code *)pattern, (PCRE2_SPTR)text, size, 0, 0, data, context);
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        budget->steps_left = 0;
    return result >= 0;
}
