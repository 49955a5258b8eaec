/* entries.h: the operator that turns rows' keys and places into a tree's entries, to be sorted. */
#ifndef TN_TREE_ENTRIES_H
#define TN_TREE_ENTRIES_H

#include "exec/operator.h"

enum { TN_ENTRY_KEY, TN_ENTRY_OFFSET, TN_ENTRY_SIZE, TN_ENTRY_SORT_KEY, TN_ENTRY_COLUMNS };

typedef struct {
    tn_operator op;
    const tn_operator *places;
    size_t key_count;
    _Atomic uint32_t respelled; /* as a tree has it, after a run */
    tn_field fields[TN_ENTRY_COLUMNS];
} tn_entries;

/* `places` is as a tn_tree_source has it. Lasts as the query does. NULL if memory ran out. */
tn_entries *tn_entries_new(const tn_operator *places);

#endif
