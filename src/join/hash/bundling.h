/* bundling.h: finds the keys that multiply in a spilled pair, and makes bundles of them; see
 * join/bundles.h. Only keys that the left has are bundled, so a stub never comes out alone. */
#ifndef TN_BUNDLING_H
#define TN_BUNDLING_H

#include "join/hash/round.h"

/* What stands in for the right of a pair: one spilled partition. It stays where it was made. */
typedef struct {
    tn_block_pool pool;
    tn_row_store store;
    tn_bundled_keys keys; /* if there are none, there is no store */
    tn_arena arena;
} tn_thinned;

/* `thinned` starts zeroed. Whatever this returns, it is destroyed after the pair's join. */
TN_CHECKED tn_status tn_bundle_pair(tn_round *first, size_t partition, tn_thinned *thinned);
void tn_thinned_destroy(tn_round *first, tn_thinned *thinned);

#endif
