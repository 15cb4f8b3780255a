/*
 * Parses what the scripts in confined/ print: one record a line, as a word and its values. Git has
 * read a run's files to produce them, so every value is checked.
 */
#pragma once

#include "git/refs.h"

struct git_records {
    const char *head;       /* "head ID"; NULL on a branch without commits */
    const char *branch;     /* "branch NAME"; NULL if HEAD is detached */
    struct git_refs refs;   /* "ref ID NAME" and "symref TARGET NAME" */
    struct git_refs origin; /* "origin ID NAME": what a kept directory began with */
    struct git_log stashes; /* "stash ID TIME MESSAGE", the oldest first */
    struct strings modules; /* "module PATH": a git directory inside this one */
    bool stale;
    bool dirty;
    bool clean;
};

/* The records point into `text`, which is changed. False if a line is malformed. */
bool git_records_parse(struct arena *arena, char *text, size_t id_size,
                       struct git_records *records);
