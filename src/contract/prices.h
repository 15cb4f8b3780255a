/* What tokens cost: by a contract's own prices, and else by the shipped table. */
#pragma once

#include "base/json.h"
#include "contract/model_names.h"

/* In dollars a million tokens. */
struct rates {
    double input;
    double cache_read;
    double cache_write;
    double cache_write_1h;
    double output;
};

struct price {
    const char *model;
    struct rates usual;
    uint64_t long_above; /* a call with more tokens of prompt has the rates below; 0 for never */
    struct rates long_prompt;
};

struct prices LIST(struct price);

/* The makers' list prices on that day. The table ends with an empty row. */
extern const char list_prices_date[];
extern const struct price list_prices[];

#define PRICE_UNKNOWN_FORMAT                                                                       \
    "the model %.200s has no price, so limits.cost_usd cannot be kept; add it to "                 \
    "provider.prices, or give --price"

struct pricing {
    struct prices given;
    struct model_aliases aliases;
    bool uses_list; /* not where a subscription pays */
};

/*
 * For a call that asked for one model and was answered by another. Each name may be NULL.
 * `premium` is empty, or the ending of the price's name for a dearer tier, such as "+fast".
 */
const struct price *price_find(const struct pricing *pricing, const char *asked,
                               const char *claimed, const char *premium);
/* To a billionth, so that a sum is what a person would get. */
double dollars_rounded(double dollars);

bool price_equal(const struct price *left, const struct price *right);
/* As a contract has them. */
cJSON *prices_to_json(const struct prices *prices);
