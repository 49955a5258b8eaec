/* descent.h: goes down a run that may be on disk, over the rows that are within some limits. */
#ifndef TN_DESCENT_H
#define TN_DESCENT_H

#include "join/offers.h"
#include "join/range/block_reaches.h"

typedef struct {
    tn_text head;
    tn_text ceiling, floor; /* where there is none, above or below all bounds */
} tn_range_limits;

typedef struct {
    tn_row *row; /* NULL after the last */
    tn_text tail, reach;
} tn_range_row;

/* One worker's. Zeroed, it can be freed. */
typedef struct {
    const tn_block_reaches *block_reaches; /* NULL unless the rows are intervals */
    tn_context *ctx;
    const tn_row_layout *layout;
    size_t reach_column;
    tn_run_reader walker; /* for the blocks before the seeker's, so that that only moves on */
    tn_buffer sought;
    tn_range_limits limits;
    const tn_run_block *block;
    uint64_t number;   /* of that block */
    size_t end;        /* of its rows that are still to come */
    uint64_t loads;    /* of blocks from disk */
    tn_offers *holder; /* is flushed before the rows that it may hold go */
} tn_descent;

tn_descent tn_descent_of(const tn_sweep *sweep, const tn_sorted_run *run,
                         const tn_block_reaches *block_reaches, tn_offers *holder);
void tn_descent_free(tn_descent *descent);

/* Moves `seeker`, a reader of the same run, to the ceiling. It must stay there for the descent. */
TN_CHECKED tn_status tn_descent_start(tn_descent *descent, tn_run_reader *seeker,
                                      tn_range_limits limits);
TN_CHECKED tn_status tn_descent_next(tn_descent *descent, tn_range_row *next);

#endif
