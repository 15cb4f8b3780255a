/* Boundaries, and the documents made of the same parts: ceilings, policies and deltas. */
#include "contract/reader.h"

#include "base/path.h"
#include "base/text.h"

const char *const scope_names[] = {"subtree", "exact", NULL};
const char *const policy_names[] = {"workspace-write", "read-only", NULL};
const char *const git_mode_names[] = {"private", "read-only", NULL};
const char *const on_blocked_names[] = {"reject", "record", NULL};

/* From the narrowest to the widest. */
static const char *const grant_names[] = {"read", "connect", "scratch", "write", NULL};
static const enum access grant_rights[] = {ACCESS_READ, ACCESS_CONNECT, ACCESS_SCRATCH,
                                           ACCESS_WRITE};

const char *access_name(enum access access)
{
    size_t i = 0;
    while (i + 1 < COUNT(grant_rights) && !access_includes(grant_rights[i], access))
        i++;
    return grant_names[i];
}

static int read_access(struct reader *reader, const cJSON *value, const struct field *field,
                       void *out)
{
    unsigned choice;
    if (read_choice(reader, value, field, &choice) < 0)
        return -1;
    *(enum access *)out = grant_rights[choice];
    return 0;
}

static int read_grant(struct reader *reader, const cJSON *value, const struct field *field,
                      void *out)
{
    static const struct field fields[] = {
        {"path", read_path, offsetof(struct grant, path), NULL, true},
        {"access", read_access, offsetof(struct grant, access), grant_names, true},
        {"scope", read_choice, offsetof(struct grant, scope), scope_names, false},
        {"optional", read_flag, offsetof(struct grant, optional), NULL, false},
        {0},
    };
    (void)field;
    if (cJSON_IsString(value))
        return reader_wrong_type(reader, value,
                                 "{\"path\": ..., \"access\": \"read\" or \"write\"}");
    struct grant grant = {0};
    if (read_fields(reader, value, fields, &grant) < 0)
        return -1;
    if (grant.access == ACCESS_CONNECT)
        grant.scope = SCOPE_EXACT;
    list_add(reader->arena, (struct grants *)out, grant);
    return 0;
}

int read_grants(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
    if (!cJSON_IsArray(value))
        return reader_wrong_type(reader, value, "an array of grants");
    if (cJSON_GetArraySize(value) > GRANTS_MAX)
        return reader_fail(reader, NULL,
                           "more than the limit of 10,000 grants; grant their folders instead");
    return reader_each(reader, value, read_grant, field, out);
}

static int read_host(struct reader *reader, const cJSON *value, const struct field *field,
                     void *out)
{
    (void)field;
    struct host_rule rule;
    if (!cJSON_IsString(value))
        return reader_wrong_type(reader, value, "a string");
    if (host_rule_parse(reader->arena, value->valuestring, &rule, reader->error) < 0)
        return reader_fail(reader, NULL, "%s", reader->error->message);
    list_add(reader->arena, (struct host_rules *)out, rule);
    return 0;
}

int read_network(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
    if (!cJSON_IsArray(value))
        return reader_wrong_type(reader, value, "an array of hosts");
    return reader_each(reader, value, read_host, field, out);
}

static int read_glob(struct reader *reader, const cJSON *value, const struct field *field,
                     void *out)
{
    const char *glob;
    if (read_path(reader, value, field, &glob) < 0)
        return -1;
    const char *bare = glob + (*glob == '!');
    const char *parts = arena_printf(reader->arena, "/%s/", bare);
    if (*glob == '#' || strpbrk(glob, "\r\n") || !bare[strspn(bare, "/ ")])
        return reader_fail(reader, NULL, "must be one line of a .gitignore, and not a comment");
    if (text_starts(bare, "~/") || strstr(parts, "/../") || strstr(parts, "/./"))
        return reader_fail(reader, NULL,
                           "a glob is matched inside the workspace, and has no ~/, . or ..; start "
                           "it with / for the workspace's top, or name paths one by one");
    list_add(reader->arena, (struct strings *)out, glob);
    return 0;
}

