/* memo.h: what each entry of a dictionary matches, so that it is looked up only once. */
#ifndef TN_HASH_MEMO_H
#define TN_HASH_MEMO_H

#include "join/hash/table.h"

/* One worker's, for one table. Zeroed, it is ready. */
typedef struct {
    _Alignas(TN_CACHE_LINE) uint64_t dictionary;
    tn_buffer matches; /* by code */
} tn_match_memo;

/* As tn_hash_table_probe, for keys that have a coding, and of which all are tried. */
TN_CHECKED tn_status tn_memo_probe(tn_match_memo *memo, const tn_hash_table *table,
                                   const tn_keys *keys, const uint16_t *partitions,
                                   tn_matches *matches);

#endif
