/* The receipt's `changes`: the files that a run added, modified or deleted. */
#pragma once

#include "receipt/members.h"

enum change_kind {
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
};

struct change {
    const char *path; /* raw bytes: one that is not UTF-8 is also written as `path_hex` */
    enum change_kind kind;
    const char *sha256;
    bool ignored; /* by git */
};

enum {
    CHANGES_LISTED_MAX = 10000
};

struct changes_record {
    uint64_t count;
    bool truncated;
    bool has_ignored; /* git was asked */
    uint64_t ignored;
    const char *ignored_unknown; /* why it gave no answer; not in the receipt */
    struct LIST(struct change) files;
};

extern const struct member changes_members[];

/* NULL gives NULL. */
cJSON *changes_to_json(const struct changes_record *record);
