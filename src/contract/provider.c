#include "contract/provider.h"

#include "base/text.h"
#include "contract/reader.h"

const char *const api_names[] = {"", "anthropic", "openai", "gemini", NULL};

const struct api_defaults *api_defaults(enum provider_api api)
{
    static const struct api_defaults table[] = {
        [API_ANTHROPIC] = {"https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"},
        [API_OPENAI] = {"https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
        [API_GEMINI] = {"https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL",
                        "GEMINI_API_KEY"},
    };
    return &table[api];
}

/* The causes do not quote it, because a mistaken one may hold a password. */
const char *provider_url_fault(const char *url)
{
    if (!text_starts(url, "https://") && !text_starts(url, "http://"))
        return "must start with https:// or http://";
    for (const char *at = url; *at; at++)
        if (*at <= ' ' || *at > '~' || strchr("?#\\", *at))
            return "must be plain ASCII, with no space, query or fragment";
    const char *host = strstr(url, "//") + 2;
    const size_t length = strcspn(host, "/");
    if (!length || memchr(host, '@', length))
        return "needs a host and no password; the key goes in key_env";
    return NULL;
}

static int read_url(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
    if (read_word(reader, value, field, out) < 0)
        return -1;
    const char *fault = provider_url_fault(value->valuestring);
    return fault ? reader_fail(reader, NULL, "%s", fault) : 0;
}

int read_provider(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
#define PROVIDER(member) offsetof(struct provider, member)
    static const struct field fields[] = {
        {"api", read_choice, PROVIDER(api), api_names, false},
        {"url", read_url, PROVIDER(url), NULL, false},
        {"key_env", read_variable_name, PROVIDER(key_env), NULL, false},
        {"key_file", read_path, PROVIDER(key_file), NULL, false},
        {"models", read_words, PROVIDER(models), NULL, false},
        {"server_tools", read_flag, PROVIDER(server_tools), NULL, false},
        {"allow_incomplete_usage", read_flag, PROVIDER(allow_incomplete_usage), NULL, false},
        {0},
    };
    (void)field;
    struct provider *provider = arena_new(reader->arena, struct provider);
    if (read_fields(reader, value, fields, provider) < 0)
        return -1;
    if (provider->key_env && provider->key_file)
        return reader_fail(reader, NULL, "has both key_env and key_file; keep one");
    if (json_get(value, "models") && !provider->models.count)
        return reader_fail(reader, "models",
                           "is empty; name a model, or leave it out to allow any");
    *(const struct provider **)out = provider;
    return 0;
}
