/* sort.h: the operator that sorts rows, within its memory, by the bytes of their last column.
 * That column is text and never NULL, and is not passed on. Equal rows keep their input's order. */
#ifndef TN_SORT_H
#define TN_SORT_H

#include "exec/sort/sorter.h"

typedef struct {
    tn_operator op;
    const tn_operator *input;
    size_t memory;
    /* Only so many of the first rows will be taken, so later ones may be missing. UINT64_MAX for
     * all. */
    uint64_t needed;
    tn_sort_stats *stats;
} tn_sort;

/* The caller sets `memory` before it runs. Lasts as the query does. NULL if memory ran out. */
tn_sort *tn_sort_new(const tn_operator *input, uint64_t needed);

#endif
