#include "contract/provider.h"

#include "base/text.h"
#include "contract/tables.h"

#include <regex.h>

const char *const api_names[] = {"", "anthropic", "openai", "gemini", NULL};
const char *const platform_names[] = {"direct", "bedrock", "vertex", "azure", "chatgpt", NULL};

/* The messages do not quote the URL, because a mistaken one may hold a password. */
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

static bool matches(const char *text, const char *pattern)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const bool found = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

/* A region goes into a host's name and a URL's path, so it must have a plain form. */
const char *provider_region_fault(enum platform platform, const char *region)
{
    if (platform == PLATFORM_BEDROCK)
        return matches(region, "^[a-z]{2,4}(-[a-z]+){1,3}-[0-9]{1,2}$")
                   ? NULL
                   : "is not a region of AWS; write it like us-east-1";
    if (platform == PLATFORM_VERTEX)
        return matches(region, "^(global|us|eu|[a-z]+-[a-z]+[0-9]{1,2})$")
                   ? NULL
                   : "is not a region of Google Cloud; write it like us-east5, or global";
    return "has no use here; only the bedrock and vertex platforms take a region";
}

const char *provider_project_fault(enum platform platform, const char *project)
{
    if (platform == PLATFORM_BEDROCK || platform == PLATFORM_AZURE)
        return "has no use here; on bedrock and azure the credential decides who pays";
    return matches(project, "^[A-Za-z0-9][A-Za-z0-9_.:-]*$")
               ? NULL
               : "is not a project's id, which has only letters, digits and _.:-";
}

struct pricing provider_pricing(const struct provider *provider)
{
    return (struct pricing){provider->prices, provider->aliases,
                            provider->platform != PLATFORM_CHATGPT};
}

static int read_model_alias(struct reader *reader, const cJSON *value, void *out)
{
    struct model_alias alias = {arena_text(reader->arena, value->string), NULL};
    if (!*alias.name)
        return reader_fail(reader, NULL, "an alias needs the name that replies give");
    if (read_word(reader, value, &alias.model) < 0)
        return -1;
    list_add(reader->arena, (struct model_aliases *)out, alias);
    return 0;
}

const struct collection alias_map = {"aliases", "an object such as {\"NAME_IN_REPLY\": \"MODEL\"}",
                                     .item.read = read_model_alias};

static int write_alias(const struct flag_use *use)
{
    char *model = arena_text(use->arena, use->value);
    const char *name = strsep(&model, "=");
    cJSON *aliases = flag_map_without(use, name);
    if (!model || !cJSON_IsObject(aliases))
        return flag_fail(use, "--model-alias takes NAME_IN_REPLY=MODEL, not \"%.100s\"",
                         use->value);
    json_add_text(aliases, name, model);
    return 0;
}

cJSON *model_aliases_to_json(const struct model_aliases *aliases)
{
    cJSON *json = cJSON_CreateObject();
    list_each (alias, aliases)
        json_add_text(json, alias->name, alias->model);
    return json;
}

static int check_place(const struct reader *reader, const struct provider *provider)
{
    const char *fault;
    if (provider->region && (fault = provider_region_fault(provider->platform, provider->region)))
        return reader_fail(reader, "region", "\"%.100s\" %s", provider->region, fault);
    if (provider->project &&
        (fault = provider_project_fault(provider->platform, provider->project)))
        return reader_fail(reader, "project", "\"%.100s\" %s", provider->project, fault);
    return 0;
}

int read_url(struct reader *reader, const cJSON *value, void *out)
{
    if (read_word(reader, value, out) < 0)
        return -1;
    const char *fault = provider_url_fault(value->valuestring);
    if (fault)
        return reader_fail(reader, NULL, "%s", fault);
    return 0;
}

