/* tree_key.h: a row's key in a B+ tree: a part for each column, one after another.
 * No part begins with another, so the rows that share their first columns are neighbours. A long
 * text is cut and ends in a hash of the whole. So rows with equal values have equal keys, but not
 * the reverse: whoever finds a row must compare its values. */
#ifndef TN_BTREE_TREE_KEY_H
#define TN_BTREE_TREE_KEY_H

#include "data/batch.h"

/* With these, at least three entries fit in a page. */
#define TN_TREE_COLUMNS 16
#define TN_WHOLE_TEXT 64

/* The most bytes that a part takes. */
static inline size_t tn_tree_part_room(size_t text_size) {
    return 3 + 2 * (tn_min(text_size, TN_WHOLE_TEXT) + sizeof(uint64_t));
}

#define TN_TREE_KEY_ROOM (TN_TREE_COLUMNS * (3 + 2 * (TN_WHOLE_TEXT + sizeof(uint64_t))))

/* Writes the part for an integer or a text, and returns its end. */
char *tn_tree_put_part(char *to, tn_type type, const tn_column *column, size_t row);

const char *tn_tree_part_end(const char *part);

#endif
