#include "receipt/pem.h"

#include "base/file.h"
#include "receipt/base64.h"

#include <ctype.h>
#include <string.h>

#define MAKE_ONE "make an Ed25519 key with tallybox keygen PATH"

enum {
    KEY_FILE_MAX = 32 * 1024,
    /* Read without growing the buffer, which would leave a copy of the secret behind. */
    KEY_FILE_ROOM = 3 * KEY_FILE_MAX,
};

/* DER has one encoding for each form, so the key's bytes always follow the same header. */
static const uint8_t private_header[] = {0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06,
                                         0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20};
static const uint8_t public_header[] = {0x30, 0x2a, 0x30, 0x05, 0x06, 0x03,
                                        0x2b, 0x65, 0x70, 0x03, 0x21, 0x00};

static const struct form {
    const char *begin;
    const char *end;
    const uint8_t *header;
    size_t header_size;
} forms[] = {
    [KEY_PRIVATE] = {"-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", private_header,
                     sizeof private_header},
    [KEY_PUBLIC] = {"-----BEGIN PUBLIC KEY-----", "-----END PUBLIC KEY-----", public_header,
                    sizeof public_header},
};

static const char *what_it_is_instead(const char *text)
{
    static const struct {
        const char *mark;
        const char *cause;
    } marks[] = {
        {"BEGIN ENCRYPTED", "it is encrypted; decrypt it with openssl pkey -in FILE -out NEW"},
        {"BEGIN OPENSSH", "it is an OpenSSH key, not PKCS#8; " MAKE_ONE},
        {"ssh-", "it is an OpenSSH public key, not PEM; " MAKE_ONE},
        {"BEGIN RSA", "it is an RSA key; " MAKE_ONE},
        {"BEGIN EC ", "it is an ECDSA key; " MAKE_ONE},
        {"BEGIN PUBLIC KEY", "it is a public key; give the private key, the file without .pub"},
        {"BEGIN PRIVATE KEY", "it is a private key; give the public key, the file with .pub"},
        {"\xff\xfe", "it is UTF-16; save the file as UTF-8"},
    };
    for (size_t i = 0; i < COUNT(marks); i++)
        if (strstr(text, marks[i].mark))
            return marks[i].cause;
    return *text ? "it holds no PEM key; " MAKE_ONE : "it is empty; " MAKE_ONE;
}

static const char *what_the_der_is_instead(const struct buffer *der)
{
    static const struct {
        const char *identifier;
        const char *cause;
    } algorithms[] = {
        {"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01", "it is an RSA key; " MAKE_ONE},
        {"\x06\x07\x2a\x86\x48\xce\x3d\x02\x01", "it is an ECDSA key; " MAKE_ONE},
    };
    for (size_t i = 0; i < COUNT(algorithms); i++)
        if (memmem(buffer_text(der), der->size, algorithms[i].identifier,
                   strlen(algorithms[i].identifier)))
            return algorithms[i].cause;
    return "it is damaged, or not an Ed25519 key; " MAKE_ONE;
}

/* PKCS#8 version 2 puts the public key after the same fields. It is derived again, not trusted. */
static void reduce_to_version_1(struct buffer *der)
{
    enum {
        LENGTH_AT = 1,
        VERSION_AT = 4,
        VERSION_1_SIZE = sizeof private_header + ED25519_KEY_SIZE
    };
    if (der->size <= VERSION_1_SIZE || (uint8_t)der->data[LENGTH_AT] != der->size - 2 ||
        der->data[VERSION_AT] != 1)
        return;
    der->data[LENGTH_AT] = VERSION_1_SIZE - 2;
    der->data[VERSION_AT] = 0;
    der->size = VERSION_1_SIZE;
}

/* A secret store may turn a line's end into a space, or into the two characters \n. */
static void append_digits(struct buffer *digits, const char *body, const char *end)
{
    buffer_reserve(digits, (size_t)(end - body));
    for (; body < end; body++) {
        if (body[0] == '\\' && (body[1] == 'n' || body[1] == 'r'))
            body++;
        else if (!isspace((unsigned char)*body))
            buffer_append(digits, body, 1);
    }
}

