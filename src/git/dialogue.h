/*
 * A git that keeps running and answers one question after another, which spares a start for each.
 */
#pragma once

#include "git/runner.h"

#include <stdio.h>

struct git_dialogue {
    struct git_process process;
    FILE *answers; /* NULL until the first question */
};

/* Starts `call` for the first question, and sends the bytes. Read the reply from `answers`. */
int git_dialogue_ask(struct git_dialogue *dialogue, const struct git_call *call,
                     const void *question, size_t size, struct error *error);
/* The reply up to the next `end`, without that. NULL with an error. */
char *git_dialogue_read(struct git_dialogue *dialogue, struct arena *arena, char end,
                        struct error *error);
/* Call where a reply stops short. Ends git, sets the error from its messages, and returns -1. */
int git_dialogue_fail(struct git_dialogue *dialogue, struct error *error);
void git_dialogue_release(struct git_dialogue *dialogue);

/*
 * Appends an object's bytes, through `git cat-file --batch` in the place that `where` names.
 * Returns 1, or 0 if there is no such object, or -1 with an error.
 */
int git_object_read(struct git_dialogue *dialogue, struct git_call where, const char *id,
                    size_t most, struct buffer *bytes, struct error *error);

/* Appends a path in the C quoting that git reads wherever it takes one path a line. */
void git_append_quoted(struct buffer *out, const char *path);
