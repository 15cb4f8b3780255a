/* Ed25519 keys to and from the text of a PEM file (RFC 8410). */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <nettle/eddsa.h>

struct public_key {
    uint8_t bytes[ED25519_KEY_SIZE];
};

struct public_keys LIST(struct public_key);

#define ONE_KEY(key) (&(struct public_keys){(struct public_key[]){key}, 1, 1})

enum key_half {
    KEY_PRIVATE,
    KEY_PUBLIC,
};

/* Takes the first block of that half, whatever surrounds it. An error says what the text is. */
int pem_read(const char *text, enum key_half half, uint8_t key[ED25519_KEY_SIZE],
             struct error *error);
/*
 * The same from a file, which an error names. errno is then ENOENT only if there is no such file.
 */
int pem_load(const char *path, enum key_half half, uint8_t key[ED25519_KEY_SIZE],
             struct error *error);
int public_key_load(const char *path, struct public_key *key, struct error *error);
/* Appends every public key in the file. A damaged one is an error. */
int public_keys_load(struct arena *arena, const char *path, struct public_keys *keys,
                     struct error *error);
void pem_write(struct buffer *out, enum key_half half, const uint8_t key[ED25519_KEY_SIZE]);