static int read_path_or_glob(struct reader *reader, const cJSON *value, const struct field *field,
                             void *out)
{
    static const struct field fields[] = {
        {"glob", read_glob, offsetof(struct path_list, globs), NULL, true},
        {0},
    };
    const char *path;
    if (cJSON_IsObject(value) && !is_bytes(value))
        return read_fields(reader, value, fields, out);
    if (read_path(reader, value, field, &path) < 0)
        return -1;
    list_add(reader->arena, &((struct path_list *)out)->paths, path);
    return 0;
}

int read_path_list(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
    if (!cJSON_IsArray(value))
        return reader_wrong_type(reader, value, "an array of strings");
    return reader_each(reader, value, read_path_or_glob, field, out);
}

#define BOUNDARY(member) offsetof(struct boundary, member)

/* The first two are for a file of its own. */
static const struct field boundary_file_fields[] = {
    {"$schema", read_ignored, 0, NULL, false},
    {"version", read_version, 0, NULL, false},
    {"kind", read_choice, BOUNDARY(kind), kind_names, false},
    {"revision", read_count, BOUNDARY(revision), NULL, false},
    {"policy", read_choice, BOUNDARY(policy), policy_names, false},
    {"include", read_words, BOUNDARY(include), NULL, false},
    {"grants", read_grants, BOUNDARY(grants), NULL, false},
    {"deny", read_path_list, BOUNDARY(deny), NULL, false},
    {"protect", read_path_list, BOUNDARY(protect), NULL, false},
    {"git", read_choice, BOUNDARY(git), git_mode_names, false},
    {"network", read_network, BOUNDARY(network), NULL, false},
    {"services", read_services, BOUNDARY(endpoints.services), NULL, false},
    {"publish", read_publish, BOUNDARY(endpoints.publish), NULL, false},
    {"on_blocked", read_choice, BOUNDARY(on_blocked), on_blocked_names, false},
    {"features", read_features, BOUNDARY(features), NULL, false},
    {0},
};

int read_boundary(struct reader *reader, const cJSON *value, const struct field *field, void *out)
{
    (void)field;
    return read_fields(reader, value, boundary_file_fields + 2, out);
}

int boundary_parse(struct arena *arena, const struct buffer *bytes, struct boundary *boundary,
                   struct error *error)
{
    struct reader reader = {arena, error, NULL};
    *boundary = (struct boundary){0};
    return read_document(&reader, bytes->data, bytes->size, boundary_file_fields, boundary, NULL);
}

static int require_absolute(const struct reader *reader, const char *member, const char *path)
{
    if (!path || !path_needs_workspace(path))
        return 0;
    return reader_fail(reader, member,
                       "\"%s\" is relative, and there is no workspace here; "
                       "write an absolute path",
                       path);
}

static int require_absolute_grants(const struct reader *reader, const struct grants *grants)
{
    list_each (grant, grants)
        if (require_absolute(reader, "grants", grant->path) < 0)
            return -1;
    return 0;
}

static int read_ceiling_boundary(struct reader *reader, const cJSON *value,
                                 const struct field *field, void *out)
{
    struct ceiling *ceiling = out;
    struct boundary *boundary = &ceiling->boundary;
    if (read_boundary(reader, value, field, boundary) < 0)
        return -1;
    ceiling->rejects_blocked =
        json_get(value, "on_blocked") && boundary->on_blocked == BLOCKED_REJECT;
    if (boundary->deny.globs.count || boundary->protect.globs.count)
        return reader_fail(
            reader, boundary->deny.globs.count ? "deny" : "protect",
            "a glob is matched in a workspace, and there is none here; write absolute paths");
    list_each (path, &boundary->deny.paths)
        if (require_absolute(reader, "deny", *path) < 0)
            return -1;
    list_each (path, &boundary->protect.paths)
        if (require_absolute(reader, "protect", *path) < 0)
            return -1;
    list_each (service, &boundary->endpoints.services)
        if (require_absolute(reader, "services", service->key_file) < 0)
            return -1;
    return require_absolute_grants(reader, &boundary->grants);
}

