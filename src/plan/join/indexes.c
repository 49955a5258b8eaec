/* Which index a join could use, and what its look-ups would find. */
#include "btree/tree_key.h"
#include "expr/inspect.h"
#include "expr/matching.h"
#include "plan/cost/cost.h"
#include "plan/cost/sample.h"
#include "plan/join/draft.h"

#define SURVEYED_SHARE 16 /* of an indexed table's bytes: so much of the other input is sampled */

/* The column that an index would have to be on for a key; NULL if the key is computed. */
static const tn_expr *indexed_column(const tn_join_draft *join, tn_side side, size_t key,
                                     tn_index_key *how) {
    const tn_expr *compared = join->compared[side].items[key];
    const tn_sql_kind kind = compared->type.kind;
    if (kind != TN_SQL_NUMERIC && kind != TN_SQL_DOUBLE)
        return tn_column_of_key(tn_expr_unmatched(join->keys[side].items[key], &how->matching),
                                &how->by_value);
    const tn_expr *column = tn_column_of_key(compared, &how->by_value);
    return column && column->type.kind == kind ? column : NULL;
}

tn_status tn_find_join_index(tn_join_draft *join, tn_side side) {
    tn_planner *self = join->planner;
    const tn_relation *scan = tn_scan_under(join, side);
    if (!scan || !scan->table->open_fetcher || !scan->table->open_index) return TN_OK;
    tn_exprs keys = join->keys[side];
    tn_index_key *offered = TN_PLANNED(tn_index_key, keys.count);
    size_t *key_of = TN_PLANNED(size_t, keys.count), *used = TN_PLANNED(size_t, keys.count),
           count = 0;
    if (!offered || !key_of || !used) return TN_FAILED;
    for (size_t i = 0; i < keys.count; i++) {
        const tn_expr *column = indexed_column(join, side, i, &offered[count]);
        if (!column) continue;
        offered[count].column = tn_about(column)->scanned.first;
        key_of[count++] = i;
    }
    if (count) TN_TRY(scan->table->open_index(scan->table, offered, count, &join->indexes[side]));
    const tn_index *index = join->indexes[side];
    if (!index) return TN_OK;
    for (size_t i = 0; i < index->key_count; i++) used[i] = key_of[index->keys[i]];
    join->index_keys[side] = used;
    const double lookups = join->relation->inputs[tn_other(side)]->rows;
    join->yields[side] = tn_even_yield(lookups, lookups * index->rows / index->distinct);
    return TN_OK;
}

/* Keys differ in how many rows they have, so the index is asked about the other side's own. */
static bool survey_index(tn_join_draft *join, tn_side side) {
    tn_index_yield *yield = &join->yields[side];
    const tn_index *index = join->indexes[side];
    const tn_side outer = tn_other(side);
    if (!index->tree || !tn_scan_under(join, outer)) return false;
    const tn_expr *keys[TN_TREE_COLUMNS];
    bool nulls_equal[TN_TREE_COLUMNS];
    for (size_t i = 0; i < index->key_count; i++) {
        keys[i] = join->keys[outer].items[join->index_keys[side][i]];
        nulls_equal[i] = join->spec.nulls_equal[join->index_keys[side][i]];
    }
    const tn_lookup_sampling how = {.input = join->relation->inputs[outer],
                                    .keys = {keys, index->key_count},
                                    .nulls_equal = nulls_equal,
                                    .tree = index->tree,
                                    .bytes =
                                        tn_scan_under(join, side)->table->bytes / SURVEYED_SHARE,
                                    .memory = join->spec.memory / 2};
    if (!tn_sample_lookups(join->planner->ctx, how, yield)) return false;
    if (index->key_count == join->spec.key_count) {
        join->spec.pairs = join->equal_pairs = yield->rows * tn_share_kept(join, side);
        join->is_sampled = true;
    }
    return true;
}

/* A tree that is still to be built cannot be asked. */
bool tn_sharpen_yield(tn_join_draft *join, tn_side side) {
    const tn_index *index = join->indexes[side];
    if (survey_index(join, side)) return true;
    if (index->distinct >= index->rows || !tn_sample_join(join)) return false;
    join->yields[side] = tn_even_yield(join->relation->inputs[tn_other(side)]->rows,
                                       join->equal_pairs / tn_share_kept(join, side));
    return true;
}
