/* The service tiers that a request asks for or a reply names, and what they mean for the price. */
#pragma once

#include "base/json.h"
#include "network/confined/headers.h"

/* A call can have several of these at once, and a reply overrides only those that it names. */
enum tier_kind {
    TIER_SERVICE,  /* the API's own */
    TIER_SPEED,    /* Anthropic's fast mode */
    TIER_PLATFORM, /* Bedrock's or Vertex's */
    TIER_LATENCY,  /* Bedrock's */
    TIER_KINDS,
};

enum {
    TIER_NAME_SIZE = 32
};

struct tiers {
    char names[TIER_KINDS][TIER_NAME_SIZE]; /* empty where nothing was said */
};

/* What follows a model's name in the name of its price, such as "+fast". Usually empty. */
struct premium {
    char suffix[TIER_KINDS * TIER_NAME_SIZE + 1];
};

/* `value` may be NULL. */
void tiers_read(struct tiers *tiers, enum tier_kind kind, const cJSON *value);
void tiers_read_headers(struct tiers *tiers, const struct headers *headers);
struct premium tiers_premium(const struct tiers *asked, const struct tiers *served);
