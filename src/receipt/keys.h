/* The private key, which only the launcher loads. Its file is PKCS#8, as openssl writes it. */
#pragma once

#include "receipt/pem.h"

#include <stdbool.h>

struct signing_key {
    uint8_t secret[ED25519_KEY_SIZE];
    bool has_public;
    struct public_key public;
};

/* Deriving it is slow, so signing_key_prepare can do that once, while the launcher is idle. */
struct public_key signing_key_public(const struct signing_key *key);
void signing_key_prepare(struct signing_key *key);

/* Errors are launcher_error, and name the file. */
int signing_key_load(const char *path, struct signing_key *key, struct error *error);
/* Writes `path` and `path`.pub, and never replaces a key. */
int signing_key_create(const char *path, struct signing_key *key, struct error *error);
/* Makes the key and its folder at first use. Racing callers all end up with the same key. */
int signing_key_load_or_create(const char *path, struct signing_key *key, struct error *error);
/* Wipes the secret. */
void signing_key_release(struct signing_key *key);
