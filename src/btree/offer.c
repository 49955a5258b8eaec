#include "btree/offer.h"

size_t tn_leading_keys(tn_index_columns columns, uint32_t respelled, const tn_index_key *keys,
                       size_t count, size_t found[TN_TREE_COLUMNS]) {
    assert(columns.count <= TN_TREE_COLUMNS);
    for (size_t i = 0; i < columns.count; i++) {
        size_t key = 0;
        while (key < count &&
               (keys[key].column != columns.items[i] || keys[key].matching != columns.matching ||
                (keys[key].by_value && respelled >> i & 1)))
            key++;
        if (key == count) return i;
        found[i] = key;
    }
    return columns.count;
}

void tn_index_describe(tn_index *index, const tn_tree *tree) {
    index->rows = (double)tree->rows;
    index->distinct = (double)tn_max(tree->distinct[index->key_count - 1], 1);
    index->height = tree->height;
    index->column_count = tree->column_count;
    index->pages = tree->pages;
}
