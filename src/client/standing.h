/* Decides whether a commit is the change that its proof is for. */
#pragma once

#include "client/commit_reader.h"
#include "client/trailer.h"

enum standing {
    STANDING_EXACT,
    STANDING_REBASED, /* the same lines on another base */
    STANDING_PART,
    STANDING_PLAIN_MERGE,
    STANDING_EDITED_MERGE,
    STANDING_UNPROVEN,
    STANDING_TOO_SHALLOW,
    STANDING_OTHER_CHANGE,
    STANDING_OTHER_KEY,
    STANDING_FORGED,
};

struct judged_commit {
    struct arena arena;
    struct commit commit;
    enum standing standing;
    const char *text;   /* that standing, for people; it is not escaped */
    struct proof proof; /* if it is authentic */
    const char *base;   /* the commit that the proof's change starts from; NULL before the first */
};

/* With NULL for the keys, no signature is checked. Release `judged` even after an error. */
int commit_judge(struct commit_reader *reader, const struct public_keys *keys, const char *id,
                 struct judged_commit *judged);
void judged_commit_release(struct judged_commit *judged);
/* Whether the commit holds its proof's change, and for the second function also some of it. */
bool standing_is_whole(enum standing standing);
bool standing_fits_proof(enum standing standing);
