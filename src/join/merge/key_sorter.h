/* key_sorter.h: sorts one of a sweep's inputs by normalised keys, and ties by position. */
#ifndef TN_KEY_SORTER_H
#define TN_KEY_SORTER_H

#include "join/merge/normal_key.h"

typedef struct {
    tn_side side;  /* the inner side's rows that cannot match are left out */
    size_t tail;   /* a text column of the payload, or TN_NO_COLUMN */
    size_t memory; /* for sorting */
} tn_key_sorting;

typedef struct tn_key_sorter tn_key_sorter;

/* `*sorter` is NULL on failure. It counts in the sweep's stats of that side's sort. */
TN_CHECKED tn_status tn_key_sorter_new(const tn_sweep *sweep, tn_key_sorting how,
                                       tn_key_sorter **sorter);
void tn_key_sorter_free(tn_key_sorter *sorter); /* accepts NULL */

/* Takes batches of the sweep's input. */
tn_sink *tn_key_sorter_sink(tn_key_sorter *sorter);

/* Pushes the rows in order, once, in morsels for all workers. The batches have the payload, the
 * input's positions if it has any, and the normalised keys as `keys->bytes`. */
TN_CHECKED tn_status tn_key_sorter_drain(tn_key_sorter *sorter, tn_sink *sink);

/* All of the above, for the whole input. */
TN_CHECKED tn_status tn_sort_by_key(const tn_sweep *sweep, tn_key_sorting how, tn_sink *sink);

#endif