int pem_read(const char *text, enum key_half half, uint8_t key[ED25519_KEY_SIZE],
             struct error *error)
{
    const struct form *form = &forms[half];
    const char *body = strstr(text, form->begin);
    if (!body)
        return fail(error, REASON_LAUNCHER_ERROR, "%s", what_it_is_instead(text));
    body += strlen(form->begin);
    const char *end = strstr(body, form->end);
    if (!end)
        return fail(error, REASON_LAUNCHER_ERROR, "it is cut short; copy it up to %s", form->end);

    scoped(secret) struct buffer digits = {0};
    append_digits(&digits, body, end);
    scoped(secret) struct buffer der = {0};
    if (!base64_read(digits.data, &der))
        return fail(error, REASON_LAUNCHER_ERROR, "its base64 is damaged; copy the key again");
    if (half == KEY_PRIVATE)
        reduce_to_version_1(&der);
    if (der.size != form->header_size + ED25519_KEY_SIZE ||
        memcmp(der.data, form->header, form->header_size) != 0)
        return fail(error, REASON_LAUNCHER_ERROR, "%s", what_the_der_is_instead(&der));
    memcpy(key, der.data + form->header_size, ED25519_KEY_SIZE);
    return 0;
}

static const char *role_of(enum key_half half)
{
    return half == KEY_PRIVATE ? "signing key" : "public key";
}

static int read_key_file(const char *path, enum key_half half, struct buffer *text,
                         struct error *error)
{
    /* A secret pasted in place of its path must not reach a log. */
    if (strstr(path, "-----BEGIN ")) {
        errno = EINVAL;
        return fail(error, REASON_LAUNCHER_ERROR,
                    "the %s is given as text; give the path of a file or pipe that holds it",
                    role_of(half));
    }
    buffer_reserve(text, KEY_FILE_ROOM);
    if (file_read(path, KEY_FILE_MAX, text) < 0)
        return fail_system(error, "cannot read the %s %s", role_of(half), path);
    errno = EINVAL;
    return 0;
}

int pem_load(const char *path, enum key_half half, uint8_t key[ED25519_KEY_SIZE],
             struct error *error)
{
    scoped(secret) struct buffer text = {0};
    if (read_key_file(path, half, &text, error) < 0)
        return -1;
    if (pem_read(buffer_text(&text), half, key, error) < 0)
        return fail_wrap(error, REASON_LAUNCHER_ERROR, "cannot use the %s %s", role_of(half), path);
    return 0;
}

int public_keys_load(struct arena *arena, const char *path, struct public_keys *keys,
                     struct error *error)
{
    scoped(secret) struct buffer text = {0};
    if (read_key_file(path, KEY_PUBLIC, &text, error) < 0)
        return -1;
    const struct form *form = &forms[KEY_PUBLIC];
    const char *rest = buffer_text(&text);
    for (size_t count = 0; !count || strstr(rest, form->begin); count++) {
        struct public_key key;
        if (pem_read(rest, KEY_PUBLIC, key.bytes, error) < 0)
            return fail_wrap(
                error, REASON_LAUNCHER_ERROR, "cannot use %s %s",
                count ? arena_printf(arena, "key %zu of", count + 1) : "the public key", path);
        list_add(arena, keys, key);
        rest = strstr(strstr(rest, form->begin), form->end);
    }
    return 0;
}

int public_key_load(const char *path, struct public_key *key, struct error *error)
{
    return pem_load(path, KEY_PUBLIC, key->bytes, error);
}

void pem_write(struct buffer *out, enum key_half half, const uint8_t key[ED25519_KEY_SIZE])
{
    const struct form *form = &forms[half];
    uint8_t der[sizeof private_header + ED25519_KEY_SIZE];
    memcpy(der, form->header, form->header_size);
    memcpy(der + form->header_size, key, ED25519_KEY_SIZE);

    /* All the room at once, since growing would leave a copy of the secret behind. */
    buffer_reserve(out, strlen(form->begin) + 2 * sizeof der + strlen(form->end));
    buffer_printf(out, "%s\n", form->begin);
    base64_append(out, der, form->header_size + ED25519_KEY_SIZE);
    buffer_printf(out, "\n%s\n", form->end);
    explicit_bzero(der, sizeof der);
}
