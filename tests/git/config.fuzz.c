/* Whatever is read as settings must read the same once it is written again. */
#include "git/config.h"

#include "base/text.h"
#include "git/harmless.h"

#include <stdint.h>

static bool same_setting(const struct git_setting *left, const struct git_setting *right)
{
    return text_equal(left->section, right->section) &&
           text_equal(left->subsection, right->subsection) && text_equal(left->name, right->name) &&
           text_equal(left->value, right->value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    struct git_config config = {0};
    git_config_parse(&arena, arena_bytes(&arena, data, size), &config);

    scoped(buffer) struct buffer written = {0};
    struct git_config again = {0};
    git_config_print(&written, &config);
    if (!git_config_parse(&arena, buffer_text(&written), &again) || again.count != config.count)
        abort();
    for (size_t i = 0; i < config.count; i++) {
        if (!same_setting(&config.items[i], &again.items[i]))
            abort();
        if (config.items[i].value)
            git_url_without_credentials(&arena, config.items[i].value);
    }
    return 0;
}
