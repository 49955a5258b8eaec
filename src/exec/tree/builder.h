/* builder.h: builds a B+ tree of a table's rows, by sorting their keys and places. */
#ifndef TN_EXEC_TREE_BUILDER_H
#define TN_EXEC_TREE_BUILDER_H

#include "base/spill_file.h"
#include "btree/offer.h"
#include "exec/sort/sorter.h"

typedef struct {
    /* Its columns are keys, of which TN_TREE_COLUMNS at most are used, then each row's offset and
     * size. Rows with equal keys keep their order. */
    const tn_operator *places;
    size_t memory;
    tn_sort_stats *stats; /* may be NULL */
} tn_tree_source;

typedef tn_status tn_page_writer(void *file, const tn_tree_page *page);

/* Writes all pages in order. The caller has set the tree's identity, and zeroed the rest. */
TN_CHECKED tn_status tn_tree_build(tn_tree_source source, tn_page_writer *write, void *file,
                                   tn_tree *tree);

/* The same into an empty temporary file, which the caller closes. */
TN_CHECKED tn_status tn_tree_build_temporary(tn_tree_source source, tn_spill_file *file,
                                             tn_tree *tree);

/* A scan that gives these columns as a tn_tree_source wants them. Lasts as the query does, and is
 * NULL if memory ran out. */
const tn_operator *tn_places_of(tn_context *ctx, tn_table *table, tn_index_columns columns);

#endif
