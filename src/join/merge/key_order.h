/* key_order.h: the orders that an input's rows may have already. */
#ifndef TN_KEY_ORDER_H
#define TN_KEY_ORDER_H

#include "exec/sort/sort_key.h"
#include "join/merge/normal_key.h"

/* An order that a file's rows may have, key column by key column. */
typedef enum {
    TN_BY_BYTES,
    TN_BY_SIZE_THEN_BYTES, /* as integers without a sign are when sorted by value */
} tn_key_order;

/* The orders that rows rule out for each part of their key, as tn_part_bit has them. */
typedef struct {
    uint64_t not_by_bytes, not_by_size;
} tn_orders_seen;

static inline bool tn_may_be_sorted(tn_orders_seen seen) {
    return !(seen.not_by_bytes & seen.not_by_size);
}

/* Rows with a NULL in a key are ignored. Integers are by value in both orders. */
void tn_see_orders(tn_orders_seen *seen, tn_schema keys, const tn_column *columns, size_t count);

/* Slack follows both. */
static TN_ALWAYS_INLINE int tn_compare_in(tn_key_order order, tn_text a, tn_text b) {
    if (order == TN_BY_SIZE_THEN_BYTES && a.size != b.size) return a.size < b.size ? -1 : 1;
    uint64_t first = tn_word_at(a, 0), second = tn_word_at(b, 0);
    if (first != second) return first < second ? -1 : 1;
    return a.size == b.size && a.size <= sizeof first ? 0 : tn_compare_bytes(a, b);
}

/* Makes one text of each row's keys, so that `order` of the texts is the join's presorted order of
 * the rows. One worker's. */
typedef struct {
    tn_context *ctx;
    tn_key_form form;
    bool is_verbatim; /* the texts are the one key column itself */
    tn_key_order order;
    const tn_text *keys; /* by row, for those in `normal.matchable` */
    tn_normal_keys normal;
} tn_ordered_keys;

void tn_ordered_keys_init(tn_ordered_keys *ordered, const tn_sweep *sweep);
TN_CHECKED tn_status tn_ordered_keys_make(tn_ordered_keys *ordered, const tn_column *columns,
                                          size_t count);
void tn_ordered_keys_free(tn_ordered_keys *ordered); /* accepts a zeroed one */

/* A key that outlives its batch. Zeroed, there is none. */
typedef struct {
    tn_text key;
    tn_buffer bytes;
} tn_kept_key;

TN_CHECKED tn_status tn_key_keep(tn_context *ctx, tn_kept_key *kept, tn_text key);

#endif
