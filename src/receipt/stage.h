/* The receipt's `stage`: a staged run's patch, and all that is needed to land it safely. */
#pragma once

#include "receipt/members.h"

#define STAGE_PATCH_NAME "changes.patch"

/* The kinds of file that a patch can carry, numbered as git does. */
enum file_mode {
    FILE_ABSENT = 0,
    FILE_PLAIN = 0100644,
    FILE_EXECUTABLE = 0100755,
    FILE_LINK = 0120000,
};

struct file_version {
    enum file_mode mode;
    struct digest digest; /* of the contents, or of a symlink's target; empty if it is absent */
};

struct staged_file {
    const char *path; /* raw bytes, relative to the workspace */
    struct file_version before;
    struct file_version after;
    bool host_changed;  /* and `after` does not take that into account, so it must not land */
    bool outside_patch; /* it lands as an exact copy of a file that no receipt lists */
    const struct file_contents *held; /* the `after` version, if a landing takes it from memory */
};

/* In the order of strcmp. */
struct staged_files LIST(struct staged_file);

/* A file or directory of the host's that no patch may hold, and that a landing renames. */
struct staged_move {
    const char *from;
    const char *to; /* NULL for the pointer of a submodule that the run removed */
};

/* In the order of path_compare, by `from`. */
struct staged_moves LIST(struct staged_move);

/* The start of the name of the directory that gets the host's files which are in a patch's way. */
#define SET_ASIDE_PREFIX ".tallybox-kept-"

struct left_out {
    const char *path;
    const char *kind;
};

enum hold_cause {
    HELD_PROTECTED,
    HELD_CHECK, /* the check fails with its own files as they were */
    /* These two are among the run's ignored files, which wait in any case. */
    HELD_IGNORED,    /* a protected path */
    HELD_CREDENTIAL, /* it would replace a file of the user's that the run could not see */
};

/* A change that lands only when the user names it. */
struct held_file {
    const char *path;
    enum hold_cause cause;
};

struct held_files LIST(struct held_file);

struct stage_record {
    const char *patch;
    struct digest digest;
    const char *workspace;
    const char *branch; /* the ref that the host's HEAD named at launch, or NULL */
    bool copied;        /* all of the workspace was copied, so the run had no overlay */
    bool sha256_ids;    /* the patch names its blobs by SHA-256 */
    bool applied;       /* by the run itself */
    uint64_t since_us;  /* the run, or its check, saw all that the host had written by this time */
    struct staged_files files;
    struct strings merged;    /* the host edited these too, and the patch keeps both edits */
    struct strings conflicts; /* the same, but the edits cannot be merged */
    struct strings changed_since_check; /* tracked files outside the patch; the first ones */
    struct staged_moves moves;
    struct held_files review;
    struct strings closed;                 /* denied and protected paths, relative */
    struct LIST(struct left_out) left_out; /* the first ones */
    uint64_t left_out_count;
};

bool file_version_equal(const struct file_version *left, const struct file_version *right);
/* What a `left_out` entry's kind means, for people. */
const char *left_out_text(const char *kind);

cJSON *staged_files_to_json(const struct staged_files *files);
/* False for anything that staged_files_to_json would not write. It does not judge the paths. */
bool staged_files_from_json(struct arena *arena, const cJSON *json, struct staged_files *files);

cJSON *staged_moves_to_json(const struct staged_moves *moves);
/* The same for moves. NULL gives none. */
bool staged_moves_from_json(struct arena *arena, const cJSON *json, struct staged_moves *moves);

cJSON *staged_paths_to_json(const struct strings *paths);
/* The same for paths. NULL gives none. */
bool staged_paths_from_json(struct arena *arena, const cJSON *json, struct strings *paths);

extern const struct member stage_members[];

/* NULL gives NULL. */
cJSON *stage_to_json(const struct stage_record *record);
/* Reads all but `left_out`, of which it keeps the count. */
bool stage_from_json(struct arena *arena, const cJSON *json, struct stage_record *record);
