/*
 * Reads a host repository's loose refs, packed refs and reflogs. Each launch in a repository copies
 * them, and starting git for that would take longer than the launch. Reftables are left to git: see
 * host_refs.h.
 */
#pragma once

#include "base/buffer.h"
#include "git/layout.h"

/* A ref with neither an id nor a target has been deleted. */
struct git_ref {
    const char *name;
    const char *id;     /* in hex */
    const char *target; /* of a symbolic ref */
    size_t age;         /* for git_refs_settle: a later mention has a lower age */
};

/* Sorted by name, HEAD among them. */
struct git_refs LIST(struct git_ref);

int git_refs_read(const struct git_reader *reader, const struct git_layout *layout,
                  struct git_refs *refs);
/* Sorts the refs, keeps only the last mention of each name, and drops the deleted ones. */
void git_refs_settle(struct git_refs *refs);
const struct git_ref *git_refs_find(const struct git_refs *refs, const char *name);
/* The id that a name leads to, or NULL. */
const char *git_refs_resolve(const struct git_refs *refs, const char *name);
/* Appends the refs as packed-refs has them. That format has no HEAD and no symbolic refs. */
void git_refs_print(struct buffer *out, const struct git_refs *refs);

bool git_ref_name_valid(const char *name);
/*
 * Whether the text, which may be NULL, is nothing but hex digits, and so safe as an argument of
 * git.
 */
bool git_id_valid(const char *text);
/* Whether the text starts with exactly as many hex digits as an object's id has. */
bool git_id_starts(const char *text, size_t id_size);

/* Appends to `refs`, which point into `text`, and changes `text`. False for damaged input. */
bool git_packed_refs_parse(struct arena *arena, char *text, size_t id_size, struct git_refs *refs);

struct git_log_entry {
    const char *id;
    const char *message;
    long long time;
};

struct git_log LIST(struct git_log_entry);

/* Appends a reflog's entries, the oldest first. */
void git_log_parse(struct arena *arena, const char *text, size_t id_size, struct git_log *log);
