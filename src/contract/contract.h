/* Contracts, boundary files, ceilings and policies as typed values. Paths stay as written. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "contract/endpoints.h"
#include "contract/features.h"
#include "contract/hosts.h"
#include "contract/kind.h"
#include "contract/provider.h"

#include <math.h>

enum {
    DOCUMENT_BYTES_MAX = 1024 * 1024,
    GRANTS_MAX = 10000,
};

/* A set of rights. They have no order: compare two sets with access_includes. */
enum access {
    ACCESS_NONE = 0, /* never written in a grant */
    MAY_READ = 1 << 0,
    MAY_WRITE = 1 << 1,
    MAY_CONNECT = 1 << 2, /* to the Unix socket at that path */
    MAY_SCRATCH = 1 << 3, /* change what the run itself sees */

    ACCESS_READ = MAY_READ,
    ACCESS_CONNECT = MAY_READ | MAY_CONNECT,
    ACCESS_SCRATCH = MAY_READ | MAY_SCRATCH,
    ACCESS_WRITE = ACCESS_SCRATCH | MAY_WRITE,
};

static inline bool access_includes(enum access held, enum access needed)
{
    return (held & needed) == needed;
}

/* The name of the narrowest access that a grant can have and that includes these rights. */
const char *access_name(enum access access);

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

/* An array whose entries are paths, or {"glob": PATTERN}. */
struct path_list {
    struct strings paths;
    struct strings globs;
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
    struct path_list deny;
    struct path_list protect;
    enum git_mode git;
    struct host_rules network;
    enum on_blocked on_blocked;
    struct endpoints endpoints;
    unsigned features;
};

/* What a launch needs, or what a boundary lacks. */
struct delta {
    struct grants grants;
    struct host_rules network;
    struct endpoints endpoints;
    unsigned features;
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
    LIMIT_COST_USD,
    LIMIT_CPU_SECONDS,
    LIMIT_DISK_BYTES,
    LIMIT_COUNT,
};

struct limits {
    double value[LIMIT_COUNT]; /* INFINITY where there is no limit */
    bool given[LIMIT_COUNT];
};

/* A value that a document holds, or else names the file of. Both are NULL if it is left out. */
struct inline_or_file {
    const cJSON *value;
    const char *path;
};

struct named_text {
    const char *name;
    const char *text;
};

struct named_texts LIST(struct named_text);

/* It has a command, a socket or a service. */
struct mcp_server {
    const char *name;
    struct strings command;
    struct named_texts env;
    const char *socket;
    const char *service; /* a name in the boundary's `services` */
};

struct mcp_servers LIST(struct mcp_server);

enum delegation {
    DELEGATION_DENY,
    DELEGATION_ALLOW,
};

enum on_mismatch {
    MISMATCH_REJECT,
    MISMATCH_RECORD,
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
    enum on_mismatch on_usage_mismatch;
    struct mcp_servers mcp;
    struct strings skills;
    enum delegation delegation;
    bool interactive;
};

enum required_changes {
    CHANGES_OPTIONAL,
    CHANGES_ANY,
    CHANGES_UNIGNORED,
};

enum checked_files {
    ON_TREE,
    ON_COMMIT,
};

struct accept {
    struct strings command;
    enum required_changes require_changes;
    enum checked_files on;
    struct path_list pristine;
    bool pristine_given;
};

enum observed {
    OBSERVE_COMMANDS = 1 << 0,
    OBSERVE_DENIALS = 1 << 1,
};

enum stdin_mode {
    STDIN_INHERIT,
    STDIN_CLOSED,
};

enum stage_mode {
    STAGE_NONE,
    STAGE_KEEP,
    STAGE_APPLY,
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
    enum stage_mode stage;
    bool stage_given;
    unsigned observe; /* a set of `enum observed` */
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

/* What the defaults go by, as patterns for authority/names.h. */
struct policy_names {
    struct strings protect;        /* what runs without being asked; these are plain paths */
    struct strings credentials;    /* files that are hidden unless git tracks them */
    struct strings dependencies;   /* directories of installed packages */
    struct strings builds;         /* those that hold packages or built files if git ignores them */
    struct strings check_files;    /* tests, and the files that say how to run them */
    struct strings check_settings; /* those that change a check merely by being there */
    struct strings packages; /* directories that an installer may fill with links to its store */
    struct strings tool_settings; /* glob(3) paths of toolchains' files that may hold a token */
    struct strings inspectors;    /* programs that judge the files they are given, and run none */
};

/* A file in policies/. Its paths and values may start with `~/`. */
struct policy {
    struct strings include;
    struct grants grants;
    struct strings deny;
    struct policy_names names;
    struct named_texts env;
};

/* Public names, indexed by the enums above and ended by NULL. */
extern const char *const scope_names[];
extern const char *const policy_names[];
extern const char *const git_mode_names[];
extern const char *const on_blocked_names[];
extern const char *const limit_names[];

/* With one of these, other code would run under a qualified CLI's name. */
bool variable_loads_code(const char *name);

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

/* The name of a limit that only the gateway can keep, if one is set; or NULL. */
const char *limits_budget_name(const struct limits *limits);

static inline bool delta_empty(const struct delta *delta)
{
    return !delta->features && !delta->grants.count && !delta->network.count &&
           endpoints_empty(&delta->endpoints);
}

cJSON *grant_to_json(const struct grant *grant);
/* For a contract or a boundary file, where the path must read back byte for byte. */
cJSON *grant_to_document(const struct grant *grant);
cJSON *grants_to_json(const struct grants *grants);
cJSON *host_rules_to_json(const struct host_rules *rules);
/* `{grants, network}`, or NULL for an empty delta. */
cJSON *delta_to_json(const struct delta *delta);
