/* radix.h: sorts stored rows in memory, by the leading key in their header and then by position. */
#ifndef TN_RADIX_H
#define TN_RADIX_H

#include "data/row.h"

typedef struct {
    uint64_t key; /* the row's leading key; the sort may overwrite it */
    tn_row *row;
} tn_sort_entry;

/* Rows without a position have distinct leading keys. `spare` has room for `count` entries. */
void tn_radix_sort(tn_sort_entry *entries, tn_sort_entry *spare, size_t count);

#endif
