#include "network/confined/gateway/cost.h"

#include <sys/param.h>

#define MILLION 1e6

double price_cost(const struct price *price, const struct tokens *tokens, uint64_t written_for_1h)
{
    const bool is_long = price->long_above && tokens_prompt(tokens) > price->long_above;
    const struct rates *rates = is_long ? &price->long_prompt : &price->usual;
    const uint64_t for_1h = MIN(written_for_1h, tokens->cache_write);
    return ((double)tokens->input * rates->input + (double)tokens->cache_read * rates->cache_read +
            (double)(tokens->cache_write - for_1h) * rates->cache_write +
            (double)for_1h * rates->cache_write_1h + (double)tokens->output * rates->output) /
           MILLION;
}

static double most_at(const struct rates *rates, uint64_t prompt, uint64_t output)
{
    const double reading = MAX(rates->input, rates->cache_read);
    const double writing = MAX(rates->cache_write, rates->cache_write_1h);
    return ((double)prompt * MAX(reading, writing) + (double)output * rates->output) / MILLION;
}

double price_most(const struct price *price, uint64_t prompt, uint64_t output)
{
    const double usual = most_at(&price->usual, prompt, output);
    const double longer =
        prompt > price->long_above ? most_at(&price->long_prompt, prompt, output) : 0;
    return MAX(usual, longer);
}
