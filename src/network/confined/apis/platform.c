#include "network/confined/apis/platform.h"

#include "base/text.h"

#include <ctype.h>

/* A platform's path and the API's own for the same call. A list of them ends with an empty one. */
struct spelling {
    const char *pattern;
    const char *in_api;
};

bool path_fits(struct arena *arena, const char *pattern, const char *bytes, const char *path,
               const char **name)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return text_equal(pattern, path);
    const size_t before = (size_t)(star - pattern);
    if (strncmp(pattern, path, before) != 0 || !isalnum((unsigned char)path[before]))
        return false;
    const size_t length = strspn(path + before, bytes);
    if (!text_equal(path + before + length, star + 1) || strstr(path, ".."))
        return false;
    *name = arena_bytes(arena, path + before, length);
    return true;
}

static struct located_path find_spelling(struct arena *arena, const struct spelling *spellings,
                                         const char *bytes, const char *path)
{
    struct located_path located = {.onward = path};
    for (; spellings->pattern && !located.in_api; spellings++)
        if (path_fits(arena, spellings->pattern, bytes, path, &located.model))
            located.in_api = spellings->in_api;
    return located;
}

/* What follows these whole segments, or the path itself if it does not start with them. */
static const char *skip(const char *path, const char *segments)
{
    const size_t length = strlen(segments);
    return text_starts(path, segments) && path[length] == '/' ? path + length : path;
}

/* The same for `segments` and any one more. */
static const char *skip_named(const char *path, const char *segments)
{
    const char *rest = skip(path, segments);
    return rest == path ? path : strchrnul(rest + 1, '/');
}

/* A model may be an ARN, with its colons and slashes escaped. */
static struct located_path locate_on_bedrock(struct arena *arena, const char *path)
{
    static const struct spelling spellings[] = {
        {"/model/*/invoke", "/v1/messages"},
        {"/model/*/invoke-with-response-stream", "/v1/messages"},
        {"/model/*/count-tokens", "/v1/messages/count_tokens"},
        {0},
    };
    static const char *const escapes[][2] = {
        {"%3A", ":"}, {"%3a", ":"}, {"%2F", "/"}, {"%2f", "/"}};
    struct located_path located = find_spelling(arena, spellings, PLAIN_BYTES ":%", path);
    for (size_t i = 0; located.model && i < COUNT(escapes); i++)
        located.model = text_replace(arena, located.model, escapes[i][0], escapes[i][1]);
    if (located.model && strchr(located.model, '%'))
        located.in_api = NULL;
    return located;
}

static struct located_path locate_on_vertex(struct arena *arena,
                                            const struct gateway_config *config, const char *path)
{
    static const struct spelling anthropic[] = {
        {"/publishers/anthropic/models/count-tokens:rawPredict", "/v1/messages/count_tokens"},
        {"/publishers/anthropic/models/*:rawPredict", "/v1/messages"},
        {"/publishers/anthropic/models/*:streamRawPredict", "/v1/messages"},
        {0},
    };
    static const struct spelling google[] = {
        {"/publishers/google/models/*:generateContent", "/v1/models/m:generateContent"},
        {"/publishers/google/models/*:streamGenerateContent", "/v1/models/m:streamGenerateContent"},
        {"/publishers/google/models/*:countTokens", "/v1/models/m:countTokens"},
        {0},
    };
    const char *version = text_starts(path, "/v1beta1/") ? "/v1beta1" : "/v1";
    const char *rest = skip_named(skip_named(skip(path, version), "/projects"), "/locations");
    rest = text_replace(arena, rest, "%40", "@");
    struct located_path located = find_spelling(
        arena, config->api == API_ANTHROPIC ? anthropic : google, PLAIN_BYTES "@", rest);
    /* In express mode the key stands for the project. */
    const char *place = config->project ? arena_printf(arena, "/projects/%s/locations/%s",
                                                       config->project, config->region)
                                        : "";
    located.onward = arena_printf(arena, "%s%s%s", version, place, rest);
    return located;
}

static struct located_path locate_on_azure(struct arena *arena, const struct gateway_config *config,
                                           const char *path)
{
    static const struct spelling by_deployment[] = {
        {"/openai/deployments/*/chat/completions", "/v1/chat/completions"},
        {0},
    };
    const char *rest = skip(path, config->api == API_OPENAI ? "/openai" : "/anthropic");
    struct located_path located = find_spelling(arena, by_deployment, PLAIN_BYTES, path);
    if (!located.in_api && rest != path)
        located.in_api = arena_printf(arena, "/v1%s", skip(rest, "/v1"));
    return located;
}

struct located_path platform_locate(struct arena *arena, const struct gateway_config *config,
                                    const char *path)
{
    switch (config->platform) {
    case PLATFORM_BEDROCK:
        return locate_on_bedrock(arena, path);
    case PLATFORM_VERTEX:
        return locate_on_vertex(arena, config, path);
    case PLATFORM_AZURE:
        return locate_on_azure(arena, config, path);
    default:
        if (config->api == API_OPENAI && !text_starts(path, "/v1/"))
            path = arena_printf(arena, "/v1%s", path);
        return (struct located_path){.in_api = path, .onward = path};
    }
}

static bool drop_ending(char *text, const char *ending)
{
    const size_t length = strlen(text);
    if (length < strlen(ending) || !text_equal(text + length - strlen(ending), ending))
        return false;
    text[length - strlen(ending)] = '\0';
    return true;
}

const char *api_url(struct arena *arena, const struct gateway_config *config, const char *path)
{
    char *base = arena_text(arena, config->url);
    char *base_path = strchrnul(strstr(base, "://") + strlen("://"), '/');
    while (drop_ending(base_path, "/"))
        continue;
    if (config->platform == PLATFORM_AZURE) {
        /* The portal shows a resource's address both with and without these. */
        drop_ending(base_path, "/v1");
        drop_ending(base_path, config->api == API_OPENAI ? "/openai" : "/anthropic");
        return arena_printf(arena, "%s%s", base, path);
    }

    /* These clients' base URLs hold the API's version. Other clients' do not, but people add it. */
    const bool usually_versioned =
        config->api == API_OPENAI ||
        (config->platform == PLATFORM_VERTEX && config->api == API_ANTHROPIC);
    const char *last = strrchr(base_path, '/');
    const bool has_version =
        last && config->platform != PLATFORM_BEDROCK &&
        (usually_versioned || text_among(last, WORDS("/v1", "/v1beta", "/v1beta1")));
    const char *unversioned = strchr(path + 1, '/');
    return arena_printf(arena, "%s%s", base, has_version && unversioned ? unversioned : path);
}
