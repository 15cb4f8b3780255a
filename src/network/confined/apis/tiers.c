#include "network/confined/apis/tiers.h"

#include "base/text.h"

#include <stdio.h>

#define STANDARD "standard"
#define UNKNOWN "unknown"

/* These cost no more than the list price: they are cheaper, or use capacity that is paid for. */
static const char *const at_list_price[] = {STANDARD,
                                            "standard_only",
                                            "default",
                                            "on_demand",
                                            "flex",
                                            "batch",
                                            "offpeak",
                                            "deferred",
                                            "scale",
                                            "reserved",
                                            "provisioned_throughput",
                                            NULL};

/* Any tier that is not known to be at the list price needs a price of its own. */
static void set_tier(char name[TIER_NAME_SIZE], const char *given)
{
    char lower[TIER_NAME_SIZE];
    const bool fits = (size_t)snprintf(lower, sizeof lower, "%s", given) < sizeof lower;
    const char *word = text_lower(lower);
    if (text_starts(word, "on_demand_"))
        word += strlen("on_demand_");
    if (text_among(word, WORDS("", "auto", "unspecified", "traffic_type_unspecified")))
        return;
    if (!fits || word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        word = UNKNOWN;
    else if (text_among(word, at_list_price))
        word = STANDARD;
    else if (text_equal(word, "priority"))
        word = "fast"; /* OpenAI answers a request for one with the other */
    snprintf(name, TIER_NAME_SIZE, "%s", word);
}

static bool is_premium(const char *name)
{
    return *name && !text_equal(name, STANDARD);
}

void tiers_read(struct tiers *tiers, enum tier_kind kind, const cJSON *value)
{
    if (value && !cJSON_IsNull(value))
        set_tier(tiers->names[kind], cJSON_GetStringValue(value) ?: UNKNOWN);
}

void tiers_read_headers(struct tiers *tiers, const struct headers *headers)
{
    static const struct {
        const char *name;
        enum tier_kind kind;
    } table[] = {
        {"x-gemini-service-tier", TIER_SERVICE},
        {"x-amzn-bedrock-service-tier", TIER_PLATFORM},
        {"x-vertex-ai-llm-shared-request-type", TIER_PLATFORM},
        {"x-amzn-bedrock-performanceconfig-latency", TIER_LATENCY},
    };
    list_each (header, headers) {
        for (size_t i = 0; i < COUNT(table); i++) {
            char *name = tiers->names[table[i].kind];
            /* The provider may read either copy of a repeated header. */
            if (strcasecmp(header->name, table[i].name) == 0 && !is_premium(name))
                set_tier(name, header->value);
        }
    }
}

struct premium tiers_premium(const struct tiers *asked, const struct tiers *served)
{
    struct premium premium = {0};
    const char *added[TIER_KINDS + 1] = {0};
    size_t count = 0;
    for (size_t kind = 0; kind < TIER_KINDS; kind++) {
        const char *name = *served->names[kind] ? served->names[kind] : asked->names[kind];
        if (!is_premium(name) || text_among(name, added))
            continue;
        added[count++] = name;
        const size_t length = strlen(premium.suffix);
        snprintf(premium.suffix + length, sizeof premium.suffix - length, "+%s", name);
    }
    return premium;
}
