/* shortcut.h: a faster way into a hash table that is small, has only short keys, and is probed far
 * more often than it has rows. A probe then neither branches nor looks at a stored row.
 * - Integers that lie close together index an array.
 * - Any other key has two places in a cuckoo table, where its hash and class identify it. */
#ifndef TN_HASH_SHORTCUT_H
#define TN_HASH_SHORTCUT_H

#include "join/hash/table.h"

/* Zeroed, there is none. */
typedef struct {
    tn_buffer entries;
    uint64_t count;
    bool is_dense;
    uint64_t least; /* of dense keys */
} tn_shortcut;

/* Makes none unless that pays, and there is memory to spare. */
TN_CHECKED tn_status tn_shortcut_build(tn_shortcut *shortcut, const tn_hash_table *table,
                                       double probes);

/* As tn_hash_table_probe. False if it cannot be done this way. */
bool tn_shortcut_probe(const tn_shortcut *shortcut, const tn_batch *batch, tn_matches *matches);

#endif
