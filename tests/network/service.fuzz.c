/*
 * As a request's target: libcurl's URL parser, before and after decoding, must agree that an
 * allowed one stays below /base/org/. As a reply: no split of it may let the key through.
 */
#include "base/text.h"
#include "network/confined/services/path.h"
#include "network/confined/services/reply.h"

#include <curl/curl.h>

#define KEY "key/1"

static void check_resolved(struct arena *arena, const char *target)
{
    CURLU *url = curl_url();
    char *path = NULL;
    if (curl_url_set(url, CURLUPART_URL, arena_printf(arena, "http://site.test%s", target),
                     CURLU_ALLOW_SPACE) ||
        curl_url_get(url, CURLUPART_PATH, &path, 0) || !text_starts(path, "/base/org/"))
        abort();
    curl_free(path);
    curl_url_cleanup(url);
}

static void check_target(struct arena *arena, const struct served_service *service,
                         const char *target)
{
    const char *needed;
    if (!request_is_allowed(arena, service, "GET", target, &needed))
        return;
    const char *path = arena_bytes(arena, target, strcspn(target, "?"));
    char *decoded = curl_easy_unescape(NULL, path, 0, NULL);
    check_resolved(arena, path);
    check_resolved(arena, decoded);
    curl_free(decoded);
}

static struct buffer filtered(struct arena *arena, const struct served_service *service,
                              const char *bytes, size_t size, size_t step)
{
    struct upstream_head head = {.status = 200};
    struct buffer out = {0};
    scoped(reply_filter) struct reply_filter filter = {0};
    headers_add(arena, &head.headers, "Content-Type", "application/json");
    reply_filter_start(&filter, arena, service, &head);
    for (size_t at = 0; !filter.ended;) {
        const size_t piece = size - at < step ? size - at : step;
        reply_filter_add(&filter, bytes + at, piece);
        at += piece;
        for (size_t taken; (taken = reply_filter_take(&filter, buffer_reserve(&out, 64), 64));)
            buffer_commit(&out, taken);
    }
    return out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    struct served_service service = {
        .origin = "http://s", .base = "/base", .prefix = "", .local = "http://127.0.0.1:1"};
    list_add(&arena, &service.allow, "GET /org/*");
    list_add(&arena, &service.secrets, KEY);
    check_target(&arena, &service, text);
    if (!request_rule_fault(text) && !request_rules_cover(&(struct strings){&text, 1, 1}, text))
        abort();

    scoped(buffer) struct buffer whole = filtered(&arena, &service, text, size, size);
    scoped(buffer) struct buffer split = filtered(&arena, &service, text, size, 1 + size % 7);
    if (whole.size != split.size ||
        (whole.size && (memcmp(whole.data, split.data, whole.size) != 0 ||
                        memmem(whole.data, whole.size, KEY, strlen(KEY)))))
        abort();
    return 0;
}
