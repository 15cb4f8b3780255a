/* Reads a receipt's fields for showing, whatever their shape. */
#pragma once

#include "base/json.h"
#include "client/show_page.h"

#define each_element(element, array)                                                               \
    for (const cJSON *(element) = cJSON_IsArray(array) ? (array)->child : NULL; (element);         \
         (element) = (element)->next)

/* "unknown" and 0 where there is none. */
const char *text_of(const cJSON *object, const char *key);
uint64_t count_of(const cJSON *object, const char *key);
/* The array's strings as a shell would read them back. */
const char *words_of(struct page *page, const cJSON *array);
/* How a process ended, in words, from a `{code, signal}`. */
const char *ending_of(struct page *page, const cJSON *exit);
