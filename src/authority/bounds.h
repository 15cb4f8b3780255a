/* What a ceiling checks by the rows of a contract's fields, with no code for each field. */
#pragma once

#include "contract/contract.h"

/* Fails unless each row says how it is bounded. No ceiling may be trusted otherwise. */
int bounds_check_stated(struct error *error);

/* exceeds_ceiling if a member that is IF_CEILING_SETS or IF_CEILING_LISTS goes beyond `most`. */
int bounds_check_boundary(const struct boundary *given, const struct boundary *most,
                          struct error *error);
int bounds_check_provider(const struct provider *given, const struct provider *most,
                          struct error *error);
