/* streaming.h: lets an outer input that seems sorted go past the inner rows as it comes.
 * The order is only hoped for. A row that breaks it finds its partners all the same, and wastes
 * some work. Once sorting would have been cheaper, all later morsels are left to a sorter. */
#ifndef TN_STREAMING_H
#define TN_STREAMING_H

#include "join/sweep.h"

/* Waste is counted in rows that are read in vain. Sorting a row costs about this many. */
#define TN_READS_PER_SORT 4

typedef struct {
    /* Emits all that the batch gives, and sets `*waste`. */
    tn_status (*join)(void *algorithm, unsigned worker, const tn_batch *batch, uint64_t *waste);
    void *algorithm;
    bool in_order;      /* it gives each row its partners in their input's order */
    uint64_t allowance; /* of waste, besides what sorting the outer rows would cost */
    tn_sink *rest;
} tn_streaming;

/* Runs the outer input. Sets `*has_rest` if any morsels went to `rest`. */
TN_CHECKED tn_status tn_stream_outer(tn_sweep *sweep, tn_streaming how, bool *has_rest);

#endif
