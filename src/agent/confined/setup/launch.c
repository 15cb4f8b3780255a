#include "agent/confined/setup/launch.h"

#include "agent/confined/setup/fill.h"
#include "agent/confined/setup/launch_values.h"
#include "agent/confined/setup/settings.h"

enum {
    LAUNCH_ESCAPE_BYTES_MAX = 16,
    ARGUMENT_BYTES_MAX = 128 * 1024, /* the kernel's limit */
};

struct rendering {
    struct arena *arena;
    struct launch *launch;
    cJSON *values;
    cJSON *files; /* by name: a string, or settings */
    size_t bytes;
    struct error *error;
};

static void rendering_release(struct rendering *rendering)
{
    json_release(&rendering->values);
    json_release(&rendering->files);
}

static int count_bytes(struct rendering *rendering, const char *text)
{
    rendering->bytes += strlen(text);
    if (rendering->bytes > TEMPLATE_BYTES_MAX)
        return fail(rendering->error, REASON_INVALID_CONTRACT,
                    "the steps make over %d MiB of text; shorten them, or the prompt",
                    TEMPLATE_BYTES_MAX >> 20);
    return 0;
}

static const char *fill(struct rendering *rendering, const char *text)
{
    const char *filled = template_text(rendering->arena, text, rendering->values, rendering->error);
    return filled && count_bytes(rendering, filled) == 0 ? filled : NULL;
}

static int add_words(struct rendering *rendering, const struct strings *words, struct strings *out)
{
    list_each (word, words) {
        const char *filled = fill(rendering, *word);
        if (!filled)
            return -1;
        if (strlen(filled) >= ARGUMENT_BYTES_MAX)
            return fail(rendering->error, REASON_INVALID_CONTRACT,
                        "%.100s makes an argument of over 128 KiB; put the bulk in a file", *word);
        list_add(rendering->arena, out, filled);
    }
    return 0;
}

static int add_variables(struct rendering *rendering, const struct named_texts *env)
{
    list_each (variable, env) {
        struct named_text filled = *variable;
        if (filled.text && !(filled.text = fill(rendering, filled.text)))
            return -1;
        list_add(rendering->arena, &rendering->launch->env, filled);
    }
    return 0;
}

static int add_settings(struct rendering *rendering, const struct lane_content *content)
{
    scoped(json) cJSON *pattern =
        json_parse(content->text, strlen(content->text), JSON_STRICT, rendering->error);
    if (!pattern)
        return -1;
    cJSON *filled = template_json(rendering->arena, pattern, rendering->values, rendering->error);
    scoped(json) cJSON *more = cJSON_CreateObject();
    json_add(more, content->name, filled);
    if (!filled || count_bytes(rendering, json_text(rendering->arena, filled)) < 0)
        return -1;
    json_merge(rendering->files, json_take(&more));
    return 0;
}

/* A text follows what earlier steps put in the same file, and JSON is merged with it. */
static int add_content(struct rendering *rendering, const struct lane_content *content)
{
    if (content->is_json)
        return add_settings(rendering, content);
    const char *text = fill(rendering, content->text);
    const char *earlier = json_get_text(rendering->files, content->name) ?: "";
    if (!text || count_bytes(rendering, earlier) < 0)
        return -1;
    cJSON *more = cJSON_CreateObject();
    json_add_text(more, content->name, arena_printf(rendering->arena, "%s%s", earlier, text));
    json_merge(rendering->files, more);
    return 0;
}

static void set_prompt(struct rendering *rendering, const char *prompt)
{
    rendering->launch->prompt = prompt;
    launch_value_set(rendering->values, "prompt", prompt);
    launch_value_set(rendering->values, "slash",
                     prompt[strspn(prompt, " \t\r\n")] == '/' ? "/" : NULL);
}

static int change_prompt(struct rendering *rendering, const struct lane_step *step)
{
    const char *prompt = rendering->launch->prompt;
    if (step->prompt && !(prompt = fill(rendering, step->prompt)))
        return -1;
    list_each (escape, &step->escapes) {
        if (strlen(escape->text) > LAUNCH_ESCAPE_BYTES_MAX)
            return fail(rendering->error, REASON_INVALID_CONTRACT,
                        "an escape is over %d bytes; shorten it", LAUNCH_ESCAPE_BYTES_MAX);
        prompt = text_replace(rendering->arena, prompt, escape->name, escape->text);
        if (count_bytes(rendering, prompt) < 0)
            return -1;
    }
    if (prompt != rendering->launch->prompt)
        set_prompt(rendering, prompt);
    return 0;
}

static bool holds(const struct lane_condition *condition, const cJSON *values)
{
    const cJSON *value = json_get(values, condition->name);
    const char *text = cJSON_GetStringValue(value);
    if (condition->among.count)
        return text && strings_contain(&condition->among, text);
    return condition->present == (value && (!text || *text));
}

/* The prompt comes first, so that the step's other parts see the new one. */
static int take_step(struct rendering *rendering, const struct lane_step *step)
{
    struct launch *launch = rendering->launch;
    list_each (condition, &step->when)
        if (!holds(condition, rendering->values))
            return 0;
    if (change_prompt(rendering, step) < 0 ||
        add_words(rendering, &step->args, &launch->args) < 0 ||
        add_words(rendering, &step->node_args, &launch->node_args) < 0 ||
        add_variables(rendering, &step->env) < 0)
        return -1;
    list_each (content, &step->files)
        if (add_content(rendering, content) < 0)
            return -1;
    return 0;
}

static int take_steps(struct rendering *rendering, const struct agent_plan *agent)
{
    const struct lane *lane = agent->lane;
    list_each (step, &lane->steps) {
        int result = 0;
        if (!step->for_each_server)
            result = take_step(rendering, step);
        for (size_t i = 0; step->for_each_server && i < agent->servers.count && !result; i++) {
            launch_values_set_server(rendering->values, &agent->servers.items[i]);
            result = take_step(rendering, step);
            launch_values_set_server(rendering->values, NULL);
        }
        if (result < 0)
            return fail_wrap(rendering->error, REASON_INVALID_CONTRACT, "lane %s: /launch/%td",
                             lane->source, step - lane->steps.items);
    }
    return 0;
}

int launch_render(struct arena *arena, const struct plan *plan, const struct agent_plan *agent,
                  const struct launch_network *network, struct launch *launch, struct error *error)
{
    const struct lane *lane = agent->lane;
    scoped(rendering) struct rendering rendering = {.arena = arena,
                                                    .launch = launch,
                                                    .values = launch_values(arena, plan, agent),
                                                    .files = cJSON_CreateObject(),
                                                    .error = error};
    *launch = (struct launch){0};
    launch_value_set(rendering.values, "url", network->url);
    launch_value_set(rendering.values, "key", network->key);
    launch_value_set(rendering.values, "proxy", network->proxy);

    set_prompt(&rendering, agent->told);
    list_each (file, &lane->copied)
        json_add_text(rendering.files, file->name, file->text);
    if (take_steps(&rendering, agent) < 0)
        return -1;
    if (lane->prompt_bytes_max && strlen(launch->prompt) > lane->prompt_bytes_max)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/prompt: too long for %s; put the bulk in a file that it names",
                    lane->name);

    for (const cJSON *file = rendering.files->child; file; file = file->next) {
        const char *text = cJSON_IsString(file) ? arena_text(arena, file->valuestring)
                                                : settings_text(arena, file->string, file);
        list_add(arena, &launch->files, (struct named_text){arena_text(arena, file->string), text});
    }
    return 0;
}
