#include "network/credential.h"

#include "base/file.h"
#include "base/text.h"
#include "contract/platforms.h"
#include "network/key.h"
#include "network/protocol.h"

static int add_bytes(cJSON *json, const char *part, const char *bytes, size_t size,
                     const char *source, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *key = key_from_bytes(&arena, bytes, size, source, error);
    if (key)
        json_add_text(json, part, key);
    return key ? 0 : -1;
}

/* An absent or empty value adds nothing. */
static int add_optional(cJSON *json, const char *part, const char *value, const char *source,
                        struct error *error)
{
    return value && *value ? add_bytes(json, part, value, strlen(value), source, error) : 0;
}

static int add_variable(cJSON *json, const char *part, const char *name, const char *advice,
                        struct error *error)
{
    const char *value = getenv(name);
    if (!value)
        return fail(error, REASON_CREDENTIAL_MISSING, "%s is not set; %s", name, advice);
    return add_bytes(json, part, value, strlen(value), name, error);
}

static int read_variables(const struct provider *provider, cJSON *json, struct error *error)
{
    static const char *const advice[] = {
        [PLATFORM_DIRECT] = "export the provider's key in it, or set provider.key_file; for a "
                            "local model, set provider.keyless",
        [PLATFORM_BEDROCK] = "export a Bedrock API key in it, or export AWS_ACCESS_KEY_ID and "
                             "AWS_SECRET_ACCESS_KEY, or set provider.key_file",
        [PLATFORM_VERTEX] = "export in it what `gcloud auth print-access-token` prints, or set "
                            "provider.key_file",
        [PLATFORM_AZURE] = "export the resource's key in it, or set provider.key_file",
        [PLATFORM_CHATGPT] = "export an access token in it, or leave provider.key_env out",
    };
    if (add_variable(json, "key", provider->key_env, advice[provider->platform], error) < 0)
        return -1;
    if (provider->platform != PLATFORM_BEDROCK ||
        !text_equal(provider->key_env, AWS_SECRET_VARIABLE))
        return 0;
    if (add_variable(json, "key_id", "AWS_ACCESS_KEY_ID",
                     "export the id that belongs to " AWS_SECRET_VARIABLE, error) < 0)
        return -1;
    return add_optional(json, "session_token", getenv("AWS_SESSION_TOKEN"), "AWS_SESSION_TOKEN",
                        error);
}

/* Reads the output of `aws configure export-credentials`, or of `aws sts`, which nests it. */
static int read_aws_file(const cJSON *file, const char *path, cJSON *json, struct error *error)
{
    static const char *const parts[][2] = {
        {"key", "SecretAccessKey"}, {"key_id", "AccessKeyId"}, {"session_token", "SessionToken"}};
    file = json_get(file, "Credentials") ?: file;
    for (size_t i = 0; i < COUNT(parts); i++)
        if (add_optional(json, parts[i][0], json_get_text(file, parts[i][1]), path, error) < 0)
            return -1;
    if (json_get(json, "key") && json_get(json, "key_id"))
        return 0;
    return fail(error, REASON_CREDENTIAL_MISSING,
                "%s is not JSON with AccessKeyId and SecretAccessKey; write to it what `aws "
                "configure export-credentials` prints",
                path);
}

/* Codex's auth.json. */
static int read_sign_in(const cJSON *file, const char *path, cJSON *json, struct error *error)
{
    const cJSON *tokens = json_get(file, "tokens");
    if (add_optional(json, "key", json_get_text(tokens, "access_token"), path, error) < 0)
        return -1;
    if (!json_get(json, "key"))
        return fail(error, REASON_CREDENTIAL_MISSING,
                    "%s holds no ChatGPT sign-in (tokens.access_token); run `codex login`", path);
    return add_optional(json, "account", json_get_text(tokens, "account_id"), path, error);
}

static int read_contents(const struct provider *provider, const struct buffer *contents,
                         cJSON *json, struct error *error)
{
    const char *path = provider->key_file;
    const char *text = buffer_text(contents);
    const char *start = text + utf8_mark_length(text, contents->size);
    if (provider->platform == PLATFORM_DIRECT || start[strspn(start, " \t\r\n")] != '{')
        return add_bytes(json, "key", text, contents->size, path, error);

    /* The parser's own message could quote the secret. */
    scoped(json) cJSON *file = json_parse(text, contents->size, JSON_STRICT, error);
    if (provider->platform == PLATFORM_BEDROCK)
        return read_aws_file(file, path, json, error);
    if (provider->platform == PLATFORM_CHATGPT)
        return read_sign_in(file, path, json, error);
    return fail(error, REASON_CREDENTIAL_MISSING,
                "%s holds JSON, such as a service account, and the gateway makes no tokens of "
                "that; write a key or an access token to it",
                path);
}

static int fail_reading(const struct provider *provider, struct error *error)
{
    if (errno == ENOENT && provider->platform == PLATFORM_CHATGPT)
        return fail(
            error, REASON_CREDENTIAL_MISSING,
            "there is no ChatGPT sign-in at %s; run `codex login`, or set provider.key_file",
            provider->key_file);
    return fail_errno(error, REASON_CREDENTIAL_MISSING, "cannot read provider.key_file %s",
                      provider->key_file);
}

int credential_read(const struct provider *provider, struct buffer *out, struct error *error)
{
    scoped(json) cJSON *json = cJSON_CreateObject();
    scoped(secret) struct buffer contents = {0};
    if (provider->key_file && file_read(provider->key_file, KEY_BYTES_MAX, &contents) < 0)
        return fail_reading(provider, error);
    if ((provider->key_file && read_contents(provider, &contents, json, error) < 0) ||
        (provider->key_env && read_variables(provider, json, error) < 0))
        return -1;
    if (provider->platform == PLATFORM_VERTEX && !provider->project &&
        text_starts(json_get_text(json, "key") ?: "", "ya29."))
        return fail(error, REASON_CREDENTIAL_MISSING,
                    "%s holds an access token, which needs a project and a region; give --project "
                    "and --region",
                    provider->key_file ?: provider->key_env);
    json_print(out, json, JSON_COMPACT);
    return 0;
}

int credential_reread(const struct provider *provider, struct buffer *out, struct error *error)
{
    /* Escaping at most doubles printable text. */
    _Static_assert(2 * KEY_BYTES_MAX + 256 < ORDER_BYTES_MAX, "a credential fits in an order");
    scoped(json) cJSON *json = cJSON_CreateObject();
    scoped(secret) struct buffer contents = {0};
    /* A secret store may rotate a key by moving a symlink. No run can have made this one. */
    scoped(memory) char *linked = provider->key_link ? realpath(provider->key_link, NULL) : NULL;
    if (file_read_regular(AT_FDCWD, linked ?: provider->key_file, KEY_BYTES_MAX, &contents) < 0)
        return fail_reading(provider, error);
    if (read_contents(provider, &contents, json, error) < 0)
        return -1;
    json_print(out, json, JSON_COMPACT);
    return 0;
}
