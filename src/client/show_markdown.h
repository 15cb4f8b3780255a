/* A page's rows as a Markdown list. Nothing in a row can become a link, a mention or markup. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* A local directory, and what stands in its place. */
struct alias {
    const char *path;
    const char *name;
};

struct aliases LIST(struct alias);

/* The first row is the heading. */
void markdown_row(struct buffer *out, const struct aliases *aliases, const char *label, bool warns,
                  const char *text);
