/* The real credential, and how each platform wants to be shown it. Any thread may call these. */
#pragma once

#include "network/confined/upstream.h"

/* For ORDER_KEY. With no text, the credential stays as it was. */
void credential_replace(const char *text, size_t size);
/*
 * Adds it to a request, after asking the supervisor where it may have changed. Returns the secret
 * that is thus sent, which a reply could quote, or NULL.
 */
const char *credential_add(struct arena *arena, const struct gateway_config *config,
                           struct upstream_options *request);
/* For when the provider has refused it. True if another try may find a new one. */
bool credential_note_refusal(const struct gateway_config *config);
