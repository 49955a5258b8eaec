/* sample.h: the keys by which a partition that is too large is distributed again. */
#ifndef TN_SORT_SAMPLE_H
#define TN_SORT_SAMPLE_H

#include "exec/sort/bounds.h"
#include "exec/store/row_store.h"

/* Takes the first keys of evenly spread blocks: two, which the partition must have, and as many
 * more as are of use and fit in `memory`. They are kept in `arena`. */
TN_CHECKED tn_status tn_sample_partition(tn_row_store *store, size_t partition, bool by_bytes,
                                         size_t memory, tn_arena *arena, tn_sort_sample *sample);

#endif
