/* placement.h: puts rows that come in the right's order into the left's, without comparing any.
 * A worker files them in runs, each grouped by ranges of left rows. A range is then collected from
 * all runs in their order, and one counting pass, which is stable, puts it in place.
 * Nothing is spilled: rows that outgrow the memory all go to a sorter instead. */
#ifndef TN_PLACEMENT_H
#define TN_PLACEMENT_H

#include "exec/sort/sorter.h"
#include "join/keyed_input.h"

typedef struct tn_placement tn_placement;

/* Whether a join that hashes a left of so many rows is expected to manage with this. */
bool tn_placement_suits(const tn_join_spec *spec, double left_rows, size_t memory);

/* The part of a placement's memory that it leaves for the sorter. */
static inline size_t tn_placement_sort_memory(size_t memory) { return memory / 8 * 3; }

/* `sorter` is for the join's rows, by left and then right position. The left's rows stay in
 * `stored` while this lasts. NULL if memory ran out. */
tn_placement *tn_placement_new(const tn_join_spec *spec, tn_sorter *sorter, tn_input_extent left,
                               const tn_row_store *stored, size_t memory);
void tn_placement_free(tn_placement *self); /* accepts NULL */

/* `positions` are the left rows'. The batch's own are the right's, unless its rows are padded. */
TN_CHECKED tn_status tn_placement_add(tn_placement *self, unsigned worker,
                                      const uint64_t *positions, const tn_batch *batch);

/* After the last row. If `*fits` is false, the sorter has them all. */
TN_CHECKED tn_status tn_placement_settle(tn_placement *self, bool *fits);

/* Pushes all rows in order, if they fit. */
TN_CHECKED tn_status tn_placement_drain(tn_placement *self, tn_sink *sink, tn_sort_stats *stats);

#endif
