#include "agent/confined/schema/index.h"

#include "agent/confined/schema/keywords.h"
#include "agent/confined/schema/uri.h"
#include "base/text.h"

#define DEFAULT_BASE "tallybox:/output_schema"

enum {
    URI_BYTES_MAX = 2048,
    PATTERN_BYTES_MAX = 16 * 1024 * 1024, /* of all, compiled */
};

static int refuse(const struct schema_index *index, const struct place *place, const char *cause,
                  const char *detail)
{
    scoped(buffer) struct buffer pointer = {0};
    place_print(&pointer, place);
    return fail(index->error, REASON_INVALID_CONTRACT, "/agent/output_schema%.1000s: %s%s",
                buffer_text(&pointer), cause, detail);
}

static int refuse_keyword(struct schema_index *index, const struct place *place)
{
    const char *meant = keyword_suggest(place->key);
    return refuse(index, place, "tallybox cannot enforce this keyword; ",
                  meant ? arena_printf(&index->arena, "did you mean \"%s\"?", meant)
                        : "remove it, or say it in `description`");
}

static int add_pattern(struct schema_index *index, const cJSON *json, const char *text,
                       const struct place *place)
{
    struct error fault;
    struct pattern *pattern = pattern_compile(text, &fault);
    if (!pattern)
        return refuse(index, place, "mend this regular expression: ", fault.message);
    list_add(&index->arena, &index->patterns,
             (struct schema_node){.json = json, .pattern = pattern});
    index->pattern_bytes += pattern_size(pattern);
    return index->pattern_bytes > PATTERN_BYTES_MAX
               ? refuse(index, place, "the patterns take over 16 MiB; ", "use fewer")
               : 0;
}

static int add_schema(struct schema_index *index, const cJSON *schema, const char *base,
                      const struct place *place);

static int add_keyword(struct schema_index *index, const cJSON *value, const char *base,
                       const struct place *place)
{
    static const struct keyword tuple = {"items", SHAPE_SCHEMA_LIST, ADVANCED};
    const bool is_tuple = index->draft_7 && text_equal(place->key, "items") && cJSON_IsArray(value);
    const struct keyword *keyword = is_tuple ? &tuple : keyword_find(place->key);
    if (!keyword)
        return text_starts(place->key, "x-") ? 0 : refuse_keyword(index, place);
    if (!has_shape(value, keyword->shape))
        return refuse(index, place, "must be ", shape_name(keyword->shape));
    index->advanced |= (keyword->traits & ADVANCED) != 0;
    if (text_equal(keyword->name, "pattern"))
        return add_pattern(index, value, value->valuestring, place);
    if (keyword->shape == SHAPE_SCHEMA)
        return add_schema(index, value, base, place);
    if (keyword->shape != SHAPE_SCHEMA_LIST && keyword->shape != SHAPE_SCHEMA_MAP)
        return 0;
    struct place inner = {.parent = place};
    for (const cJSON *child = value->child; child; child = child->next, inner.index++) {
        inner.key = child->string;
        if (add_schema(index, child, base, &inner) < 0 ||
            (text_equal(keyword->name, "patternProperties") &&
             add_pattern(index, child, child->string, &inner) < 0))
            return -1;
    }
    return 0;
}

static int add_schema(struct schema_index *index, const cJSON *schema, const char *base,
                      const struct place *place)
{
    struct arena *arena = &index->arena;
    const char *id = json_get_text(schema, "$id");
    const char *anchor = json_get_text(schema, "$anchor");
    if (!has_shape(schema, SHAPE_SCHEMA))
        return refuse(index, place, "must be ", shape_name(SHAPE_SCHEMA));
    /* In draft 7, an $id that is only a fragment is an anchor. */
    if (id && *id == '#')
        anchor = id + 1;
    if (!place || (id && *id != '#')) {
        char *uri = uri_resolve(arena, base, id ? id : "");
        base = strsep(&uri, "#");
        if (strlen(base) > URI_BYTES_MAX)
            return refuse(index, place, "its $id is over 2048 bytes; ", "shorten it");
        list_add(arena, &index->names, (struct schema_name){base, schema});
    }
    if (anchor && *anchor)
        list_add(arena, &index->names,
                 (struct schema_name){arena_printf(arena, "%s#%s", base, anchor), schema});
    index->advanced |= id && place;

    list_add(arena, &index->schemas, (struct schema_node){.json = schema, .base = base});
    for (const cJSON *member = schema->child; member; member = member->next)
        if (add_keyword(index, member, base, &(struct place){place, member->string, 0}) < 0)
            return -1;
    return 0;
}

static int compare_nodes(const void *left, const void *right)
{
    const uintptr_t one = (uintptr_t)((const struct schema_node *)left)->json;
    const uintptr_t other = (uintptr_t)((const struct schema_node *)right)->json;
    return (one > other) - (one < other);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct schema_name *)left)->uri,
                  ((const struct schema_name *)right)->uri);
}

const struct schema_node *schema_node_of(const struct schema_nodes *nodes, const cJSON *json)
{
    return nodes->count ? bsearch(&(struct schema_node){.json = json}, nodes->items, nodes->count,
                                  sizeof *nodes->items, compare_nodes)
                        : NULL;
}

static const cJSON *find_target(const struct schema_index *index, const char *base,
                                const char *reference)
{
    scoped(arena) struct arena arena = {0};
    char *uri = uri_resolve(&arena, base, reference);
    char *fragment = strchrnul(uri, '#');
    percent_decode(fragment);
    const bool is_pointer = *fragment && (fragment[1] == '/' || !fragment[1]);
    if (is_pointer)
        *fragment++ = '\0';
    const struct schema_name *name = bsearch(&(struct schema_name){.uri = uri}, index->names.items,
                                             index->names.count, sizeof *name, compare_names);
    return name ? json_at(name->schema, is_pointer ? fragment : "") : NULL;
}

static int resolve_references(struct schema_index *index)
{
    for (size_t i = 1; i < index->names.count; i++)
        if (compare_names(&index->names.items[i - 1], &index->names.items[i]) == 0)
            return refuse(index, NULL, "two schemas have one $id or $anchor; rename one: ",
                          index->names.items[i].uri);
    list_each (node, &index->schemas) {
        const char *reference = json_get_text(node->json, "$ref");
        if (!reference)
            continue;
        node->target = find_target(index, node->base, reference);
        if (!schema_node_of(&index->schemas, node->target))
            return refuse(
                index, NULL,
                "a $ref must point to a schema in this one, like #/$defs/name: ", reference);
    }
    return 0;
}

int schema_index_build(struct schema_index *index, const cJSON *schema, struct error *error)
{
    const char *dialect = json_get_text(schema, "$schema");
    index->error = error;
    index->draft_7 = dialect && strstr(dialect, "/draft-07/");
    if (add_schema(index, schema, DEFAULT_BASE, NULL) < 0)
        return -1;
    list_sort(&index->schemas, compare_nodes);
    list_sort(&index->patterns, compare_nodes);
    list_sort(&index->names, compare_names);
    return resolve_references(index);
}

void schema_index_release(struct schema_index *index)
{
    list_each (node, &index->patterns)
        pattern_release(&node->pattern);
    arena_release(&index->arena);
}
