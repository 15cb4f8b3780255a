#include "client/list_table.h"

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "client/columns.h"
#include "client/history.h"
#include "receipt/usage.h"

#include <sys/param.h>

enum column {
    RUN,
    WHEN,
    OUTCOME,
    FILES,
    APPLIED,
    TIME,
    COST,
    WORKSPACE,
    CHECK,
    TITLE,
    COLUMN_COUNT,
};

enum {
    GAP = 2,
    FORMS = 3,
    PADDED_MAX = 40, /* in a pipe, a longer cell pushes the rest of its own row aside */
};

/* Each cell has its text in ever shorter forms, of which the later ones may be NULL. */
struct run_row {
    const char *cells[COLUMN_COUNT][FORMS];
    bool succeeded;
};

static const struct run_row headings = {.cells = {{"RUN"},
                                                  {"WHEN"},
                                                  {"OUTCOME"},
                                                  {"FILES"},
                                                  {"APPLIED"},
                                                  {"TIME"},
                                                  {"COST"},
                                                  {"WORKSPACE"},
                                                  {"CHECK"},
                                                  {"TITLE"}}};

/* A terminal's width is given out in this order. Each step lets a column grow to so many columns.
 */
static const struct {
    enum column column;
    size_t width;
} shares[] = {
    {RUN, 8},      {OUTCOME, 9},  {TITLE, 16}, {WHEN, 12},      {TITLE, 24}, {APPLIED, 7},
    {OUTCOME, 17}, {COST, 10},    {TITLE, 32}, {WORKSPACE, 12}, {TIME, 12},  {FILES, 9},
    {CHECK, 16},   {OUTCOME, 34}, {TITLE, 50}, {WORKSPACE, 30}, {CHECK, 30},
};

static const char *when_of(struct page *page, const cJSON *summary)
{
    char text[64];
    double seconds;
    struct tm parts;
    if (!time_of(summary, "started_at", &seconds) ||
        !localtime_r(&(time_t){(time_t)seconds}, &parts) ||
        !strftime(text, sizeof text, page->columns ? "%b %e %H:%M" : "%Y-%m-%d %H:%M", &parts))
        return NULL;
    return arena_text(&page->arena, text);
}

static const char *applied_of(const cJSON *summary)
{
    const cJSON *applied = json_get(summary, "applied");
    if (json_get_flag(summary, "partly_applied"))
        return "partly";
    if (!cJSON_IsBool(applied))
        return NULL;
    if (cJSON_IsTrue(applied))
        return "yes";
    return json_get_text(summary, "commit") ? "branch" : "no";
}

static const char *workspace_of(const struct run_table *table, const char *path)
{
    if (!path || !table->page->columns || !table->home[1] || !path_within(path, table->home))
        return path;
    return arena_printf(&table->page->arena, "~%s", path + strlen(table->home));
}

void run_table_add(struct run_table *table, const cJSON *summary)
{
    struct page *page = table->page;
    struct arena *arena = &page->arena;
    const cJSON *cost = json_get(summary, "cost_usd");
    const char *workspace = json_get_text(summary, "folder");
    const uint64_t milliseconds = elapsed_ms(summary);
    uint64_t files;
    struct run_row row = {
        {[RUN] = {run_id_short(text_of(summary, "run_id"))},
         [WHEN] = {when_of(page, summary)},
         [OUTCOME] = {verdict_of(page, summary), json_get_text(summary, "reason"),
                      text_of(summary, "outcome")},
         [FILES] = {json_get_count(summary, "files", &files) ? page_count(page, files) : NULL},
         [APPLIED] = {applied_of(summary)},
         [TIME] = {json_get(summary, "finished_at") ? page_duration(page, milliseconds) : NULL},
         [COST] = {cJSON_IsNumber(cost) ? dollars_text(arena, cost->valuedouble) : NULL},
         [WORKSPACE] = {workspace_of(table, workspace), workspace ? path_name(workspace) : NULL},
         [CHECK] = {typed_command_of(page, json_get(summary, "check"))},
         [TITLE] = {history_title(arena, summary)}},
        json_text_is(summary, "outcome", outcome_name(OUTCOME_SUCCEEDED))};
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char **forms = row.cells[column];
        if (!forms[0] || !*forms[0])
            forms[0] = "-";
        for (size_t i = 0; i < FORMS; i++)
            forms[i] = forms[i] ? page_printable(page, forms[i]) : NULL;
    }
    list_add(arena, &table->rows, arena_copy(arena, row));
    table->succeeded += row.succeeded;
    table->milliseconds += milliseconds;
    if (cJSON_IsNumber(cost))
        table->dollars += cost->valuedouble;
    else if (count_of(summary, "tokens"))
        table->unpriced++;
}