int ceiling_parse(struct arena *arena, const struct buffer *bytes, struct ceiling *ceiling,
                  struct error *error)
{
    static const struct field fields[] = {
        {"$schema", read_ignored, 0, NULL, false},
        {"version", read_version, 0, NULL, true},
        {"boundary", read_ceiling_boundary, 0, NULL, false},
        {"limits", read_limits, offsetof(struct ceiling, limits), NULL, false},
        {"provider", read_provider, offsetof(struct ceiling, provider), NULL, false},
        {"pass_env", read_variable_names, offsetof(struct ceiling, pass_env), NULL, false},
        {"approver", read_path, offsetof(struct ceiling, approver), NULL, false},
        {0},
    };
    struct reader reader = {arena, error, NULL};
    *ceiling = (struct ceiling){0};
    if (read_document(&reader, bytes->data, bytes->size, fields, ceiling, NULL) < 0 ||
        require_absolute(&reader, "approver", ceiling->approver) < 0)
        return -1;
    return ceiling->provider ? require_absolute(&reader, "provider", ceiling->provider->key_file)
                             : 0;
}

int policy_parse(struct arena *arena, const struct buffer *bytes, struct policy *policy,
                 struct error *error)
{
    static const struct field fields[] = {
        {"description", read_ignored, 0, NULL, false},
        {"include", read_words, offsetof(struct policy, include), NULL, false},
        {"grants", read_grants, offsetof(struct policy, grants), NULL, false},
        {"deny", read_paths, offsetof(struct policy, deny), NULL, false},
        {"protect", read_paths, offsetof(struct policy, names.protect), NULL, false},
        {"credentials", read_paths, offsetof(struct policy, names.credentials), NULL, false},
        {"dependencies", read_paths, offsetof(struct policy, names.dependencies), NULL, false},
        {"builds", read_paths, offsetof(struct policy, names.builds), NULL, false},
        {"check_files", read_paths, offsetof(struct policy, names.check_files), NULL, false},
        {"check_settings", read_paths, offsetof(struct policy, names.check_settings), NULL, false},
        {"packages", read_paths, offsetof(struct policy, names.packages), NULL, false},
        {"tool_settings", read_paths, offsetof(struct policy, names.tool_settings), NULL, false},
        {"inspectors", read_paths, offsetof(struct policy, names.inspectors), NULL, false},
        {"env", read_variables, offsetof(struct policy, env), NULL, false},
        {0},
    };
    struct reader reader = {arena, error, NULL};
    *policy = (struct policy){0};
    return read_document(&reader, bytes->data, bytes->size, fields, policy, NULL);
}

int delta_parse(struct arena *arena, const struct buffer *bytes, struct delta *delta,
                struct error *error)
{
    static const struct field fields[] = {
        {"grants", read_grants, offsetof(struct delta, grants), NULL, false},
        {"network", read_network, offsetof(struct delta, network), NULL, false},
        {"services", read_services, offsetof(struct delta, endpoints.services), NULL, false},
        {"publish", read_publish, offsetof(struct delta, endpoints.publish), NULL, false},
        {"features", read_features, offsetof(struct delta, features), NULL, false},
        {0},
    };
    struct reader reader = {arena, error, NULL};
    *delta = (struct delta){0};
    return read_document(&reader, bytes->data, bytes->size, fields, delta, NULL);
}

cJSON *grant_to_json(const struct grant *grant)
{
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "path", grant->path);
    json_add_text(json, "access", access_name(grant->access));
    json_add_text(json, "scope", scope_names[grant->scope]);
    if (grant->optional)
        json_add_flag(json, "optional", true);
    return json;
}

cJSON *grant_to_document(const struct grant *grant)
{
    cJSON *json = grant_to_json(grant);
    if (!utf8_valid(grant->path, strlen(grant->path))) {
        cJSON_DeleteItemFromObjectCaseSensitive(json, "path");
        json_add_bytes(json, "path", grant->path);
    }
    return json;
}

cJSON *grants_to_json(const struct grants *grants)
{
    cJSON *json = cJSON_CreateArray();
    list_each (grant, grants)
        json_add(json, NULL, grant_to_json(grant));
    return json;
}

cJSON *host_rules_to_json(const struct host_rules *rules)
{
    scoped(arena) struct arena arena = {0};
    cJSON *json = cJSON_CreateArray();
    list_each (rule, rules)
        json_add_text(json, NULL, host_rule_text(&arena, rule));
    return json;
}

cJSON *delta_to_json(const struct delta *delta)
{
    if (delta_empty(delta))
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add(json, "grants", grants_to_json(&delta->grants));
    json_add(json, "network", host_rules_to_json(&delta->network));
    features_add_json(json, delta->features);
    endpoints_add_json(json, &delta->endpoints);
    return json;
}
