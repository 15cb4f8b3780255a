/* The record, in a run's directory, of what of the run's change is in the workspace. */
#pragma once

#include "changes/journal.h"

enum applied_state {
    APPLIED_NONE,
    APPLIED_PARTLY,
    APPLIED_ALL,
};

enum applied_state applied_state(const char *run_folder);
/* Of a partly applied run, the patch's files that have landed, in the order of path_compare. */
struct strings applied_paths(struct arena *arena, const char *run_folder);

struct applied {
    enum applied_state state;
    /* In the order of strcmp. A file that was merged has the host's version and the merged one. */
    struct steps steps;
    struct move_steps move_steps;   /* the moves that were made: not those of an absent file */
    struct staged_moves left_moves; /* the run's moves that no landing has taken yet */
};

/* What is in that workspace. A record for another workspace counts as none. */
struct applied applied_read(struct arena *arena, const char *run_folder, const char *workspace,
                            const struct stage_record *record);
/* NULL unless that file has landed. */
const struct step *applied_find(const struct applied *applied, const char *path);
/*
 * Adds a step for each of the journal's files and moves. For a reversal they start from the steps
 * of the landings in `earlier`, which is otherwise NULL.
 */
void applied_start_steps(struct journal *journal, const struct applied *earlier);

/*
 * The record once the journal's landing is done, or NULL if nothing is then in place. `rest` is
 * that record without the landing's own steps. It is NULL for a run that lands its whole change.
 */
cJSON *applied_to_json(const struct journal *journal, const struct applied *rest);
/* Replaces the record, or for NULL removes it. It can be repeated. -1 with errno set. */
int applied_publish(const char *run_folder, const cJSON *json);
