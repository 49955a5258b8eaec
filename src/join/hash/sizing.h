/* sizing.h: how a hash join divides its memory, and how much it would need.
 * The join acts on these figures, the planner costs by them, and ANALYZE advises from them. */
#ifndef TN_SIZING_H
#define TN_SIZING_H

#include "exec/store/row_store.h"

/* Stored rows. */
typedef struct {
    double rows, bytes;
    bool is_guess;
} tn_load;

static inline double tn_load_row_size(tn_load load) {
    return load.rows >= 1 ? load.bytes / load.rows : 0;
}

/* The memory that a load takes with its hash table. */
double tn_load_footprint(tn_load load);

typedef struct {
    tn_store_shape shape;
    size_t filter_bytes;
    size_t limit; /* for rows and table: the memory less the filter and the buffers for reading */
    bool fits;
} tn_round_layout;

/* The first round reads the inputs and has a filter. Later ones read spilled partitions. */
tn_round_layout tn_round_layout_for(const tn_context *ctx, size_t memory, tn_load build,
                                    bool is_first);

/* The part of a join's memory that its rounds get. Keeping order takes the rest. */
size_t tn_hash_memory(size_t memory, tn_load build, bool ordered);

/* What a run found out about its sizes. */
typedef struct {
    size_t memory;
    bool ordered;
    tn_load expected; /* of the build side: what a second run would plan by too */
    tn_load build, smaller;
    tn_load hot; /* the part of the smaller side that has one key */
} tn_hindsight;

/* The settings with which the join would have spilled only once, or else not at all. */
tn_resources tn_resources_for(const tn_context *ctx, const tn_hindsight *seen, bool one_pass);

#endif
