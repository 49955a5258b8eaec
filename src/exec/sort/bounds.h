/* bounds.h: the ranges of keys that a sorter's partitions take. */
#ifndef TN_BOUNDS_H
#define TN_BOUNDS_H

#include "exec/sort/sort_key.h"

/* The key that `fraction` of the rows are expected to lie below. It must not fall as `fraction`
 * rises. A poor answer costs time only. */
typedef tn_sort_key tn_quantile_fn(const void *argument, double fraction);

/* The keys of some rows, in order. No two are the same. */
typedef struct {
    tn_whole_key *keys;
    size_t count;
} tn_sort_sample;

void tn_order_sample(tn_sort_sample sample);

/* Zeroed, it can be freed. */
typedef struct {
    tn_arena arena;
    size_t partitions;
    /* The least key of each partition, or its summary. Their number is a power of two. */
    tn_sort_key *numbers;
    size_t number_count;
    tn_whole_key *keys; /* the same in full; NULL unless keys are bytes */
    tn_text prefix;     /* what the sampled keys all begin with; a summary is what follows it */
} tn_bounds;

TN_CHECKED tn_status tn_bounds_by_quantile(tn_context *ctx, tn_bounds *bounds, size_t partitions,
                                           tn_quantile_fn *quantile, const void *argument);

/* There are no more partitions than keys. If there are several, none takes all the keys. */
TN_CHECKED tn_status tn_bounds_by_sample(tn_context *ctx, tn_bounds *bounds, size_t partitions,
                                         tn_sort_sample sample, bool by_bytes);

void tn_bounds_free(tn_context *ctx, tn_bounds *bounds);

/* These find each row's partition. `partitions` starts zeroed. */
void tn_bounds_place_numbers(const tn_bounds *bounds, const tn_batch *batch, uint16_t *partitions);

/* Also makes the keys that the rows are stored with. */
void tn_bounds_place_bytes(const tn_bounds *bounds, const tn_batch *batch, uint16_t *partitions,
                           tn_keys *keys);

#endif
