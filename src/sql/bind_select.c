/* bind_select.c: a plain SELECT. Its clauses are all bound before any is put to use, since an
 * aggregate in one of them changes what the others mean. */
#include "expr/inspect.h"
#include "sql/bind_from.h"
#include "sql/bind_query.h"
#include "sql/bind_series.h"
#include "sql/bind_subquery.h"
#include "sql/group_by.h"

typedef struct {
    tn_binder *binder;
    const PgQuery__SelectStmt *select;
    tn_query *query;
    tn_scope scope;
    tn_clause above; /* the select list, HAVING and ORDER BY */
    tn_group_by grouping;
    tn_select_series series;
    tn_conjuncts where, having;
    size_t *target_ends; /* for each item of the select list, the outputs up to its last */
    tn_order_item *order;
} selection;

static tn_status expand_star(selection *s, const PgQuery__ColumnRef *star) {
    tn_binder *binder = s->binder;
    tn_range *outputs = &s->query->outputs;
    if (star->n_fields == 1) {
        if (s->scope.ranges) return tn_range_add_visible(binder->ctx, outputs, s->scope.ranges);
        return tn_reject(binder, star->location, "SELECT * with no tables specified is not valid");
    }
    const tn_scope *home;
    const tn_range *range = tn_scope_range(binder, &s->scope, star, &home);
    if (!range) return TN_FAILED;
    TN_TRY(tn_clause_use(&s->above, home, star));
    for (size_t i = 0; i < range->count; i++)
        TN_TRY(tn_range_add(binder->ctx, outputs, range->columns[i]));
    return TN_OK;
}

static tn_status bind_target(selection *s, const PgQuery__ResTarget *target) {
    const PgQuery__ColumnRef *reference = TN_NODE_AS(target->val, COLUMN_REF, column_ref);
    if (reference && tn_is_star(reference)) return expand_star(s, reference);
    const tn_expr *value = tn_bind_expr(&s->above, target->val);
    if (!value) return TN_FAILED;
    const char *label = tn_statement_name(s->binder->statement, target->name);
    tn_named output = *label ? (tn_named){.name = label, .value = value}
                             : tn_name_output(&s->above, target->val, value);
    return tn_range_add(s->binder->ctx, &s->query->outputs, output);
}

static tn_status bind_targets(selection *s) {
    tn_context *ctx = s->binder->ctx;
    s->target_ends = TN_NEW(ctx, &ctx->arena, size_t, s->select->n_target_list);
    if (!s->target_ends) return TN_FAILED;
    s->above.series = s->select->n_from_clause ? NULL : &s->series;
    for (size_t i = 0; i < s->select->n_target_list; i++) {
        TN_TRY(bind_target(s, s->select->target_list[i]->res_target));
        s->target_ends[i] = s->query->outputs.count;
    }
    s->above.series = NULL;
    return TN_OK;
}

/* Unlike in ORDER BY, a bare name is an input's before it is an output's. */
static tn_status bind_key(selection *s, const tn_node *node) {
    tn_binder *binder = s->binder;
    const PgQuery__RowExpr *row = TN_NODE_AS(node, ROW_EXPR, row_expr);
    if (row && row->row_format == PG_QUERY__COERCION_FORM__COERCE_IMPLICIT_CAST) {
        for (size_t i = 0; i < row->n_args; i++) TN_TRY(bind_key(s, row->args[i]));
        return TN_OK;
    }
    const PgQuery__ColumnRef *reference = TN_NODE_AS(node, COLUMN_REF, column_ref);
    tn_name_match input = {0};
    if (reference && reference->n_fields == 1)
        TN_TRY(tn_ranges_find(binder->ctx, s->scope.ranges,
                              tn_node_name(binder->statement, reference->fields[0]), &input));
    const tn_named *output = NULL;
    if (!input.count) TN_TRY(tn_query_find_output(binder, s->query, node, "GROUP BY", &output));
    tn_clause clause = {.binder = binder, .scope = &s->scope, .name = "GROUP BY"};
    return tn_group_by_add_key(&s->grouping, output ? output->value : tn_bind_expr(&clause, node),
                               tn_node_location(node));
}

static tn_status bind_clauses(selection *s, const tn_scope *partner) {
    const PgQuery__SelectStmt *select = s->select;
    s->grouping = (tn_group_by){
        .binder = s->binder, .scope = &s->scope, .input_end = s->binder->ctx->column_count};
    tn_clause where = {
        .binder = s->binder, .scope = &s->scope, .name = "WHERE", .partner = partner};
    s->above = where;
    s->above.name = "HAVING";
    s->above.grouping = &s->grouping;
    TN_TRY(bind_targets(s));
    s->above.partner = NULL;
    TN_TRY(tn_bind_conjuncts(&where, select->where_clause, &s->where));
    const PgQuery__ColumnRef *outer_reference =
        where.outer_reference ? where.outer_reference : s->above.outer_reference;
    TN_TRY(tn_bind_conjuncts(&s->above, select->having_clause, &s->having));
    s->order = tn_bind_order(&s->above, select, s->query);
    if (!s->order) return TN_FAILED;
    for (size_t i = 0; i < select->n_group_clause; i++)
        TN_TRY(bind_key(s, select->group_clause[i]));
    s->above.outer_reference = outer_reference;
    return TN_OK;
}

