/* order.h: the way out of a join, which puts rows back in order where they come out of it.
 * The result is the rows that have a left row, by left and then right position, and after them the
 * right-only rows by right position. Each of the two has a sorter, made only if it is needed. */
#ifndef TN_ORDER_H
#define TN_ORDER_H

#include "exec/sort/sorter.h"
#include "join/bundles.h"
#include "join/placement.h"

typedef struct {
    const tn_join_spec *spec;
    const tn_operator *join;
    tn_sink *out;
    tn_sort_stats *stats;
    /* Rows go straight out: they come in order, or need none. Changed only between pipelines. */
    bool direct;
    uint64_t last_left; /* see tn_order_keep_firsts */
    tn_row_layout layouts[2];
    tn_sorter sorters[2];           /* by the side that leads */
    tn_placement *placement;        /* if not NULL, comes before the left's sorter */
    tn_bundles bundles;             /* whose stubs that sorter has */
    const tn_input_extent *extents; /* as last given */
} tn_order;

/* Makes ready for rows out of order that are led by the sides in `sorted`. `extents` are those of
 * the inputs, and `memory` is for the time until draining. */
TN_CHECKED tn_status tn_order_prepare(tn_order *order, const bool sorted[2],
                                      const tn_input_extent extents[2], size_t memory);

/* The same where the right probes a left that is all in the store `left`. */
TN_CHECKED tn_status tn_order_prepare_to_place(tn_order *order, bool sorts_right,
                                               const tn_input_extent extents[2],
                                               const tn_row_store *left, size_t memory);

/* `positions` are those of the leading side's rows. The batch's own are the right's, for pairs. */
TN_CHECKED tn_status tn_order_push(tn_order *order, unsigned worker, tn_side leader,
                                   const uint64_t *positions, tn_batch batch);

/* For a join in which a left row takes only its first match, and the algorithm cannot tell which
 * that is: of each left row's held rows, only the first will be passed on. Padding comes last. */
void tn_order_keep_firsts(tn_order *order);

/* After the last row, if it may have been placed. Unless there still is a placement then, the
 * left's stored rows are no longer needed. */
TN_CHECKED tn_status tn_order_settle(tn_order *order);

/* Passes on all rows that were held back, using `memory`. From then on rows go straight out. */
TN_CHECKED tn_status tn_order_drain(tn_order *order, size_t memory);

void tn_order_destroy(tn_order *order);

/* For a pipeline that ends in tn_order_push: its morsels are the output's if it is direct. */
tn_stage tn_order_stage(const tn_order *order,
                        tn_status (*push)(tn_sink *, unsigned, const tn_batch *));

#endif
