#include "network/confined/gateway/provider.h"

#include "base/text.h"
#include "network/confined/gateway/credential.h"
#include "network/confined/report.h"
#include "network/confined/route.h"

/* How long a reply may be silent after its client has left, if incomplete usage is allowed. */
#define ABANDONED_SECONDS 5.0

static struct headers request_headers(struct exchange *exchange)
{
    /* Credentials, choices of account, and what would change how the request or reply is read. */
    /* clang-format off */
    static const char *const dropped[] = {
        "authorization", "x-api-key", "api-key", "x-goog-api-key", "cookie",
        "openai-organization", "openai-project", "x-goog-user-project",
        "anthropic-workspace-id", "anthropic-user-profile-id", "chatgpt-account-id",
        "x-amz-date", "x-amz-security-token", "x-amz-content-sha256",
        "accept-encoding", "content-encoding", "content-type", "range", "x-goog-fieldmask",
        "x-http-method-override", "x-http-method", "x-method-override",
        "forwarded", "x-forwarded-host", "x-original-url", "x-rewrite-url", NULL};
    /* clang-format on */
    struct arena *arena = &exchange->arena;
    struct headers headers = headers_onward(arena, &exchange->request.headers, dropped);
    headers_add(arena, &headers, "Content-Type", "application/json");

    return headers;
}

/* Local servers take keys such as "none", and a model's answer may well hold that word. */
static const char *secret_in(const char *key, unsigned status)
{
    if (!key)
        return NULL;
    const size_t length = strlen(key);
    const bool could_be_prose = length < 8 || (length < 16 && !strpbrk(key, "0123456789-_"));
    return length < 4 || (status < 300 && could_be_prose) ? NULL : key;
}

static void start_reply(struct provider_reply *reply, struct arena *arena,
                        const struct upstream_head *head, const char *key)
{
    struct strings secrets = {0};
    secrets_add(arena, &secrets, secret_in(key, head->status));
    const struct headers onward =
        headers_onward(arena, &head->headers, WORDS("content-encoding", "set-cookie", "alt-svc"));
    reply->status = head->status;
    reply->headers = headers_redacted(arena, &onward, &secrets);
    reply_filter_hide(&reply->filter, arena, &secrets);
}

static void replay(struct provider_reply *reply, struct exchange *exchange,
                   const struct admission *admission, uint64_t number)
{
    static const struct scripted_reply counted = {200, "application/json",
                                                  "{\"input_tokens\":1,\"totalTokens\":1}"};
    const struct gateway_config *config = admission->config;
    const size_t last = config->replay.count - 1;
    const struct scripted_reply *script =
        admission->endpoint->read ? &config->replay.items[number < last ? number : last] : &counted;
    reply->status = script->status;
    reply->scripted = script->body;
    headers_add(&exchange->arena, &reply->headers, "Content-Type", script->content_type);
}

static void explain_refusal(struct arena *arena, const struct admission *admission,
                            struct provider_reply *reply)
{
    const struct gateway_config *config = admission->config;
    const char *where =
        config->region ? arena_printf(arena, " in the region %s", config->region) : "";
    if (!admission->endpoint->read)
        return;
    if (reply->status == 404 && config->platform != PLATFORM_DIRECT)
        report_notice("%s has no model %.200s%s (404); check the model's name and provider.%s",
                      platform_names[config->platform], admission->asked.model ?: "of that name",
                      where, config->region ? "region" : "url");
    if (reply->status != 401 && reply->status != 403)
        return;
    if (config->key_source)
        report_notice("the provider refused the credential from %.400s%s (%u); check that it is "
                      "current and may use this model",
                      config->key_source, where, reply->status);
    else
        report_notice("the provider wants a key (%u); remove provider.keyless", reply->status);
    /* Without this, Claude Code would retry the refused key for minutes. */
    if ((reply->status == 401 || config->platform != PLATFORM_DIRECT) &&
        !credential_note_refusal(config) && !headers_get(&reply->headers, "x-should-retry"))
        headers_add(arena, &reply->headers, "x-should-retry", "false");
}

enum provider_result provider_ask(struct provider_reply *reply, struct exchange *exchange,
                                  const struct admission *admission, const struct buffer *body,
                                  uint64_t number)
{
    const struct gateway_config *config = admission->config;
    if (config->replay.count) {
        replay(reply, exchange, admission, number);
        return PROVIDER_ANSWERED;
    }

    const bool has_body = !admission_lists_models(admission);
    struct upstream_options options = {
        .outside = &exchange->config->outside,
        .url = api_url(&exchange->arena, config, admission->path),
        .method = has_body ? "POST" : "GET",
        .headers = request_headers(exchange),
        .has_body = has_body,
        .body_size = body->size,
        .body = has_body ? body->data : NULL,
        .for_provider = true,
        .client_fd = exchange->fd,
        .abandoned_seconds = config->allow_incomplete_usage ? ABANDONED_SECONDS : SILENCE_SECONDS};
    const char *secret = credential_add(&exchange->arena, config, &options);
    struct url url = {.secure = true, .destination = {HOST_NAME, "", 443, false}};
    url_parse(&exchange->arena, options.url, &url);
    options.proxy = route_proxy(options.outside, &url.destination, !url.secure);
    reply->upstream = upstream_open(&options);
    if (!upstream_await_connection(reply->upstream))
        return PROVIDER_UNREACHED;
    const struct upstream_head *head = upstream_await_head(reply->upstream);
    if (!head)
        return PROVIDER_SILENT;

    start_reply(reply, &exchange->arena, head, secret);
    explain_refusal(&exchange->arena, admission, reply);
    return PROVIDER_ANSWERED;
}

ssize_t provider_read(struct provider_reply *reply, char *out, size_t room)
{
    if (reply->scripted) {
        const size_t size = strnlen(reply->scripted, room);
        memcpy(out, reply->scripted, size);
        reply->scripted += size;
        return (ssize_t)size;
    }
    for (;;) {
        const size_t ready = reply_filter_take(&reply->filter, out, room);
        if (ready || reply->filter.ended)
            return (ssize_t)ready;
        const ssize_t size = reply->cut ? -1 : upstream_read(reply->upstream, out, room);
        reply->cut = size < 0;
        if (reply->cut)
            return -1;
        reply_filter_add(&reply->filter, out, (size_t)size);
    }
}

void provider_reply_release(struct provider_reply *reply)
{
    upstream_release(&reply->upstream);
    reply_filter_release(&reply->filter);
}
