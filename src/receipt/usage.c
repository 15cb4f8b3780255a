#include "receipt/usage.h"
#include "contract/prices.h"

static cJSON *make_total(const void *tokens)
{
    return cJSON_CreateNumber((double)tokens_total(tokens));
}

static const struct member tokens_members[] = {
    {"input_tokens", VALUE(tokens, input)},
    {"cache_read_tokens", VALUE(tokens, cache_read)},
    {"cache_write_tokens", VALUE(tokens, cache_write)},
    {"output_tokens", VALUE(tokens, output)},
    {"total_tokens", MADE(MEMBER_COUNT, make_total)},
    {0},
};

static const struct member model_members[] = {
    {"", OBJECT(model_usage, tokens, tokens_members)},
    {"requests", VALUE(model_usage, replies)},
    {"cost_usd", VALUE(model_usage, cost_usd), IF_SET(model_usage, priced)},
    {0},
};

static cJSON *make_by_model(const void *value)
{
    const struct observed_usage *record = value;
    cJSON *json = cJSON_CreateObject();
    list_each (usage, &record->by_model)
        json_add(json, usage->model, members_to_json(model_members, usage));
    return json;
}

static cJSON *make_prices_date(const void *unused)
{
    (void)unused;
    return cJSON_CreateString(list_prices_date);
}

static const struct member observed_members[] = {
    {"", OBJECT(observed_usage, tokens, tokens_members)},
    {"requests", VALUE(observed_usage, requests)},
    {"models", VALUE(observed_usage, models)},
    {"complete", VALUE(observed_usage, complete)},
    {"cost_usd", VALUE(observed_usage, cost_usd), IF_SET(observed_usage, priced), .is = RECENT},
    {"list_prices_date", MADE(MEMBER_TEXT, make_prices_date), .is = RECENT},
    {"upper_bound", VALUE(observed_usage, upper_bound), IF_SET(observed_usage, bounded),
     .is = RECENT},
    {"by_model", MADE(MEMBER_MAP, make_by_model), .members = model_members,
     IF_SET(observed_usage, has_by_model), .is = RECENT},
    {0},
};

const struct member usage_members[] = {
    {"observed", OBJECT_POINTER(usage_record, observed, observed_members)},
    {"reported", OBJECT_POINTER(usage_record, reported, tokens_members)},
    {0},
};

const char *dollars_text(struct arena *arena, double dollars)
{
    const int decimals = dollars <= 0 || dollars >= 0.1 ? 2 : dollars >= 0.0001 ? 4 : 6;
    return arena_printf(arena, "$%.*f", decimals, dollars);
}
