/* A page's rows as a Markdown list. Nothing in a row can become a link, a mention or markup. */
#pragma once

#include "client/aliases.h"

/* The first row is the heading. */
void markdown_row(struct buffer *out, const struct aliases *aliases, const char *label, bool warns,
                  const char *text);