static tn_status visit_above_groups(selection *s,
                                    tn_status (*visit)(tn_group_by *, const tn_expr **,
                                                       int location)) {
    const PgQuery__SelectStmt *select = s->select;
    tn_group_by *grouping = &s->grouping;
    for (size_t target = 0, i = 0; target < select->n_target_list; target++)
        for (; i < s->target_ends[target]; i++)
            TN_TRY(visit(grouping, &s->query->outputs.columns[i].value,
                         tn_node_location(select->target_list[target])));
    for (size_t i = 0; i < select->n_sort_clause; i++)
        TN_TRY(visit(grouping, &s->order[i].value,
                     tn_node_location(select->sort_clause[i]->sort_by->node)));
    int location = select->having_clause ? tn_node_location(select->having_clause) : -1;
    for (size_t i = 0; i < s->having.local.count; i++)
        TN_TRY(visit(grouping, &s->having.local.items[i], location));
    for (size_t i = 0; i < s->having.join_count; i++)
        TN_TRY(visit(grouping, &s->having.joins[i].condition, location));
    return TN_OK;
}

static tn_status apply_grouping(selection *s) {
    tn_query *query = s->query;
    if (s->above.outer_reference)
        return tn_refuse(s->binder, s->above.outer_reference->location,
                         "a correlated subquery with grouping or aggregates");
    if (s->series.scan)
        return tn_refuse(s->binder, s->series.location,
                         TN_SERIES_FUNCTION " in a select list with grouping or aggregates");
    TN_TRY(visit_above_groups(s, tn_group_by_add_dependents));
    query->relation = tn_group_by_finish(&s->grouping, query->relation);
    if (!query->relation) return TN_FAILED;
    TN_TRY(visit_above_groups(s, tn_group_by_lift));
    query->relation = tn_conjuncts_apply(s->binder->ctx, &s->having, query->relation);
    return query->relation ? TN_OK : TN_FAILED;
}

static tn_status apply_distinct(selection *s) {
    tn_context *ctx = s->binder->ctx;
    const tn_range *outputs = &s->query->outputs;
    size_t count = s->select->n_sort_clause, *positions = TN_NEW(ctx, &ctx->arena, size_t, count);
    if (!positions) return TN_FAILED;
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->columns[i].value = tn_settled(ctx, outputs->columns[i].value);
        if (!outputs->columns[i].value) return TN_FAILED;
    }
    for (size_t i = 0; i < count; i++) {
        size_t *at = &positions[i];
        while (*at < outputs->count &&
               !tn_expr_same(outputs->columns[*at].value, s->order[i].value))
            ++*at;
        if (*at == outputs->count)
            return tn_reject(
                s->binder, tn_node_location(s->select->sort_clause[i]->sort_by->node),
                "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    }
    TN_TRY(tn_query_distinct(s->binder, s->query));
    for (size_t i = 0; i < count; i++) s->order[i].value = outputs->columns[positions[i]].value;
    return TN_OK;
}

tn_status tn_bind_select(tn_binder *binder, const tn_scope *outer,
                         const PgQuery__SelectStmt *select, const tn_scope *partner,
                         tn_query *query) {
    tn_context *ctx = binder->ctx;
    selection s = {.binder = binder, .select = select, .query = query, .scope.outer = outer};
    tn_from from = {0};
    TN_TRY(tn_bind_from(binder, outer, select->from_clause, select->n_from_clause, &from));
    s.scope.ranges = from.ranges;
    TN_TRY(bind_clauses(&s, partner));

    if (!from.relation) from.relation = s.series.scan ? s.series.scan : tn_single_row(ctx);
    query->relation = tn_conjuncts_apply(ctx, &s.where, from.relation);
    query->correlation = s.where.correlated;
    if (!query->relation) return TN_FAILED;
    if (select->n_group_clause || select->having_clause || s.grouping.aggregation_count)
        TN_TRY(apply_grouping(&s));
    if (partner) return TN_OK;
    if (select->n_distinct_clause) TN_TRY(apply_distinct(&s));
    if (select->n_sort_clause)
        query->relation = tn_relation_sort(ctx, query->relation, s.order, select->n_sort_clause);
    return query->relation ? TN_OK : TN_FAILED;
}
