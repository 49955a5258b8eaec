/* bind_call.c: calls of functions and aggregates. */
#include "sql/bind_expr.h"
#include "sql/bind_series.h"
#include "sql/group_by.h"

static bool is_aggregate(const char *name, tn_aggregate_function *function) {
    static const char *const names[] = {
        [TN_COUNT_VALUES] = "count", [TN_SUM] = "sum",     [TN_AVERAGE] = "avg",
        [TN_MINIMUM] = "min",        [TN_MAXIMUM] = "max",
    };
    for (size_t i = 0; i < TN_COUNT(names); i++) {
        *function = (tn_aggregate_function)i;
        if (names[i] && strcmp(names[i], name) == 0) return true;
    }
    return false;
}

static const char *unsupported_part(const PgQuery__FuncCall *call) {
    if (call->over) return "a window function";
    if (call->agg_within_group) return "WITHIN GROUP";
    if (call->n_agg_order) return "ORDER BY within an aggregate";
    return call->func_variadic ? "VARIADIC" : NULL;
}

const char *tn_call_name(tn_binder *binder, const PgQuery__FuncCall *call) {
    const char *name = tn_builtin_name(binder->statement, call->funcname, call->n_funcname);
    const char *part = name ? unsupported_part(call) : "a name with a schema";
    if (part) return TN_NULL_AFTER(tn_refuse(binder, call->location, part));
    part = call->agg_star       ? "*"
           : call->agg_distinct ? "DISTINCT"
           : call->agg_filter   ? "FILTER"
                                : NULL;
    if (!part || is_aggregate(name, &(tn_aggregate_function){0})) return name;
    return TN_NULL_AFTER(tn_reject(binder, call->location,
                                   "%s specified, but %s is not a supported aggregate function",
                                   part, name));
}

/* FILTER makes the operand NULL, which every aggregate passes over. */
static const tn_expr *bind_aggregated(tn_clause *clause, const PgQuery__FuncCall *call) {
    tn_context *ctx = clause->binder->ctx;
    const tn_expr *operand = call->agg_star ? tn_expr_integer(ctx, TN_SQL_INTEGER, 1)
                                            : tn_settled(ctx, tn_bind_expr(clause, call->args[0]));
    if (!operand || !call->agg_filter) return operand;
    return tn_expr_only_if(ctx, tn_bind_boolean(clause, call->agg_filter, "FILTER"), operand);
}

static tn_status check_aggregate(const tn_clause *clause, const PgQuery__FuncCall *call,
                                 const char *name, tn_aggregate_function function) {
    tn_context *ctx = clause->binder->ctx;
    if (clause->in_aggregate)
        return tn_fail_misuse(ctx, "aggregate function calls cannot be nested");
    if (!clause->grouping)
        return tn_fail_misuse(ctx, "aggregate functions are not allowed in %s", clause->name);
    if (call->agg_star ? function != TN_COUNT_VALUES : call->n_args != 1)
        return tn_fail_misuse(ctx, "function %s takes one argument", name);
    return TN_OK;
}

static const tn_expr *bind_aggregate(tn_clause *clause, const PgQuery__FuncCall *call,
                                     const char *name, tn_aggregate_function function) {
    tn_binder *binder = clause->binder;
    if (check_aggregate(clause, call, name, function) != TN_OK) return NULL;
    if (call->agg_star && !call->agg_filter)
        return tn_group_by_aggregate(binder->ctx, clause->grouping, TN_COUNT_ROWS, NULL, false);
    clause->in_aggregate = true;
    const tn_expr *operand = bind_aggregated(clause, call);
    clause->in_aggregate = false;
    if (!operand) return NULL;
    if (call->agg_distinct) tn_note_equality(binder, operand);
    return tn_group_by_aggregate(binder->ctx, clause->grouping, function, operand,
                                 call->agg_distinct);
}

const tn_expr *tn_bind_call(tn_clause *clause, const PgQuery__FuncCall *call) {
    tn_context *ctx = clause->binder->ctx;
    const char *name = tn_call_name(clause->binder, call);
    if (!name) return NULL;
    tn_aggregate_function function;
    if (is_aggregate(name, &function)) return bind_aggregate(clause, call, name, function);
    if (strcmp(name, TN_SERIES_FUNCTION) == 0) return tn_bind_series_value(clause, call);
    if (strcmp(name, "timezone") == 0)
        return TN_NULL_AFTER(tn_refuse(clause->binder, call->location, "AT TIME ZONE"));

    tn_exprs operands = {0};
    if (tn_bind_exprs(clause, call->args, call->n_args, &operands) != TN_OK) return NULL;
    tn_sql_kind kind;
    if (operands.count == 1 && tn_type_is_named(name, &kind))
        return tn_expr_cast(ctx, operands.items[0], tn_type_of_kind(kind), TN_EXPLICIT_CAST);
    return tn_expr_call(ctx, name, operands.items, operands.count);
}
