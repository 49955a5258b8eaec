/* radix.h: sorts stored rows in memory, by their sort keys. */
#ifndef TN_RADIX_H
#define TN_RADIX_H

#include "exec/sort/sort_key.h"

typedef struct {
    uint64_t key; /* usually the row's hash */
    tn_row *row;
} tn_sort_entry;

/* What sorting takes for each row: its entry and a spare one. */
#define TN_ENTRY_BYTES (2 * sizeof(tn_sort_entry))

/* Rows without a position may come in any order where their keys are equal. */
static inline uint64_t tn_tie_breaker(const tn_row_layout *layout, const tn_row *row) {
    return layout->has_position ? tn_row_position(row) : (uintptr_t)row;
}

/* `spare` has room for `count` entries. */
void tn_radix_sort(const tn_row_layout *layout, tn_sort_entry *entries, tn_sort_entry *spare,
                   size_t count);

#endif
