/* Checks a contract against its lane, and picks the API and the key that the two agree on. */
#pragma once

#include "agent/lane.h"

/* Refuses, as invalid_contract, what the contract asks and the lane cannot enforce. */
int lane_check(const struct lane *lane, const struct contract *contract, struct error *error);
/* The one of the lane's `apis` that the contract means. NULL if there is none. */
const char *lane_api(const struct lane *lane, const struct contract *contract);
enum provider_api lane_api_family(const char *api);
/* The caller's variable that holds the key, or NULL if the API's usual variable does. */
const char *lane_key_variable(const struct lane *lane);
