/* A target, a line end and a body. The whole text of what is admitted must be as harmless. */
#include "base/text.h"
#include "contract/platforms.h"
#include "network/confined/gateway/admit.h"

static void inspect_whole(const struct admission *admission, const struct buffer *body)
{
    struct error error;
    scoped(json) cJSON *json = json_parse(body->data, body->size, JSON_FOREIGN, &error);
    struct asked asked = {.arena = admission->arena, .model = "m"};
    if (json)
        admission->endpoint->inspect(json, &asked);
    if (!text_equal(asked.model, "m") || asked.more_models.count || asked.server_tool ||
        asked.unmetered || asked.other_models || asked.usage_unasked)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    for (unsigned i = 0; line_end && i < API_GEMINI * (PLATFORM_CHATGPT + 1); i++) {
        const enum provider_api api = API_ANTHROPIC + i % API_GEMINI;
        const enum platform platform = i / API_GEMINI;
        if (!platform_defaults(platform, api))
            continue;
        scoped(arena) struct arena arena = {0};
        scoped(buffer) struct buffer body = {0};
        struct gateway_config config = {
            api,           .url = "http://a.test", .stand_in = "k", .platform = platform,
            .region = "r", .project = "p"};
        struct http_request request = {
            .method = "POST", .target = arena_bytes(&arena, data, (size_t)(line_end - data))};
        struct admission admission = {.arena = &arena, .config = &config};
        list_add(&arena, &config.models, "m");
        headers_add(&arena, &request.headers, "x-api-key", "k");
        buffer_append(&body, line_end + 1, (size_t)(data + size - line_end - 1));
        if (!admit_head(&admission, &request) || !admit_body(&admission, &body))
            continue;
        inspect_whole(&admission, &body);
        const char *url = api_url(&arena, &config, admission.path);
        const char *unsafe = platform == PLATFORM_BEDROCK  ? "#@\\ "
                             : platform == PLATFORM_VERTEX ? "%#\\ "
                                                           : "%#@\\ ";
        if (!text_starts(url, "http://a.test/") || strpbrk(url, unsafe) || strstr(url, "/../"))
            abort();
    }
    return 0;
}
