/* A target, a line end and a body. The whole text of what is admitted must be as harmless. */
#include "base/text.h"
#include "net/admit.h"

static void inspect_whole(const struct admission *admission, const struct buffer *body)
{
    struct error error;
    scoped(json) cJSON *json = json_parse(body->data, body->size, JSON_FOREIGN, &error);
    struct asked asked = {.arena = admission->arena, .model = "m"};
    if (json)
        admission->endpoint->inspect(json, &asked);
    if (!text_equal(asked.model, "m") || asked.server_tool || asked.unmetered ||
        asked.other_models || asked.usage_unasked)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    for (enum provider_api api = API_ANTHROPIC; line_end && api <= API_GEMINI; api++) {
        scoped(arena) struct arena arena = {0};
        scoped(buffer) struct buffer body = {0};
        struct gateway_config config = {api, .url = "http://a.test", .stand_in = "k"};
        struct http_request request = {
            .method = "POST", .target = arena_bytes(&arena, data, (size_t)(line_end - data))};
        struct admission admission = {.arena = &arena, .config = &config};
        list_add(&arena, &config.models, "m");
        headers_add(&arena, &request.headers, "x-api-key", "k");
        buffer_append(&body, line_end + 1, (size_t)(data + size - line_end - 1));
        if (!admit_head(&admission, &request) || !admit_body(&admission, &body))
            continue;
        inspect_whole(&admission, &body);
        if (strpbrk(api_url(&arena, &config, admission.path), "%#@\\ "))
            abort();
    }
    return 0;
}
