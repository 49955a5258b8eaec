/* placement.h: puts rows that come in the right's order into the left's, without comparing any.
 * It takes rows of a few integers, such as the row numbers of tables in memory, or rows whose right
 * columns are raw text. A worker files them in runs, each grouped by ranges of left rows. A range
 * is then collected from all runs in their order, and one counting pass, which is stable, puts it
 * in place. Nothing is spilled. */
#ifndef TN_PLACEMENT_H
#define TN_PLACEMENT_H

#include "exec/sort/sorter.h"
#include "join/keyed_input.h"

typedef struct tn_placement tn_placement;

/* Whether a join that hashes the left, which has that many rows, is expected to manage with this.
 * Its right input can then be read again, in case it does not. */
bool tn_placement_suits(const tn_join_spec *spec, double left_rows, size_t memory);

/* The bytes of text that are held for each row of such a join, or 0 if it has only integers. */
double tn_placement_text_size(const tn_join_spec *spec);

/* `schema` is the join's. The left's rows stay in `stored` until this has drained. NULL if memory
 * ran out. */
tn_placement *tn_placement_new(const tn_join_spec *spec, tn_schema schema, tn_input_extent left,
                               const tn_row_store *stored, size_t memory);
void tn_placement_free(tn_placement *self); /* accepts NULL */

/* `positions` are the left rows'. The batch's own are the right's, unless its rows are padded. */
TN_CHECKED tn_status tn_placement_add(tn_placement *self, unsigned worker,
                                      const uint64_t *positions, const tn_batch *batch);

/* Files the rows so far. `*fits` is false if they were too many, and some have been dropped. */
TN_CHECKED tn_status tn_placement_settle(tn_placement *self, bool *fits);

/* Pushes all rows in order. Since it was found to fit, only padded rows have been added. */
TN_CHECKED tn_status tn_placement_drain(tn_placement *self, tn_sink *sink, tn_sort_stats *stats);

#endif
