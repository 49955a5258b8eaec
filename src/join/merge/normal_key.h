/* normal_key.h: a join's keys as bytes that tn_compare_bytes orders.
 *
 * A normalised key is a head for the join's keys, and then the bytes of a tail if there is one.
 * Rows have equal heads exactly if their keys match, and no head begins with another. A row that
 * cannot match, for a NULL in a key or in the tail, has a key that is after all others. */
#ifndef TN_NORMAL_KEY_H
#define TN_NORMAL_KEY_H

#include "join/sweep.h"

enum { TN_MAY_MATCH, TN_CANNOT_MATCH }; /* a normalised key's first byte */

static inline bool tn_key_may_match(tn_text key) { return *key.data == TN_MAY_MATCH; }

/* In a set of a key's parts. Those from the 64th on go together. */
static inline uint64_t tn_part_bit(size_t part) { return UINT64_C(1) << tn_min(part, 63); }

typedef struct {
    tn_schema schema; /* of the keys */
    const bool *nulls_equal;
    uint64_t by_size; /* the parts in which shorter text comes first */
} tn_key_form;

/* A join sorts in the order that its sorted inputs have. */
static inline tn_key_form tn_key_form_of(const tn_sweep_join *join, tn_side side) {
    return (tn_key_form){tn_join_keys(&join->spec, side), join->spec.nulls_equal,
                         join->parts_by_size};
}

/* One worker's. Zeroed, it is ready. */
typedef struct {
    tn_text keys[TN_BATCH_ROWS];
    tn_selection matchable;
    tn_buffer bytes;
} tn_normal_keys;

/* `tail` is a text column, or NULL. */
TN_CHECKED tn_status tn_keys_normalise(tn_context *ctx, tn_normal_keys *normal,
                                       const tn_key_form *form, const tn_column *columns,
                                       const tn_column *tail, size_t count);

#endif
