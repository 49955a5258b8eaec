#include "io/index/offer.h"

#include "exec/project.h"
#include "exec/scan.h"
#include "expr/matching.h"

static const tn_operator *in_matched_form(const tn_operator *places, tn_index_columns columns) {
    tn_context *ctx = places->ctx;
    tn_exprs layout = {0}, values = {0};
    for (size_t i = 0; i < places->schema.count; i++) {
        const bool is_key = i < columns.count;
        const tn_expr *column =
            tn_expr_column(ctx, NULL, "", tn_type_of_kind(is_key ? TN_SQL_TEXT : TN_SQL_BIGINT));
        if (tn_exprs_add(ctx, &layout, column) != TN_OK ||
            tn_exprs_add(ctx, &values,
                         tn_expr_matched(ctx, column, is_key ? columns.matching : 0)) != TN_OK)
            return NULL;
    }
    return tn_project_new(places, layout, NULL, values);
}

const tn_operator *tn_places_of(tn_context *ctx, tn_table *table, tn_index_columns columns) {
    tn_scan_column *scanned = TN_NEW(ctx, &ctx->arena, tn_scan_column, columns.count + 2);
    if (!scanned) return NULL;
    const tn_form form = columns.matching & TN_MATCH_EXACT ? TN_AS_SPELLING : TN_AS_VALUE;
    for (size_t i = 0; i < columns.count; i++)
        scanned[i] = (tn_scan_column){form, columns.items[i], 1};
    scanned[columns.count].form = TN_AS_OFFSET;
    scanned[columns.count + 1].form = TN_AS_SIZE;
    tn_scan *scan = tn_scan_new(ctx, table, scanned, columns.count + 2);
    return !scan ? NULL : columns.matching ? in_matched_form(&scan->op, columns) : &scan->op;
}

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
