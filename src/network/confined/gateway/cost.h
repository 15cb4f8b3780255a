/* What a call costs, in dollars, at a model's price. */
#pragma once

#include "base/tokens.h"
#include "contract/prices.h"

/* `written_for_1h` is that part of the cache writes. */
double price_cost(const struct price *price, const struct tokens *tokens, uint64_t written_for_1h);
/* The most that `prompt` tokens of any kind and `output` tokens can cost. */
double price_most(const struct price *price, uint64_t prompt, uint64_t output);
