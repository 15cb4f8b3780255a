#include "lanes/launch.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

void launch_add_words(struct launch *launch, const char *const *words)
{
    for (; *words; words++)
        list_add(launch->arena, &launch->arguments, *words);
}

void launch_set(struct launch *launch, const char *name, const char *value)
{
    environment_set(launch->arena, launch->env, name, value);
}

void launch_unset(struct launch *launch, const char *name)
{
    struct strings kept = {0};
    list_each (entry, launch->env)
        if (!text_starts(*entry, name) || (*entry)[strlen(name)] != '=')
            list_add(launch->arena, &kept, *entry);
    *launch->env = kept;
}

const char *launch_data(struct launch *launch, const char *name)
{
    scoped(buffer) struct buffer text = {0};
    const char *path = path_join(launch->arena, launch->data, name);
    if (file_read(path, DOCUMENT_BYTES_MAX, &text) < 0 && !launch->error.reason)
        fail_system(&launch->error, "tallybox is not wholly installed: cannot read %s", path);
    return arena_text(launch->arena, buffer_text(&text));
}

const char *launch_write(struct launch *launch, const char *name, const char *text)
{
    const char *path = path_join(launch->arena, launch->host_home, name);
    if (!launch->error.reason && (folder_create(path_parent(launch->arena, path), S_IRWXU) < 0 ||
                                  file_create(AT_FDCWD, path, text, strlen(text), 0600) < 0))
        fail_system(&launch->error, "cannot write %s", path);
    return path_join(launch->arena, launch->home, name);
}

const char *launch_json_text(struct launch *launch, const cJSON *json)
{
    scoped(buffer) struct buffer text = {0};
    json_print(&text, json, JSON_COMPACT);
    return arena_text(launch->arena, text.data);
}

const char *launch_write_json(struct launch *launch, const char *name, const cJSON *json)
{
    return launch_write(launch, name, launch_json_text(launch, json));
}

const char *launch_copy(struct launch *launch, const char *name)
{
    return launch_write(launch, name, launch_data(launch, name));
}

void launch_ask_for_schema(struct launch *launch)
{
    if (launch->schema)
        launch->prompt = arena_printf(launch->arena,
                                      "%s\n\nA program reads your final message. Make it one JSON "
                                      "value that fits this JSON Schema, with no other text:\n%s",
                                      launch->prompt, launch_json_text(launch, launch->schema));
}

void launch_lead_with_instructions(struct launch *launch)
{
    if (*launch->instructions)
        launch->prompt =
            arena_printf(launch->arena, "%s# Task\n\n%s", launch->instructions, launch->prompt);
}

void launch_shield_slash(struct launch *launch, const char *shield)
{
    if (launch->prompt[strspn(launch->prompt, " \t\r\n")] == '/')
        launch->prompt = arena_printf(launch->arena, "%s%s", shield, launch->prompt);
}
