/* tree.h: an immutable B+ tree in a file, from keys to the places of rows.
 * Page 0 is left to the tree's owner. The others lie in the order in which they became full, so the
 * leaves rise by key, a page follows its children, and the root is the last. */
#ifndef TN_INDEX_TREE_H
#define TN_INDEX_TREE_H

#include "base/spill_file.h"
#include "exec/sort/sorter.h"
#include "io/index/page.h"
#include "io/index/tree_key.h"

struct tn_tree {
    int fd;
    uint64_t identity; /* the seed of its checksums */
    uint64_t pages, rows;
    unsigned height; /* 0 if there are no rows */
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

/* The pages and the height that a tree of such rows would have. */
tn_tree tn_tree_estimate(double rows, double key_width);

#endif
