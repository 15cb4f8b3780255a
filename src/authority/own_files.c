#include "authority/own_files.h"

#include "base/path.h"

#include <sys/stat.h>

static int add_secret(struct own_files *own, struct resolver *resolver, const char *path,
                      struct error *error)
{
    struct resolved secret;
    if (resolve_for_caller(resolver, path, &secret, error) < 0)
        return errno == EACCES ? 0 : -1;
    /* A key that came through a descriptor has no name to hide. */
    if (path_within(secret.path, "/proc"))
        return 0;
    list_add(resolver->arena, &own->secrets, secret);
    return 0;
}

int own_files_pin(struct own_files *own, struct resolver *resolver, const char *path,
                  struct error *error)
{
    struct resolved pinned;
    if (resolve_for_caller(resolver, path, &pinned, error) < 0)
        return -1;
    if (pinned.exists && !path_within(pinned.path, "/proc"))
        list_add(resolver->arena, &own->pinned, pinned);
    return 0;
}

int own_files_find(struct own_files *own, struct resolver *resolver,
                   const struct launch_context *context, struct error *error)
{
    const struct places *places = context->places;
    const char *key = context->key_path;
    /* The default key is named by itself too, because it may be a link out of its folder. */
    const char *const secrets[] = {places->config, places->state, places->default_key, key};
    const char *const pinned[] = {context->contract_path,
                                  places->program,
                                  places->client_program,
                                  places->worker_module,
                                  places->net_program,
                                  places->parser_program,
                                  places->init_program,
                                  places->policies,
                                  key ? arena_printf(resolver->arena, "%s.pub", key) : NULL};
    for (size_t i = 0; i < COUNT(secrets); i++)
        if (secrets[i] && add_secret(own, resolver, secrets[i], error) < 0)
            return -1;
    for (size_t i = 0; i < COUNT(pinned); i++)
        if (pinned[i] && own_files_pin(own, resolver, pinned[i], error) < 0)
            return -1;
    return 0;
}

int own_files_add_authority(struct own_files *own, struct resolver *resolver, const char *path,
                            struct error *error)
{
    struct resolved file;
    if (resolve_for_caller(resolver, path, &file, error) < 0)
        return -1;
    if (!file.exists || !S_ISREG(file.status.st_mode))
        return 0;
    list_add(resolver->arena, &own->authority_files, (struct authority_file){path, file.status});
    list_add(resolver->arena, &own->unwritable, file.path);
    list_each (link, &file.trail)
        if (link->target)
            list_add(resolver->arena, &own->unwritable, link->path);
    return 0;
}

bool own_files_hide(const struct own_files *own, const char *path)
{
    list_each (secret, &own->secrets)
        if (path_within(path, secret->path))
            return true;
    return false;
}
