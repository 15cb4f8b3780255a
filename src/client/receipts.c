#include "client/receipts.h"

#include "base/directory.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "client/history.h"
#include "client/launcher.h"
#include "contract/kind.h"

static const char *receipt_of_run(struct arena *arena, const char *runs, const char *run_id)
{
    const char *path = arena_printf(arena, "%s/%s/receipt.json", runs, run_id);
    return access(path, F_OK) == 0 ? path : NULL;
}

/* A run that is still under way has a folder but no receipt, so it is passed over. */
static const char *latest_receipt(struct arena *arena, const char *runs)
{
    const struct strings ids = directory_names(arena, runs);
    const char *latest = NULL;
    for (size_t i = ids.count; !latest && i-- > 0;)
        if (ids.items[i][0] != '.' && !history_is_passed_over(path_join(arena, runs, ids.items[i])))
            latest = receipt_of_run(arena, runs, ids.items[i]);
    return latest;
}

const char *receipt_find(struct arena *arena, const char *name, struct error *error)
{
    if (name && (text_equal(name, "-") || strchr(name, '/') || access(name, F_OK) == 0))
        return name;
    struct places places;
    if (places_find(arena, &places, error) < 0)
        return NULL;
    if (name)
        return receipt_of_run(arena, places.runs, name) ?: name;
    const char *latest = latest_receipt(arena, places.runs);
    if (!latest)
        error_set(error, REASON_LAUNCHER_ERROR,
                  "no run has left a receipt in %s; try tallybox run -- true, or name a receipt",
                  places.runs);
    return latest;
}

/* Only the launcher may open the private key, so it is asked where the public file is missing. */
static int own_key_load(struct arena *arena, const struct places *places, struct public_key *key,
                        struct error *error)
{
    const char *public_path = arena_printf(arena, "%s.pub", places->default_key);
    if (access(public_path, F_OK) == 0)
        return public_key_load(public_path, key, error);
    if (access(places->default_key, F_OK) < 0)
        return fail(error, REASON_LAUNCHER_ERROR,
                    "there is no public key at %s; name the signer's with --key", public_path);
    scoped(buffer) struct buffer text = {0};
    const struct launcher_call call = {.words = WORDS("keygen", "--public", places->default_key)};
    if (launcher_ask(places, call, &text, error) < 0)
        return -1;
    return pem_read(text.data, KEY_PUBLIC, key->bytes, error);
}

int trusted_key_load(const struct arguments *arguments, struct public_key *key, struct error *error)
{
    const char *path = arguments_get(arguments, "key");
    if (path)
        return public_key_load(path, key, error);
    struct places places;
    if (places_find(arguments->arena, &places, error) < 0)
        return -1;
    return own_key_load(arguments->arena, &places, key, error);
}

bool kind_isolates(const char *name)
{
    for (enum boundary_kind id = 0; kind_names[id]; id++)
        if (text_equal(kind_names[id], name))
            return kind_of(id)->confines && !kind_of(id)->needs_owner;
    return false;
}
