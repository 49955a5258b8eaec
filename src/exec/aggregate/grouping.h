/* grouping.h: groups the rows that are pushed into it, within its memory. It goes by rounds:
 * 1. Each worker aggregates into a table of its own, and empties that into a partitioned store of
 *    partial rows whenever it is full, and at the end.
 * 2. Each worker merges one partition at a time, and emits it as a morsel. Tables that are small
 *    beside the memory, and never filled, are merged without the store.
 * 3. A partition whose groups did not fit a table is the input of a round of its own. */
#ifndef TN_GROUPING_H
#define TN_GROUPING_H

#include "exec/aggregate/partial_store.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_group_table table;
    tn_group_table merged; /* of a partition, where the tables are merged in place */
    size_t most_groups;    /* before the table is emptied */
    size_t rows;           /* taken since `most_groups` was chosen */
    size_t pause;          /* for this many rows, no large table is tried */
    tn_column *key_columns;
    tn_key_encoder encoder;
    tn_row_decoder partials;
    tn_column *results;
    char *computed;
    size_t partition; /* claimed */
    tn_buffer loaded;
} tn_grouping_worker;

typedef struct {
    tn_partial_store store;
    bool is_put_off[TN_MAX_PARTITIONS];
} tn_grouping_round;

typedef struct {
    tn_context *ctx;
    const tn_recipe *recipe;
    tn_aggregate_stats *stats;
    size_t memory, store_peak;
    double expected_rows;
    tn_row_layout layout;
    tn_arena arena;
    tn_grouping_worker *workers;
    tn_grouping_round first_round;
} tn_grouping;

/* It is safe to destroy the grouping whether or not this fails, and while it is zeroed. Destroying
 * it adds its peak to the stats. */
TN_CHECKED tn_status tn_grouping_init(tn_context *ctx, tn_grouping *grouping,
                                      const tn_recipe *recipe, size_t memory, tn_estimate input,
                                      double expected_groups, tn_aggregate_stats *stats);
void tn_grouping_destroy(tn_grouping *grouping);

/* Takes input rows, which were made distinct in the column `distinct` or else TN_NO_INPUT. */
TN_CHECKED tn_status tn_grouping_push(tn_grouping *grouping, unsigned worker, const tn_batch *batch,
                                      size_t distinct);

/* After the last push, on the thread that runs the query. */
TN_CHECKED tn_status tn_grouping_emit(tn_grouping *grouping, tn_sink *sink);

#endif
