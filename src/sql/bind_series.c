#include "sql/bind_series.h"

#include "exec/table/series.h"

static tn_status bind_argument(tn_clause *clause, const tn_node *node, int64_t *integer,
                               bool *is_null, tn_sql_kind *series_kind) {
    const tn_expr *value = tn_bind_expr(clause, node);
    if (!value) return TN_FAILED;
    tn_sql_kind kind = value->type.kind;
    if (kind == TN_SQL_BIGINT || kind == TN_SQL_CELL)
        *series_kind = TN_SQL_BIGINT;
    else if (kind != TN_SQL_INTEGER && kind != TN_SQL_SMALLINT && kind != TN_SQL_UNKNOWN)
        return tn_refuse(clause->binder, tn_node_location(node),
                         TN_SERIES_FUNCTION " of anything but integers");
    value = tn_constant_bigint(clause, value);
    if (!value) return tn_blame(clause->binder, tn_node_location(node));
    *integer = value->value.integer;
    *is_null |= value->is_null;
    return TN_OK;
}

static tn_status bind_range(tn_binder *binder, const tn_scope *scope, const PgQuery__FuncCall *call,
                            tn_series_range *range) {
    if (call->n_args != 2 && call->n_args != 3)
        return tn_reject(binder, call->location, "function %s takes two or three arguments",
                         TN_SERIES_FUNCTION);
    tn_clause clause = {.binder = binder, .scope = scope, .name = TN_SERIES_FUNCTION};
    *range = (tn_series_range){.step = 1, .kind = TN_SQL_INTEGER};
    int64_t *arguments[] = {&range->first, &range->last, &range->step};
    bool is_null = false;
    for (size_t i = 0; i < call->n_args; i++)
        TN_TRY(bind_argument(&clause, call->args[i], arguments[i], &is_null, &range->kind));
    if (is_null) *range = (tn_series_range){.first = 1, .last = 0, .step = 1, .kind = range->kind};
    return range->step ? TN_OK : tn_reject(binder, call->location, "step size cannot equal zero");
}

static tn_relation *scan_range(tn_context *ctx, tn_series_range range, const char *alias,
                               const char *column_name) {
    tn_table *table = tn_series_table(ctx, column_name, range.first, range.last, range.step);
    tn_sql_type *type = TN_NEW(ctx, &ctx->arena, tn_sql_type, 1);
    if (!table || !type) return NULL;
    type->kind = range.kind;
    tn_relation *scan = tn_relation_scan(ctx, table, alias, type);
    if (scan) scan->scan_kind = TN_FUNCTION_SCAN;
    return scan;
}

tn_relation *tn_bind_series_scan(tn_binder *binder, const tn_scope *scope,
                                 const PgQuery__FuncCall *call, const char *alias,
                                 const char *column_name) {
    tn_series_range range;
    if (bind_range(binder, scope, call, &range) != TN_OK) return NULL;
    return scan_range(binder->ctx, range, alias, column_name);
}

static tn_int128 length_of(tn_series_range range) {
    tn_int128 span = (tn_int128)range.last - range.first;
    return span && (span < 0) != (range.step < 0) ? 0 : span / range.step + 1;
}

/* Calls in one select list advance together, so a later one is computed from the first. */
static const tn_expr *in_step_with(tn_context *ctx, const tn_select_series *series,
                                   tn_series_range range) {
    const tn_expr *value = series->scan->columns.items[0];
    value = tn_operate(ctx, value, "-", tn_expr_integer(ctx, TN_SQL_BIGINT, series->range.first));
    value = tn_operate(ctx, value, "/", tn_expr_integer(ctx, TN_SQL_BIGINT, series->range.step));
    value = tn_operate(ctx, value, "*", tn_expr_integer(ctx, TN_SQL_BIGINT, range.step));
    value = tn_operate(ctx, value, "+", tn_expr_integer(ctx, TN_SQL_BIGINT, range.first));
    return tn_expr_cast(ctx, value, tn_type_of_kind(range.kind), TN_EXPLICIT_CAST);
}

const tn_expr *tn_bind_series_value(tn_clause *clause, const PgQuery__FuncCall *call) {
    tn_binder *binder = clause->binder;
    tn_select_series *series = clause->series;
    if (!series)
        return TN_NULL_AFTER(tn_reject(binder, call->location,
                                       "%s is supported only in FROM, and in the select list of a "
                                       "query without FROM",
                                       TN_SERIES_FUNCTION));
    tn_series_range range;
    if (bind_range(binder, clause->scope, call, &range) != TN_OK) return NULL;
    if (series->scan) {
        if (length_of(range) == length_of(series->range))
            return in_step_with(binder->ctx, series, range);
        return TN_NULL_AFTER(
            tn_refuse(binder, call->location, "a select list with series of different lengths"));
    }
    tn_relation *scan = scan_range(binder->ctx, range, TN_SERIES_FUNCTION, TN_SERIES_FUNCTION);
    *series = (tn_select_series){scan, range, call->location};
    return scan ? scan->columns.items[0] : NULL;
}
