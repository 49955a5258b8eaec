/* The orders of a merge: that which its inputs have, and that which a sort above it wants. */
#include "expr/inspect.h"
#include "plan/cost/sample.h"
#include "plan/join/draft.h"

#define NO_KEY SIZE_MAX

static bool is_ordered_alike(tn_sql_type a, tn_sql_type b) {
    if (a.kind == TN_SQL_CELL && b.kind == TN_SQL_CELL)
        return a.origin->pattern == b.origin->pattern;
    return a.kind == b.kind || (tn_is_integer_kind(a.kind) && tn_is_integer_kind(b.kind));
}

static const tn_expr *column_of(const tn_join_draft *join, tn_side side, size_t key) {
    return tn_column_of_key(join->compared[side].items[key], &(bool){false});
}

static bool has_pattern(const tn_expr *column, tn_cell_pattern pattern) {
    return column->type.kind == TN_SQL_CELL && column->type.origin->pattern == pattern;
}

/* Whether rows that match on this key are level in the order of its columns. */
static bool can_be_ordered(const tn_join_draft *join, size_t key) {
    bool by_value;
    const tn_expr *left = tn_column_of_key(join->compared[TN_LEFT].items[key], &by_value),
                  *right = column_of(join, TN_RIGHT, key);
    return left && right && is_ordered_alike(left->type, right->type) &&
           (left->type.kind != TN_SQL_CELL || by_value != has_pattern(left, TN_CELLS_TEXT));
}

/* The equality whose order is that of `value`. A right column is NULL in a padded row. */
static size_t key_ordered_as(const tn_join_draft *join, const tn_expr *value) {
    for (size_t key = 0; key < join->spec.key_count; key++)
        if (can_be_ordered(join, key) &&
            (value == column_of(join, TN_LEFT, key) ||
             (value == column_of(join, TN_RIGHT, key) && join->spec.kind == TN_INNER_JOIN)))
            return key;
    return NO_KEY;
}

/* No cell may make an equality fail. The canonical spellings of times are in their order. */
static const tn_expr *ordered_value(const tn_join_draft *join, tn_side side, size_t key) {
    const tn_expr *column = column_of(join, side, key);
    if (!has_pattern(column, TN_CELLS_TIMES)) return column;
    return tn_expr_as_text(join->planner->ctx, join->compared[side].items[key]);
}

/* NULL in the rows that cannot match. */
static const tn_expr *only_if_matchable(const tn_join_draft *join, tn_side side,
                                        const tn_expr *text) {
    tn_context *ctx = join->planner->ctx;
    const tn_expr *cannot = NULL;
    for (size_t key = 0; key < join->spec.key_count; key++) {
        if (join->spec.nulls_equal[key]) continue;
        const tn_expr *column = column_of(join, side, key);
        const tn_expr *is_null =
            TN_EXPR(ctx, TN_IS_NULL, column ? column : join->keys[side].items[key]);
        cannot = cannot ? TN_EXPR(ctx, TN_OR, cannot, is_null) : is_null;
    }
    if (!cannot) return text;
    return TN_EXPR(ctx, TN_CASE, cannot, tn_expr_constant(ctx, tn_type_of_kind(TN_SQL_TEXT), NULL),
                   text);
}

/* The wanted order comes first, and then each key that this leaves open: one that it does not
 * name, or a cell, where 007 is level with 7 but does not match it. So the keys are equal exactly
 * if the rows match. */
static tn_status make_order_key(tn_join_draft *join, tn_side side) {
    tn_planner *self = join->planner;
    const tn_relation *sort = join->relation->sort_above;
    tn_order_item *items = TN_PLANNED(tn_order_item, 2 * join->spec.key_count);
    bool *is_named = TN_PLANNED(bool, join->spec.key_count);
    if (!items || !is_named) return TN_FAILED;
    size_t count = 0;
    for (const tn_order_item *item = sort->order; item < sort->order + sort->order_count; item++) {
        const size_t key = key_ordered_as(join, item->value);
        if (is_named[key]) continue;
        is_named[key] = true;
        items[count++] = (tn_order_item){ordered_value(join, side, key), item->descending,
                                         item->nulls_first, .text_last = true};
    }
    for (size_t key = 0; key < join->spec.key_count; key++)
        if (!is_named[key])
            items[count++] =
                (tn_order_item){can_be_ordered(join, key) ? ordered_value(join, side, key)
                                                          : join->keys[side].items[key],
                                .text_last = true};
    join->shown_orders[side] = tn_expr_sort_key(self->ctx, items, count);
    for (size_t key = 0; key < join->spec.key_count; key++)
        if (can_be_ordered(join, key) && ordered_value(join, side, key)->type.kind == TN_SQL_CELL &&
            !has_pattern(column_of(join, side, key), TN_CELLS_TEXT))
            items[count++] = (tn_order_item){.value = join->keys[side].items[key]};

    const tn_expr *key = tn_expr_sort_key(self->ctx, items, count);
    const bool keeps_all = tn_rules_of(join->spec.kind).alone[side] == TN_UNMATCHED_ALONE;
    join->order_keys[side] = keeps_all ? key : only_if_matchable(join, side, key);
    return tn_failed(self->ctx) ? TN_FAILED : TN_OK;
}

