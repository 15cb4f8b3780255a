/*
 * Reads commits and their changes with the caller's git. No file of the working tree and no setting
 * for diffs has a say, since a pull request could bring its own.
 */
#pragma once

#include "base/digest.h"
#include "git/dialogue.h"
#include "git/host.h"

struct commit {
    const char *id;
    const char *tree;
    struct strings parents;
    const char *message;
};

struct commit_reader {
    struct host_git git; /* runs in the git directory */
    const char *empty_tree;
    const char *shallow; /* the commits whose parents the clone lacks, one a line; NULL for none */
    /*
     * commit_judge keeps its latest whole commit, so that each follow-up does not judge all before
     * it.
     */
    const char *last_whole;
    const char *last_base;
    struct git_dialogue objects;
    struct git_dialogue differ;
};

/* Finds the repository that holds `directory`. All the functions below report to `error`. */
int commit_reader_open(struct commit_reader *reader, struct arena *arena, const char *directory,
                       struct error *error);
void commit_reader_release(struct commit_reader *reader);

int commit_read(struct commit_reader *reader, struct arena *arena, const char *id,
                struct commit *commit);
/* Whether the clone is too shallow to show the commit's parents. */
bool commit_is_cut_off(const struct commit_reader *reader, const struct commit *commit);
/* The digest that git/patch_lines.h describes, of the change from one tree to another. */
int commit_reader_digest(struct commit_reader *reader, const char *from, const char *to,
                         struct digest *lines);

enum remerge {
    REMERGE_FAILED = -1,
    REMERGE_SAME,
    REMERGE_OTHER, /* git's own merge of the parents gives another tree, or a conflict */
    REMERGE_TOO_SHALLOW,
};

enum remerge commit_remerge(struct commit_reader *reader, const struct commit *merge);
