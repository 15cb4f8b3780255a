#include "network/confined/gateway/credential.h"

#include "base/text.h"
#include "network/confined/apis/api.h"
#include "network/confined/lock.h"
#include "network/confined/report.h"

#define OAUTH_BETA "oauth-2025-04-20"

enum {
    /* A client may retry this often, in case the key file is about to be refreshed. */
    RETRIES_FOR_NEW_KEY = 3
};

/* Each may be NULL. */
struct credential {
    const char *key;
    const char *key_id; /* of an AWS secret, which signs and is never sent */
    const char *session_token;
    const char *account;
};

static struct {
    pthread_mutex_t asking; /* held while asking, so that each call gets a fresh answer */
    pthread_mutex_t mutex;
    pthread_cond_t answered;
    bool awaited;
    struct buffer text;
    unsigned refusals; /* how often the provider has refused `text` */
} latest = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
            .answered = PTHREAD_COND_INITIALIZER};

void credential_replace(const char *text, size_t size)
{
    HOLD(&latest.mutex);
    if (size && (size != latest.text.size || memcmp(text, latest.text.data, size) != 0)) {
        latest.refusals = 0;
        latest.text.size = 0;
        buffer_append(&latest.text, text, size);
    }
    latest.awaited = false;
    pthread_cond_signal(&latest.answered);
}

bool credential_note_refusal(const struct gateway_config *config)
{
    HOLD(&latest.mutex);
    return config->credential_changes && ++latest.refusals <= RETRIES_FOR_NEW_KEY;
}

static const char *await_latest(struct arena *arena)
{
    HOLD(&latest.mutex);
    latest.awaited = true;
    report_send(&(struct report){.kind = REPORT_KEY_WANTED});
    while (latest.awaited)
        pthread_cond_wait(&latest.answered, &latest.mutex);
    return arena_text(arena, latest.text.data);
}

static const char *current_text(struct arena *arena, const struct gateway_config *config)
{
    if (!config->credential_changes)
        return config->credential;
    HOLD(&latest.asking);
    const char *text = await_latest(arena);
    return text ?: config->credential;
}

static struct credential current(struct arena *arena, const struct gateway_config *config)
{
    struct error unused;
    const char *text = current_text(arena, config);
    scoped(json) cJSON *json = json_parse(text, strlen(text), JSON_STRICT, &unused);
    return (struct credential){arena_text(arena, json_get_text(json, "key")),
                               arena_text(arena, json_get_text(json, "key_id")),
                               arena_text(arena, json_get_text(json, "session_token")),
                               arena_text(arena, json_get_text(json, "account"))};
}

static bool is_subscription(const struct gateway_config *config)
{
    return text_equal(config->key_source, "CLAUDE_CODE_OAUTH_TOKEN");
}

/* NULL for a bearer token. A file does not say which kind it holds, but the key's shape does. */
static const char *key_header(const struct gateway_config *config, const char *key)
{
    switch (config->platform) {
    case PLATFORM_DIRECT:
        return is_subscription(config) || text_equal(config->key_source, "ANTHROPIC_AUTH_TOKEN")
                   ? NULL
                   : api_of(config->api)->key_header;
    case PLATFORM_VERTEX:
        return !config->project || text_equal(config->key_source, "GOOGLE_API_KEY") ||
                       text_starts(key, "AIza") || text_starts(key, "AQ.")
                   ? "x-goog-api-key"
                   : NULL;
    case PLATFORM_AZURE:
        return text_starts(key, "eyJ") ? NULL : "api-key";
    default:
        return NULL;
    }
}

/* A subscription's token needs this header. The client believes that it has a key, and omits it. */
static void add_oauth_beta(struct arena *arena, struct headers *headers)
{
    list_each (header, headers) {
        if (strcasecmp(header->name, "anthropic-beta") != 0)
            continue;
        if (!strstr(header->value, OAUTH_BETA))
            header->value = arena_printf(arena, "%s," OAUTH_BETA, header->value);
        return;
    }
    headers_add(arena, headers, "anthropic-beta", OAUTH_BETA);
}

/* Where a key serves several accounts, this header says which pays. Vertex has it in the path. */
static void add_account(struct arena *arena, const struct gateway_config *config,
                        const char *account, struct headers *headers)
{
    static const char *const names[] = {[API_ANTHROPIC] = "anthropic-workspace-id",
                                        [API_OPENAI] = "OpenAI-Project",
                                        [API_GEMINI] = "x-goog-user-project"};
    if (account && config->platform != PLATFORM_VERTEX)
        headers_add(arena, headers,
                    config->platform == PLATFORM_CHATGPT ? "ChatGPT-Account-ID"
                                                         : names[config->api],
                    account);
}

/*
 * Every header gets signed, and libcurl signs a repeated or an empty one otherwise than AWS does.
 */
static void sign(struct arena *arena, const struct gateway_config *config,
                 const struct credential *credential, struct upstream_options *request)
{
    struct headers kept = {0};
    list_each (header, &request->headers)
        if (header->value[0] && !headers_get(&kept, header->name) &&
            (strncasecmp(header->name, "x-amzn-bedrock-", strlen("x-amzn-bedrock-")) == 0 ||
             strcasecmp(header->name, "content-type") == 0))
            list_add(arena, &kept, *header);
    if (credential->session_token)
        headers_add(arena, &kept, "x-amz-security-token", credential->session_token);
    request->headers = kept;
    request->aws = (struct aws_signing){arena_printf(arena, "aws:amz:%s:bedrock", config->region),
                                        credential->key_id, credential->key};
}

const char *credential_add(struct arena *arena, const struct gateway_config *config,
                           struct upstream_options *request)
{
    const struct credential credential = current(arena, config);
    struct headers *headers = &request->headers;
    add_account(arena, config, config->project ?: credential.account, headers);
    if (!credential.key)
        return NULL;
    if (credential.key_id) {
        sign(arena, config, &credential, request);
        return credential.session_token;
    }

    const char *name = key_header(config, credential.key);
    if (name)
        headers_add(arena, headers, name, credential.key);
    else
        headers_add(arena, headers, "Authorization",
                    arena_printf(arena, "Bearer %s", credential.key));
    /* Azure's own clients send the one, and Anthropic's SDK for Azure the other. */
    if (name && config->platform == PLATFORM_AZURE && config->api == API_ANTHROPIC)
        headers_add(arena, headers, anthropic_api.key_header, credential.key);
    if (is_subscription(config))
        add_oauth_beta(arena, headers);
    return credential.key;
}