/* The longest form that fits, or else the shortest. */
static const char *form_for(const struct run_row *row, enum column column, size_t width)
{
    const char *text = row->cells[column][0];
    for (size_t i = 1; i < FORMS && columns_of(text) > width; i++)
        text = row->cells[column][i] ?: text;
    return text;
}

static size_t width_needed(const struct run_table *table, enum column column, size_t most)
{
    size_t width = strlen(headings.cells[column][0]);
    list_each (row, &table->rows)
        width = MAX(width, columns_of(form_for(*row, column, most)));
    return MIN(width, most);
}

/* A column that gets no width is left out. */
static void share_width(const struct run_table *table, size_t widths[COLUMN_COUNT])
{
    size_t left = table->page->columns - 1 + GAP;
    for (size_t i = 0; i < COUNT(shares); i++) {
        size_t *width = &widths[shares[i].column];
        const size_t grown = MAX(*width, width_needed(table, shares[i].column, shares[i].width));
        const size_t price = *width ? grown - *width : grown + GAP;
        if (price <= left) {
            left -= price;
            *width = grown;
        }
    }
    if (widths[TITLE])
        widths[TITLE] += left;
}

static enum tone tone_of(const struct run_row *row, enum column column)
{
    if (row == &headings)
        return TONE_LABEL;
    if (column != OUTCOME)
        return TONE_PLAIN;
    return row->succeeded ? TONE_GOOD : TONE_BAD;
}

static void write_row(struct page *page, const struct run_row *row,
                      const size_t widths[COLUMN_COUNT])
{
    size_t spaces = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (!widths[column])
            continue;
        const char *text = row->cells[column][0];
        if (page->columns)
            text = columns_cut(&page->arena, form_for(row, column, widths[column]), widths[column]);
        const size_t padding = widths[column] - MIN(widths[column], columns_of(text));
        const bool is_number = column == FILES || column == TIME || column == COST;
        buffer_printf(page->out, "%*s", (int)(spaces + (is_number ? padding : 0)), "");
        page_append(page, tone_of(row, column), text);
        spaces = GAP + (is_number ? 0 : padding);
    }
    buffer_append_text(page->out, "\n");
}

static void write_total(const struct run_table *table)
{
    struct page *page = table->page;
    struct arena *arena = &page->arena;
    const char *cost = "";
    if (table->dollars > 0)
        cost = arena_printf(arena, ", %s", dollars_text(arena, table->dollars));
    if (table->unpriced)
        cost = arena_printf(arena, "%s, %s with no known price", cost,
                            page_count(page, table->unpriced));
    const char *total = arena_printf(
        arena, "%s, %s succeeded%s, %s", page_plural(page, table->rows.count, "run"),
        page_count(page, table->succeeded), cost, page_duration(page, table->milliseconds));
    page_append(page, TONE_LABEL,
                page->columns ? columns_cut(arena, total, page->columns - 1) : total);
    buffer_append_text(page->out, "\n");
}

void run_table_write(const struct run_table *table)
{
    size_t widths[COLUMN_COUNT] = {0};
    if (table->page->columns)
        share_width(table, widths);
    for (enum column column = 0; column < COLUMN_COUNT && !table->page->columns; column++)
        widths[column] = MIN(width_needed(table, column, SIZE_MAX), PADDED_MAX);
    write_row(table->page, &headings, widths);
    list_each (row, &table->rows)
        write_row(table->page, *row, widths);
    if (table->rows.count)
        write_total(table);
}
