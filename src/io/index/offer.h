/* offer.h: what is the same for the indexes of files and of stored tables. */
#ifndef TN_INDEX_OFFER_H
#define TN_INDEX_OFFER_H

#include "io/index/tree.h"

typedef struct {
    const size_t *items;
    size_t count;
    unsigned matching; /* the form in which their values are kept */
} tn_index_columns;

/* A scan that gives these columns as a tn_tree_source wants them. Lasts as the query does, and is
 * NULL if memory ran out. */
const tn_operator *tn_places_of(tn_context *ctx, tn_table *table, tn_index_columns columns);

/* Lists in `found` which of `keys` the leading columns are, and returns their number. A key that is
 * matched by value does not count if its column is in `respelled`. */
size_t tn_leading_keys(tn_index_columns columns, uint32_t respelled, const tn_index_key *keys,
                       size_t count, size_t found[TN_TREE_COLUMNS]);

/* Sets the index's figures, once it has its `key_count`. */
void tn_index_describe(tn_index *index, const tn_tree *tree);

#endif
