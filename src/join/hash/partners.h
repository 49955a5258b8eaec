/* partners.h: the shown columns of a hashed side whose keys are unique integers that lie close
 * together, as arrays that the keys index. That is the usual dimension table. A probe takes its
 * partner's values straight from them, so there is no hash table, and no row to decode. */
#ifndef TN_HASH_PARTNERS_H
#define TN_HASH_PARTNERS_H

#include "join/hash/round.h"

/* Whether a probe row's output is just itself and its partner, or the padding of a left join, and
 * goes straight out; and nobody asks about a hash table. */
bool tn_partners_suit(const tn_round_settings *settings);

typedef struct {
    _Atomic int64_t least, most;
} tn_key_range;

#define TN_NO_KEY_RANGE                                                                            \
    { INT64_MAX, INT64_MIN }

/* From any worker. NULLs that match, and keys that are no integers, make it boundless. */
void tn_key_range_widen(tn_key_range *range, const tn_keys *keys, size_t count);

/* For a round that they suit, in place of its table. Makes none unless the keys allow it, it pays,
 * and there is memory to spare. */
TN_CHECKED tn_status tn_partners_make(tn_round *round, const tn_key_range *range);
size_t tn_partners_places(const tn_partners *partners);
size_t tn_partners_bytes(const tn_partners *partners);
void tn_partners_free(tn_partners *partners);

/* Emits all that comes of a batch of the other side. */
TN_CHECKED tn_status tn_partners_join(const tn_partners *partners, unsigned worker,
                                      const tn_batch *batch);

#endif
