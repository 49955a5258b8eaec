/* sort_key.h: what rows are sorted by: two integers, or else a string of bytes and a position.
 * A stored row has the leading integer as its hash, and the second as its position. It has bytes as
 * a long key, and its hash is then a summary of them, which never falls as they rise. */
#ifndef TN_SORT_KEY_H
#define TN_SORT_KEY_H

#include "base/bytes.h"
#include "data/row.h"

#include <endian.h>

__extension__ typedef unsigned __int128 tn_sort_key;

static inline tn_sort_key tn_sort_key_of(uint64_t leading, uint64_t position) {
    return (tn_sort_key)leading << 64 | position;
}

/* In the functions below, bytes are followed by slack. */

/* The eight bytes from `at` as a number, with zeros for those past the end. */
static TN_ALWAYS_INLINE uint64_t tn_word_at(tn_text bytes, size_t at) {
    if (at >= bytes.size) return 0;
    size_t missing = sizeof(uint64_t) - tn_min(bytes.size - at, sizeof(uint64_t));
    return be64toh(tn_load64(bytes.data + at)) & UINT64_MAX << 8 * missing;
}

/* A key of either kind. One of two integers has no bytes. */
typedef struct {
    tn_text bytes;
    tn_sort_key number;
} tn_whole_key;

static TN_ALWAYS_INLINE int tn_compare_keys(const tn_whole_key *a, const tn_whole_key *b) {
    int order = tn_compare_bytes(a->bytes, b->bytes);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static TN_ALWAYS_INLINE tn_whole_key tn_key_of_row(const tn_row_layout *layout, const tn_row *row) {
    uint64_t position = layout->has_position ? tn_row_position(row) : 0;
    if (row->key_class == TN_KEY_LONG)
        return (tn_whole_key){tn_row_long_key(layout, row), position};
    return (tn_whole_key){.number = tn_sort_key_of(row->hash, position)};
}

#endif
