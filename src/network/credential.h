/* The provider's credential, which only the launcher and the gateway ever hold. */
#pragma once

#include "contract/provider.h"

/*
 * Appends it as JSON: `key`, and where they apply `key_id`, `session_token` and `account`. A
 * missing or malformed one is credential_missing, with a message that does not quote it.
 */
int credential_read(const struct provider *provider, struct buffer *out, struct error *error);
/* The same for a key file while the run lasts. It never waits, so a pipe is an error. */
int credential_reread(const struct provider *provider, struct buffer *out, struct error *error);
