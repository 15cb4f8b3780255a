/* A page's rows as a Markdown list. Nothing in a row can become a link, a mention or markup. */
#pragma once

#include "client/show_page.h"

/* The first row is the heading. */
void markdown_row(struct page *page, enum tone tone, const char *text);
