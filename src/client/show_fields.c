#include "client/show_fields.h"

#include "base/text.h"

#include <inttypes.h>

const char *text_of(const cJSON *object, const char *key)
{
    return json_get_text(object, key) ?: "unknown";
}

uint64_t count_of(const cJSON *object, const char *key)
{
    uint64_t count = 0;
    json_get_count(object, key, &count);
    return count;
}

const char *words_of(struct page *page, const cJSON *array)
{
    struct strings words = {0};
    each_element (word, array)
        list_add(&page->arena, &words, cJSON_GetStringValue(word) ?: "");
    return page_clip(page, text_shell_command(&page->arena, &words));
}

const char *ending_of(struct page *page, const cJSON *exit)
{
    uint64_t number;
    if (json_get_count(exit, "signal", &number))
        return arena_printf(&page->arena, "killed by signal %" PRIu64, number);
    if (json_get_count(exit, "code", &number))
        return arena_printf(&page->arena, "exit %" PRIu64, number);
    return "no exit status";
}
