/* tree.h: an immutable B+ tree in a file, from keys to the places of rows.
 * Page 0 is left to the tree's owner. The others lie in the order in which they became full, so the
 * leaves rise by key, a page follows its children, and the root is the last. */
#ifndef TN_BTREE_TREE_H
#define TN_BTREE_TREE_H

#include "btree/page.h"
#include "btree/tree_key.h"
#include "data/index.h"

struct tn_tree {
    int fd;
    uint64_t identity; /* the seed of its checksums */
    uint64_t pages, rows;
    uint64_t table_size; /* bytes that hold all the rows; 0 if this run built the tree */
    unsigned height;     /* 0 if there are no rows */
    size_t column_count;
    uint64_t distinct[TN_TREE_COLUMNS]; /* keys, of the columns up to each */
    /* A bit for each column in which a text is not its own canonical number or time. */
    uint32_t respelled;
};

/* About how many pages lie above the leaves, and rather more than fewer. */
static inline size_t tn_tree_upper_pages(const tn_tree *tree) {
    const uint64_t fanout = tn_max(tree->rows / tree->pages, 2);
    return tree->pages / fanout * 5 / 4 + tree->height + 1;
}

/* The pages and the height that a tree of such rows would have. */
tn_tree tn_tree_estimate(double rows, double key_width);

#endif
