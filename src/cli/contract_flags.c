/* The flags that stand for a contract's fields. They come from the rows in src/contract. */
#include "base/text.h"
#include "cli/request.h"
#include "contract/tables.h"

enum {
    FLAGS_MAX = 127
};

/*
 * Flags are applied in this order, and any others after them. It decides the order of a contract's
 * members, and so its digest, which receipts and approvals hold. A new flag need not be listed.
 */
static const char *const *const released_order = WORDS(
    "workspace", "agent", "model", "prompt", "prompt-file", "output-schema", "effort", "mcp",
    "mcp-socket", "mcp-service", "skills", "delegation", "interactive", "env", "boundary", "policy",
    "include", "read", "write", "scratch", "deny", "deny-glob", "protect", "protect-glob", "allow",
    "service", "publish", "connect", "feature", "stage", "accept", "accept-on", "pristine",
    "pristine-glob", "require-changes", "allow-no-changes", "observe", "timeout", "cpu-seconds",
    "memory-bytes", "disk-bytes", "tokens", "cost-usd", "on-usage-mismatch", "api", "platform",
    "region", "project", "provider-url", "provider-key-file", "keyless", "model-alias", "price",
    "client-tool", "allow-incomplete-usage");

static struct place {
    const char *object; /* NULL for the contract itself */
    const struct field *field;
    const struct field_flag *flag;
} places[FLAGS_MAX + 1];

struct flag contract_flags[FLAGS_MAX + 1];

static size_t rank_of(const struct field_flag *flag, size_t *unlisted)
{
    size_t rank = 0;
    for (; released_order[rank]; rank++)
        if (text_equal(released_order[rank], flag->name))
            return rank;
    return rank + (*unlisted)++;
}

static enum flag_group group_of(const char *object)
{
    static const char *const objects[GROUP_COUNT] = {[GROUP_AGENT] = "agent",
                                                     [GROUP_CHECK] = "accept",
                                                     [GROUP_LIMITS] = "limits",
                                                     [GROUP_PROVIDER] = "provider"};
    for (enum flag_group group = GROUP_OWN; object && group < GROUP_COUNT; group++)
        if (text_equal(objects[group], object))
            return group;
    return GROUP_FILES;
}

static void find_places(const char *object, const struct field *table, size_t *unlisted)
{
    for (const struct field *field = table; field->name; field++) {
        for (const struct field_flag *flag = field->flags; flag && flag->name; flag++) {
            const size_t rank = rank_of(flag, unlisted);
            if (rank >= FLAGS_MAX)
                abort();
            places[rank] = (struct place){object, field, flag};
            contract_flags[rank] = (struct flag){flag->name,
                                                 flag->value,
                                                 flag->help,
                                                 flag_repeats(field),
                                                 flag->common,
                                                 flag->group ?: group_of(object),
                                                 flag->choices ?: field->choices};
        }
        if (!object && field->fields)
            find_places(field->name, field->fields, unlisted);
    }
}

/* Subcommands point to `contract_flags` from constant tables, so it is filled before main. */
__attribute__((constructor)) static void list_flags(void)
{
    find_places(NULL, contract_fields, &(size_t){0});
}

static int add_value(struct arena *arena, cJSON *contract, const struct place *place,
                     const char *value, struct error *error)
{
    cJSON *object = place->object ? json_object_in(contract, place->object) : contract;
    const struct flag_use use = {arena, error,  place->flag->name,
                                 value, object, place->field->name};
    if (!cJSON_IsObject(object))
        return flag_fail(
            &use, "--%s cannot alter the file that --boundary names; use one of the two", use.flag);
    return flag_write(place->field, place->flag, &use);
}

static int check_subject(const struct arguments *arguments, struct error *error)
{
    const bool agent = arguments_get(arguments, "agent");
    if (agent == (arguments->command.count > 0))
        return fail(error, REASON_INVALID_CONTRACT,
                    agent ? "give --agent or a command, not both"
                          : "nothing to run; give a command after --, a contract file, or --agent");
    if (agent && !arguments_get(arguments, "interactive") && !arguments_get(arguments, "prompt") &&
        !arguments_get(arguments, "prompt-file"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--agent needs a task; add --prompt TEXT or --prompt-file FILE");
    for (const struct place *place = places; !agent && place->flag; place++)
        if (text_equal(place->object, "agent") && arguments_get(arguments, place->flag->name))
            return fail(error, REASON_INVALID_CONTRACT, "--%s is for an agent; add --agent LANE",
                        place->flag->name);
    return 0;
}

int contract_apply_flags(cJSON *contract, const struct arguments *arguments, struct buffer *bytes,
                         struct error *error)
{
    if (arguments_get(arguments, "require-changes") && arguments_get(arguments, "allow-no-changes"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--require-changes and --allow-no-changes contradict each other; keep one");
    if (arguments->command.count) {
        cJSON_DeleteItemFromObjectCaseSensitive(contract, "command");
        list_each (word, &arguments->command)
            json_add_bytes(json_array_in(contract, "command"), NULL, *word);
    }
    for (const struct place *place = places; place->flag; place++)
        list_each (flag, &arguments->flags)
            if (text_equal(flag->name, place->flag->name) &&
                add_value(arguments->arena, contract, place, flag->value, error) < 0)
                return -1;
    json_print(bytes, contract, JSON_INDENTED);
    buffer_append_text(bytes, "\n");
    return 0;
}

int contract_from_flags(const struct arguments *arguments, struct buffer *bytes,
                        struct error *error)
{
    scoped(json) cJSON *contract = cJSON_CreateObject();
    json_add_count(contract, "version", 1);
    if (check_subject(arguments, error) < 0)
        return -1;
    return contract_apply_flags(contract, arguments, bytes, error);
}