tn_status tn_find_order_keys(tn_join_draft *join) {
    const tn_relation *sort = join->relation->sort_above;
    if (!sort || tn_rules_of(join->spec.kind).alone[TN_RIGHT] != TN_NONE_ALONE) return TN_OK;
    for (size_t i = 0; i < sort->order_count; i++)
        if (key_ordered_as(join, sort->order[i].value) == NO_KEY) return TN_OK;
    TN_TRY(make_order_key(join, TN_LEFT));
    return make_order_key(join, TN_RIGHT);
}

/* Of a stream, only the first values are known. They must rise for the rest to be hoped to. */
static bool do_first_values_rise(const tn_join_draft *join, tn_side side, tn_orders_seen *seen) {
    const tn_expr *column = tn_column_of_key(*join->keys[side].items, &(bool){false});
    if (!column) return false;
    const tn_table_column *about =
        &tn_scan_under(join, side)->table->columns[tn_about(column)->scanned.first];
    if (!about->first_count ||
        tn_same_text(*about->first_values, about->first_values[about->first_count - 1]))
        return false;
    static const tn_field text = {.type = TN_TEXT, .cells = 1};
    tn_see_orders(seen, (tn_schema){1, &text}, &(tn_column){.values = about->first_values},
                  about->first_count);
    return tn_may_be_sorted(*seen);
}

/* Adds what the side's sample rules out to `seen`, unless that is every order. */
static bool may_be_sorted(tn_join_draft *join, tn_side side, tn_orders_seen *seen) {
    const tn_exprs keys =
        join->order_keys[side] ? (tn_exprs){&join->order_keys[side], 1} : join->keys[side];
    tn_orders_seen with_side = *seen;
    tn_sample_orders(join->planner->ctx, tn_scan_under(join, side), keys, &with_side);
    if (tn_may_be_sorted(with_side)) *seen = with_side;
    return tn_may_be_sorted(with_side);
}

/* Both sides must have one order, and the left's comes first, as it spares more. */
void tn_find_input_order(tn_join_draft *join, bool must_merge) {
    const tn_relation *left = tn_scan_under(join, TN_LEFT), *right = tn_scan_under(join, TN_RIGHT);
    const bool gives_order = join->order_keys[TN_LEFT] != NULL;
    bool *is_sorted = join->seems_sorted;
    tn_orders_seen seen = {.not_by_size = gives_order ? UINT64_MAX : 0};
    bool is_hoped_for = false;
    if (left && left->table->can_be_sampled) {
        is_sorted[TN_LEFT] =
            (!gives_order || left->table->open_fetcher) && may_be_sorted(join, TN_LEFT, &seen);
    } else if (left && (!gives_order || left->table->open_fetcher)) {
        tn_orders_seen at_first = seen;
        if ((is_sorted[TN_LEFT] = do_first_values_rise(join, TN_LEFT, &at_first))) seen = at_first;
        is_hoped_for = must_merge;
    }
    /* A merge that must sort its left and then its result seldom wins. */
    if (right && right->table->open_fetcher && (is_sorted[TN_LEFT] || must_merge || gives_order))
        is_sorted[TN_RIGHT] = may_be_sorted(join, TN_RIGHT, &seen);
    is_sorted[TN_LEFT] |= is_hoped_for && is_sorted[TN_RIGHT];
    if (is_sorted[TN_LEFT] || is_sorted[TN_RIGHT]) join->parts_by_size = ~seen.not_by_size;
}
