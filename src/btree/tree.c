#include "btree/tree.h"

#include <math.h>

tn_tree tn_tree_estimate(double rows, double key_width) {
    const double entry_size =
        fmin(key_width + 3, TN_TREE_KEY_ROOM) + TN_ENTRY_FIXED_SIZE + sizeof(uint16_t);
    tn_tree tree = {.pages = 1, .rows = (uint64_t)rows};
    for (uint64_t pages = tree.rows; pages > (tree.height > 0); tree.height++) {
        pages = (uint64_t)ceil((double)pages / floor(TN_TREE_PAGE / entry_size));
        tree.pages += pages;
    }
    return tree;
}
