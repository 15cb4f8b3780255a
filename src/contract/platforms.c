#include "contract/platforms.h"

#include "base/system.h"
#include "base/text.h"

#define AWS_FIPS "AWS_USE_FIPS_ENDPOINT"
#define AWS_DUAL_STACK "AWS_USE_DUALSTACK_ENDPOINT"
#define AWS_IGNORE_URLS "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"
#define OPENAI_VARIABLES WORDS("OPENAI_BASE_URL={gateway}/v1", "OPENAI_API_KEY={key}")

static const struct platform_defaults table[] = {
    {
        PLATFORM_DIRECT,
        API_ANTHROPIC,
        .url = "https://api.anthropic.com",
        .url_variable = "ANTHROPIC_BASE_URL",
        .key_variables = WORDS("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        .child_variables = WORDS("ANTHROPIC_BASE_URL={gateway}", "ANTHROPIC_API_KEY={key}"),
    },
    {
        PLATFORM_DIRECT,
        API_OPENAI,
        .url = "https://api.openai.com/v1",
        .url_variable = "OPENAI_BASE_URL",
        .key_variables = WORDS("OPENAI_API_KEY"),
        .child_variables = OPENAI_VARIABLES,
        .base_path = "/v1",
    },
    {
        PLATFORM_DIRECT,
        API_GEMINI,
        .url = "https://generativelanguage.googleapis.com",
        .url_variable = "GOOGLE_GEMINI_BASE_URL",
        .key_variables = WORDS("GEMINI_API_KEY"),
        .child_variables = WORDS("GOOGLE_GEMINI_BASE_URL={gateway}", "GEMINI_API_KEY={key}"),
    },
    {
        PLATFORM_BEDROCK,
        API_ANTHROPIC,
        .url_variable = "ANTHROPIC_BEDROCK_BASE_URL",
        .key_variables = WORDS("AWS_BEARER_TOKEN_BEDROCK", AWS_SECRET_VARIABLE),
        .region_variables = WORDS("AWS_REGION", "AWS_DEFAULT_REGION"),
        .child_variables = WORDS("ANTHROPIC_BEDROCK_BASE_URL={gateway}",
                                 "AWS_BEARER_TOKEN_BEDROCK={key}", "AWS_REGION={region}"),
    },
    {
        PLATFORM_VERTEX,
        API_ANTHROPIC,
        .url = "https://{vertex}.googleapis.com/v1",
        .url_variable = "ANTHROPIC_VERTEX_BASE_URL",
        .key_variables = WORDS(GOOGLE_TOKEN_VARIABLE),
        .region_variables = WORDS("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
        .project_variables = WORDS("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
        /* These clients have no variable for a key, so the stand-in goes in the URL. */
        .child_variables =
            WORDS("ANTHROPIC_VERTEX_BASE_URL={gateway}/{key}/v1", "CLOUD_ML_REGION={region}",
                  "ANTHROPIC_VERTEX_PROJECT_ID={project}"),
        .base_path = "/v1",
    },
    {
        PLATFORM_VERTEX,
        API_GEMINI,
        .url = "https://{vertex}.googleapis.com",
        .url_variable = "GOOGLE_VERTEX_BASE_URL",
        .key_variables = WORDS(GOOGLE_TOKEN_VARIABLE, "GOOGLE_API_KEY"),
        .region_variables = WORDS("GOOGLE_CLOUD_LOCATION"),
        .project_variables = WORDS("GOOGLE_CLOUD_PROJECT"),
        /* Told of a project, these clients would look for Google's credentials, not for a key. */
        .child_variables = WORDS("GOOGLE_VERTEX_BASE_URL={gateway}", "GOOGLE_API_KEY={key}",
                                 "GOOGLE_GENAI_USE_VERTEXAI=true"),
    },
    {
        PLATFORM_AZURE,
        API_OPENAI,
        .url_variable = "AZURE_OPENAI_ENDPOINT",
        .key_variables = WORDS("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
        /* With OPENAI_BASE_URL set, the SDK's Azure client refuses to be given an endpoint. */
        .child_variables = WORDS("AZURE_OPENAI_ENDPOINT={gateway}", "AZURE_OPENAI_API_KEY={key}",
                                 "OPENAI_API_KEY={key}"),
        .base_path = "/openai/v1",
    },
    {
        PLATFORM_AZURE,
        API_ANTHROPIC,
        .url_variable = "ANTHROPIC_FOUNDRY_BASE_URL",
        .key_variables = WORDS("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"),
        .child_variables = WORDS("ANTHROPIC_FOUNDRY_BASE_URL={gateway}/anthropic",
                                 "ANTHROPIC_FOUNDRY_API_KEY={key}"),
        .base_path = "/anthropic",
    },
    {
        PLATFORM_CHATGPT,
        API_OPENAI,
        .url = "https://chatgpt.com/backend-api/codex",
        .child_variables = OPENAI_VARIABLES,
        .base_path = "/v1",
    },
};

const struct platform_defaults *platform_defaults(enum platform platform, enum provider_api api)
{
    for (size_t i = 0; i < COUNT(table); i++)
        if (table[i].platform == platform && table[i].api == api)
            return &table[i];
    return NULL;
}

static bool aws_setting(const char *name)
{
    return strcasecmp(getenv(name) ?: "", "true") == 0;
}

static const char *bedrock_url(struct arena *arena, const char *region)
{
    /* The start of a region's name, its partition's domain, and the one that also has IPv6. */
    static const char *const partitions[][3] = {
        {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
        {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
        {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
        {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
        {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
        {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
        {"", "amazonaws.com", "api.aws"},
    };
    size_t row = 0;
    while (!text_starts(region, partitions[row][0]))
        row++;
    return arena_printf(arena, "https://bedrock-runtime%s.%s.%s",
                        aws_setting(AWS_FIPS) ? "-fips" : "", region,
                        partitions[row][aws_setting(AWS_DUAL_STACK) ? 2 : 1]);
}

const char *platform_url(struct arena *arena, const struct provider *provider)
{
    const char *url = platform_defaults(provider->platform, provider->api)->url;
    const char *region = provider->region;
    if (provider->platform == PLATFORM_BEDROCK)
        return bedrock_url(arena, region);
    if (provider->platform != PLATFORM_VERTEX)
        return url;
    const char *host = "aiplatform.{region}.rep";
    if (text_equal(region, "global"))
        host = "aiplatform";
    else if (strchr(region, '-'))
        host = "{region}-aiplatform";
    return text_replace(arena, text_replace(arena, url, "{vertex}", host), "{region}", region);
}

const char *platform_url_variable(const struct provider *provider)
{
    const char *name = first_set_variable(
        WORDS(platform_defaults(provider->platform, provider->api)->url_variable));
    /* AWS_ENDPOINT_URL often names a store for S3, so it is ignored, as by Anthropic's SDK. */
    if (!name && provider->platform == PLATFORM_BEDROCK && !aws_setting(AWS_IGNORE_URLS))
        return first_set_variable(WORDS("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"));
    return name;
}

const char *platform_bad_setting(enum platform platform)
{
    if (platform != PLATFORM_BEDROCK)
        return NULL;
    for (const char *const *name = WORDS(AWS_FIPS, AWS_DUAL_STACK, AWS_IGNORE_URLS); *name;
         name++) {
        const char *value = getenv(*name);
        if (value && *value && !aws_setting(*name) && strcasecmp(value, "false") != 0)
            return *name;
    }
    return NULL;
}
