/*
 * Turns a working file's bytes into those that git would store, as for CRLF or Git LFS. It asks a
 * confined git, and only where a .gitattributes file or a setting could apply. It runs no filter.
 */
#pragma once

#include "changes/view.h"
#include "git/dialogue.h"

struct converter {
    const struct view *view; /* has the .gitattributes files */
    struct git_storage storage;
    struct arena arena;
    const char *directory; /* the last one whose attributes were copied, or NULL */
    struct git_scratch *scratch;
    struct git_dialogue attributes;
    struct git_dialogue hasher;
    struct git_dialogue objects;
};

/*
 * `path` is relative to the repository's root. Returns 1 and fills `stored` if git would store
 * other bytes, 0 if not, and -1 with an error. It is quickest for paths in sorted order.
 */
int converter_store(struct converter *converter, const char *path, const struct buffer *bytes,
                    bool keeps_crlf, struct buffer *stored, struct error *error);
void converter_release(struct converter *converter);
