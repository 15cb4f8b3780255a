/*
 * A host repository's loose and packed refs, and its reflogs. Each launch in a repository copies
 * them, and starting git for that would take longer than the launch. Git reads reftables.
 */
#pragma once

#include "base/buffer.h"
#include "git/layout.h"

/* With neither an id nor a target, it stands for a ref that was deleted. */
struct git_ref {
    const char *name;
    const char *id;     /* in hex */
    const char *target; /* of a symbolic ref */
    size_t age;         /* 0 for the latest word on this name */
};

/* Sorted by name, HEAD among them. */
struct git_refs LIST(struct git_ref);

int git_refs_read(const struct git_reader *reader, const struct git_layout *layout,
                  struct git_refs *refs);
/* Sorts them, keeps each name's last mention, and drops deleted ones. */
void git_refs_settle(struct git_refs *refs);
const struct git_ref *git_refs_find(const struct git_refs *refs, const char *name);
/* The id that a name leads to, or NULL. */
const char *git_refs_resolve(const struct git_refs *refs, const char *name);
/* In the format of packed-refs, which has no place for HEAD or symbolic refs. */
void git_refs_print(struct buffer *out, const struct git_refs *refs);

bool git_ref_name_valid(const char *name);
/* Whether the text starts with an id and no further digit. */
bool git_id_starts(const char *text, size_t id_size);

/* Appends to `refs`, and keeps and cuts up the text. False for damaged input. */
bool git_packed_refs_parse(struct arena *arena, char *text, size_t id_size, struct git_refs *refs);

struct git_log_entry {
    const char *id;
    const char *message;
    long long time;
};

struct git_log LIST(struct git_log_entry);

/* Appends a reflog's entries, the oldest first. */
void git_log_parse(struct arena *arena, const char *text, size_t id_size, struct git_log *log);
