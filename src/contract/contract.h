/* Contracts, boundary files, ceilings and policies as typed values. Paths stay as written. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "contract/hosts.h"

#include <math.h>

enum {
    DOCUMENT_BYTES_MAX = 1024 * 1024,
    GRANTS_MAX = 10000,
};

/* In rising order; ACCESS_NONE is never written in a grant. */
enum access {
    ACCESS_NONE,
    ACCESS_READ,
    ACCESS_WRITE,
};

enum scope {
    SCOPE_SUBTREE,
    SCOPE_EXACT,
};

struct grant {
    const char *path;
    enum access access;
    enum scope scope;
    bool optional;
};

struct grants LIST(struct grant);

/* From the strongest to the weakest. */
enum boundary_kind {
    KIND_MANAGED,
    KIND_EXTERNAL,
    KIND_BYPASS,
};

enum base_policy {
    POLICY_WORKSPACE_WRITE,
    POLICY_READ_ONLY,
};

enum git_mode {
    GIT_PRIVATE,
    GIT_READ_ONLY,
};

enum on_blocked {
    BLOCKED_REJECT,
    BLOCKED_RECORD,
};

struct boundary {
    enum boundary_kind kind;
    uint64_t revision;
    enum base_policy policy;
    struct strings include;
    struct grants grants;
    struct strings deny;
    struct strings protect;
    enum git_mode git;
    struct host_rules network;
    enum on_blocked on_blocked;
};

/* What a launch needs, or what a boundary lacks. */
struct delta {
    struct grants grants;
    struct host_rules network;
};

struct needs {
    struct delta delta;
    bool has_revision;
    uint64_t revision;
};

enum limit {
    LIMIT_WALL_SECONDS,
    LIMIT_IDLE_SECONDS,
    LIMIT_GRACE_SECONDS,
    LIMIT_OUTPUT_BYTES,
    LIMIT_MEMORY_BYTES,
    LIMIT_PROCESSES,
    LIMIT_TMP_BYTES,
    LIMIT_TOKENS,
    LIMIT_COUNT,
};

struct limits {
    double value[LIMIT_COUNT]; /* INFINITY where there is no limit */
    bool given[LIMIT_COUNT];
};

enum provider_api {
    API_UNSET,
    API_ANTHROPIC,
    API_OPENAI,
    API_GEMINI,
};

struct provider {
    enum provider_api api;
    const char *url;
    const char *key_env;
    const char *key_file;
    struct strings models; /* empty allows any */
    bool server_tools;
    bool allow_incomplete_usage;
};

/* A value that a document holds, or else names the file of. Both are NULL if it is left out. */
struct inline_or_file {
    const cJSON *value;
    const char *path;
};

struct agent {
    const char *lane;
    const char *model;
    const char *effort;
    const char *prompt;
    const char *prompt_file;
    const struct strings *instructions; /* NULL stands for the lane's usual files */
    const char *executable;
    const char *version;
    struct inline_or_file output_schema;
    uint64_t max_turns; /* 0 if there is no limit */
    const char *state;
    const char *resume;
};

struct accept {
    struct strings command;
    bool require_changes;
};

struct named_text {
    const char *name;
    const char *text;
};

struct named_texts LIST(struct named_text);

enum stdin_mode {
    STDIN_INHERIT,
    STDIN_CLOSED,
};

struct contract {
    struct arena arena;
    cJSON *json;
    const char *id;
    struct strings command;
    const struct agent *agent;
    const char *executable_sha256;
    const char *workspace;
    const char *cwd;
    struct named_texts links;
    struct named_texts env;
    struct strings pass_env;
    enum stdin_mode stdin_mode;
    const char *boundary_file; /* if set, `boundary` holds only defaults */
    struct boundary boundary;
    struct needs needs;
    const struct provider *provider;
    struct limits limits;
    bool record_changes;
    const struct accept *accept;
};

struct ceiling {
    struct boundary boundary;
    struct limits limits;
    const struct provider *provider;
    struct strings pass_env;
    const char *approver;
    bool rejects_blocked; /* it spells out `on_blocked: reject` */
};

/* A file in policies/. Its paths and values may start with `~/`. */
struct policy {
    struct strings include;
    struct grants grants;
    struct strings deny;
    struct strings protect;
    struct named_texts env;
};

/* Public names, indexed by the enums above and ended by NULL. */
extern const char *const access_names[];
extern const char *const scope_names[];
extern const char *const kind_names[];
extern const char *const policy_names[];
extern const char *const git_mode_names[];
extern const char *const on_blocked_names[];
extern const char *const api_names[];
extern const char *const limit_names[];

/* Reads a document's bytes, from stdin for "-". Too many of them are invalid_contract. */
int document_read(const char *path, struct buffer *bytes, struct error *error);

/* Errors are invalid_contract, with the place, the cause and the fix. */
struct contract *contract_parse(const char *bytes, size_t size, struct error *error);
void contract_release(struct contract **contract);
int boundary_parse(struct arena *arena, const struct buffer *bytes, struct boundary *boundary,
                   struct error *error);
int ceiling_parse(struct arena *arena, const struct buffer *bytes, struct ceiling *ceiling,
                  struct error *error);
int policy_parse(struct arena *arena, const struct buffer *bytes, struct policy *policy,
                 struct error *error);
int delta_parse(struct arena *arena, const struct buffer *bytes, struct delta *delta,
                struct error *error);

static inline bool delta_empty(const struct delta *delta)
{
    return !delta->grants.count && !delta->network.count;
}

cJSON *grant_to_json(const struct grant *grant);
cJSON *grants_to_json(const struct grants *grants);
cJSON *host_rules_to_json(const struct host_rules *rules);
/* `{grants, network}`, or NULL for an empty delta. */
cJSON *delta_to_json(const struct delta *delta);
