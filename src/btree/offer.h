/* offer.h: what is the same for the indexes of files and of stored tables. */
#ifndef TN_BTREE_OFFER_H
#define TN_BTREE_OFFER_H

#include "btree/tree.h"

typedef struct {
    const size_t *items;
    size_t count;
    unsigned matching; /* the form in which their values are kept */
} tn_index_columns;

/* Lists in `found` which of `keys` the leading columns are, and returns their number. A key that is
 * matched by value does not count if its column is in `respelled`. */
size_t tn_leading_keys(tn_index_columns columns, uint32_t respelled, const tn_index_key *keys,
                       size_t count, size_t found[TN_TREE_COLUMNS]);

/* Sets the index's figures, once it has its `key_count`. */
void tn_index_describe(tn_index *index, const tn_tree *tree);

#endif
