/* What a ceiling checks by the rows of a contract's fields, with no code for each field. */
#pragma once

#include "contract/tables.h"

/* Fails unless each row, at any depth, says how it is bounded. No ceiling holds otherwise. */
int bounds_check_stated(const struct field *table, struct error *error);

/*
 * `given` and `most` are two structs that `table` describes, and `name` is the contract's key for
 * them. It is exceeds_ceiling if an IF_CEILING_SETS or IF_CEILING_LISTS member goes beyond `most`.
 */
int bounds_check(const char *name, const struct field *table, const void *given, const void *most,
                 struct error *error);
