#include "contract/prices.h"

#include "base/text.h"
#include "contract/tables.h"

#define RATE_MAX 1e6
#define MILLION 1e6
#define BILLION 1e9

/* An exact name wins over another spelling. `table` ends with an empty row, or is NULL. */
static const struct price *find_in(const struct price *table, const char *name, const char *premium)
{
    if (!table || !name)
        return NULL;
    for (const struct price *row = table; row->model; row++)
        if (text_starts(row->model, name) && text_equal(row->model + strlen(name), premium))
            return row;
    const struct plain_model plain = model_plain(name);
    for (const struct price *row = table; row->model; row++) {
        if (!text_equal(strchrnul(row->model, '+'), premium))
            continue;
        struct plain_model listed = model_plain(row->model);
        *strchrnul(listed.text, '+') = '\0';
        if (plain_model_serves(&listed, &plain))
            return row;
    }
    return NULL;
}

static const struct price *find_call(const struct price *table, const struct model_aliases *aliases,
                                     const char *asked, const char *claimed, const char *premium)
{
    const struct price *price = find_in(table, claimed, premium);
    if (!price)
        price = find_in(table, asked, premium);
    list_each (alias, aliases)
        if (!price && text_equal(alias->model, asked))
            price = find_in(table, alias->name, premium);
    return price;
}

const struct price *price_find(const struct pricing *pricing, const char *asked,
                               const char *claimed, const char *premium)
{
    const struct model_aliases *aliases = &pricing->aliases;
    const struct price *given = find_call(pricing->given.items, aliases, asked, claimed, premium);
    if (given || !pricing->uses_list)
        return given;
    return find_call(list_prices, aliases, asked, claimed, premium);
}

double dollars_rounded(double dollars)
{
    return dollars < MILLION ? (double)(uint64_t)(dollars * BILLION + 0.5) / BILLION : dollars;
}

static bool rates_equal(const struct rates *left, const struct rates *right)
{
    return left->input == right->input && left->cache_read == right->cache_read &&
           left->cache_write == right->cache_write &&
           left->cache_write_1h == right->cache_write_1h && left->output == right->output;
}

bool price_equal(const struct price *left, const struct price *right)
{
    return text_equal(left->model, right->model) && rates_equal(&left->usual, &right->usual) &&
           left->long_above == right->long_above &&
           rates_equal(&left->long_prompt, &right->long_prompt);
}

int read_rate(struct reader *reader, const cJSON *value, void *out)
{
    if (!cJSON_IsNumber(value))
        return reader_wrong_type(reader, value, "a number of dollars a million tokens");
    if (value->valuedouble < 0 || value->valuedouble > RATE_MAX)
        return reader_fail(reader, NULL, "must be from 0 to %.0f dollars a million tokens",
                           RATE_MAX);
    *(double *)out = value->valuedouble;
    return 0;
}

/* clang-format off */
#define RATE(start, name, needed)                                                                  \
    {#name, read_rate, (start) + offsetof(struct rates, name), BY_OWN_CHECK, .required = (needed)}
#define RATE_FIELDS(start)                                                                         \
    RATE(start, input, true), RATE(start, cache_read, false), RATE(start, cache_write, false),     \
    RATE(start, cache_write_1h, false), RATE(start, output, true)
/* clang-format on */

static const struct field long_prompt_fields[] = {
    RATE_FIELDS(offsetof(struct price, long_prompt)),
    {"above", read_count, AT(price, long_above), BY_OWN_CHECK, .required = true},
    {0},
};

static const struct field price_fields[] = {
    RATE_FIELDS(offsetof(struct price, usual)),
    {"long_prompt", read_object, .fields = long_prompt_fields,
     .about = "For a call whose prompt has more tokens than `above`."},
    {0},
};

static void complete_rates(const cJSON *json, struct rates *rates)
{
    if (!json_get(json, "cache_read"))
        rates->cache_read = rates->input;
    if (!json_get(json, "cache_write"))
        rates->cache_write = rates->input;
    if (!json_get(json, "cache_write_1h"))
        rates->cache_write_1h = rates->cache_write;
}

static int read_price(struct reader *reader, const cJSON *value, void *out)
{
    struct price price = {.model = arena_text(reader->arena, value->string)};
    if (!*price.model)
        return reader_fail(reader, NULL, "a price needs the name of its model");
    if (read_object(reader, value, &price) < 0)
        return -1;
    if (json_get(value, "long_prompt") && !price.long_above)
        return reader_fail(reader, "long_prompt", "its \"above\" must be at least 1 token");
    complete_rates(value, &price.usual);
    complete_rates(json_get(value, "long_prompt"), &price.long_prompt);
    list_add(reader->arena, (struct prices *)out, price);
    return 0;
}

const struct collection price_map = {
    "prices", "an object such as {\"MODEL\": {\"input\": 3, \"output\": 15}}",
    .item = {.read = read_price, .fields = price_fields}};

int write_price(const struct flag_use *use)
{
    char *rates = arena_text(use->arena, use->value);
    const char *model = strsep(&rates, "=");
    cJSON *prices = flag_map_without(use, model);
    cJSON *price = json_add_object(prices, model);
    bool valid = cJSON_IsObject(prices);
    for (const char *const *key = WORDS("input", "output", "cache_read", "cache_write");
         *key && rates && valid; key++) {
        double rate;
        valid = number_parse(strsep(&rates, ","), &rate);
        json_add(price, *key, cJSON_CreateNumber(rate));
    }
    if (valid && !rates && json_get(price, "output"))
        return 0;
    return flag_fail(use,
                     "--price takes MODEL=INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars a "
                     "million tokens, not \"%.100s\"",
                     use->value);
}

static cJSON *add_rates(cJSON *parent, const char *key, const struct rates *rates)
{
    cJSON *json = json_add_object(parent, key);
    json_add(json, "input", cJSON_CreateNumber(rates->input));
    json_add(json, "cache_read", cJSON_CreateNumber(rates->cache_read));
    json_add(json, "cache_write", cJSON_CreateNumber(rates->cache_write));
    json_add(json, "cache_write_1h", cJSON_CreateNumber(rates->cache_write_1h));
    json_add(json, "output", cJSON_CreateNumber(rates->output));
    return json;
}

cJSON *prices_to_json(const struct prices *prices)
{
    cJSON *json = cJSON_CreateObject();
    list_each (price, prices) {
        cJSON *entry = add_rates(json, price->model, &price->usual);
        if (price->long_above)
            json_add_count(add_rates(entry, "long_prompt", &price->long_prompt), "above",
                           price->long_above);
    }
    return json;
}
