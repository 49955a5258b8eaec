/* lookup.h: finds the partners of an index join's outer rows, a batch at a time. */
#ifndef TN_JOIN_INDEX_LOOKUP_H
#define TN_JOIN_INDEX_LOOKUP_H

#include "btree/cursor.h"
#include "join/index/inner.h"

typedef struct {
    const tn_inner *inner;
    const tn_tree *tree;
    const size_t *keys; /* which of the join's keys its leading columns are */
    size_t key_count;
    size_t memory; /* for each worker's cache of pages */
} tn_lookup_plan;

/* One worker's. Zeroed, it is ready. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_tree_cursor cursor;
    char key[TN_TREE_KEY_ROOM + TN_SLACK];
    tn_places places;               /* that are found and not yet read */
    uint16_t owners[TN_BATCH_ROWS]; /* the outer row of each */
    tn_inner_reader reader;
    tn_buffer stored;
} tn_lookup;

void tn_lookup_free(tn_context *ctx, tn_lookup *lookup);

/* Only reads the pages that joining the batch would. TN_STOP if one is damaged. */
TN_CHECKED tn_status tn_lookup_check(tn_lookup *lookup, const tn_lookup_plan *plan,
                                     const tn_batch *batch);

/* Emits all that comes of the batch. */
TN_CHECKED tn_status tn_lookup_join(tn_lookup *lookup, const tn_lookup_plan *plan, unsigned worker,
                                    const tn_batch *batch);

#endif