static int read_api(struct reader *reader, const cJSON *value, void *out)
{
    struct provider *provider = out;
    provider->chat = text_equal(cJSON_GetStringValue(value), API_OPENAI_CHAT_NAME);
    provider->api = API_OPENAI;
    if (provider->chat)
        return 0;
    return read_choice(reader, value, &provider->api);
}

#define PROVIDER(member) AT(provider, member)

const struct field provider_fields[] = {
    {"api", read_api, .bound = BY_OWN_CHECK, .choices = api_names,
     FLAG("api", "API", "anthropic, openai, openai-chat or gemini",
          .choices = WORDS("anthropic", "openai", "openai-chat", "gemini"))},
    {"platform", read_choice, PROVIDER(platform), BY_OWN_CHECK, .choices = platform_names,
     FLAG("platform", "NAME", "direct, bedrock, vertex, azure or chatgpt")},
    {"region", read_word, PROVIDER(region), BY_OWN_CHECK, .about = "For bedrock and vertex.",
     FLAG("region", "REGION", "the region of bedrock or vertex")},
    {"project", read_word, PROVIDER(project), BY_OWN_CHECK,
     .about = "The project, workspace or account that pays.",
     FLAG("project", "ID", "the project or account that pays")},
    {"url", read_url, PROVIDER(url), BY_OWN_CHECK,
     FLAG("provider-url", "URL", "the base URL of the provider")},
    {"key_env", read_variable_name, PROVIDER(key_env), BY_OWN_CHECK,
     .about = "The caller's variable that holds the key."},
    {"key_file", read_path, PROVIDER(key_file), BY_OWN_CHECK, .about = "A file that holds the key.",
     FLAG("provider-key-file", "FILE", "a file that holds the key; read for each call")},
    {"keyless", read_flag, PROVIDER(keyless), BY_OWN_CHECK,
     .about = "Send no key, as for a local model.",
     FLAG("keyless", NULL, "send no key, as for a local model")},
    {"models", read_words, PROVIDER(models), BY_OWN_CHECK,
     .about = "The only models that the gateway forwards."},
    {"aliases", read_map, PROVIDER(aliases), BY_OWN_CHECK, .items = &alias_map,
     .about = "For each name in a reply, the model that it stands for.",
     FLAG("model-alias", "NAME=MODEL", "a reply that names NAME is from MODEL", write_alias)},
    {"prices", read_map, PROVIDER(prices), .items = &price_map,
     .about = "By model. They come before the shipped list prices.",
     FLAG("price", "MODEL=IN,OUT", "dollars a million tokens of input and output", write_price)},
    {"client_tools", read_words, PROVIDER(client_tools), IF_CEILING_LISTS,
     .about = "More types of tool that the client runs.",
     FLAG("client-tool", "TYPE", "one more type of tool that the client runs")},
    {"server_tools", read_flag, PROVIDER(server_tools), IF_CEILING_SETS,
     .about = "Allow tools that run at the provider.",
     FLAG("server-tools", NULL, "allow tools that run there, such as web search")},
    {"allow_incomplete_usage", read_flag, PROVIDER(allow_incomplete_usage), IF_CEILING_SETS,
     .about = "Accept a run in which a reply was cut short.",
     FLAG("allow-incomplete-usage", NULL, "accept replies that could not be counted")},
    {0},
};

int read_provider(struct reader *reader, const cJSON *value, void *out)
{
    struct provider *provider = arena_new(reader->arena, struct provider);
    if (read_object(reader, value, provider) < 0 || check_place(reader, provider) < 0)
        return -1;
    if (provider->keyless && (provider->key_env || provider->key_file))
        return reader_fail(reader, "keyless", "a key is named too; keep one of the two");
    if (provider->key_env && provider->key_file)
        return reader_fail(reader, NULL, "has both key_env and key_file; keep one");
    if (json_get(value, "models") && !provider->models.count)
        return reader_fail(reader, "models",
                           "is empty; name a model, or leave it out to allow any");
    *(const struct provider **)out = provider;
    return 0;
}
