/* bind_query.c: the clauses that any form of query may have: WITH, ORDER BY, LIMIT. */
#include "sql/bind_query.h"

tn_status tn_query_values(tn_context *ctx, const tn_query *query, tn_exprs *values) {
    for (size_t i = 0; i < query->outputs.count; i++)
        TN_TRY(tn_exprs_add(ctx, values, tn_settled(ctx, query->outputs.columns[i].value)));
    return TN_OK;
}

static tn_status take_columns(tn_query *query, tn_relation *relation) {
    if (!relation) return TN_FAILED;
    query->relation = relation;
    for (size_t i = 0; i < query->outputs.count; i++)
        query->outputs.columns[i].value = relation->columns.items[i];
    return TN_OK;
}

tn_status tn_query_project(tn_context *ctx, tn_query *query) {
    tn_exprs values = {0};
    TN_TRY(tn_query_values(ctx, query, &values));
    return take_columns(query, tn_relation_project(ctx, query->relation, values));
}

tn_status tn_query_distinct(tn_binder *binder, tn_query *query) {
    tn_context *ctx = binder->ctx;
    tn_exprs keys = {0};
    TN_TRY(tn_query_values(ctx, query, &keys));
    for (size_t i = 0; i < keys.count; i++) tn_note_equality(binder, keys.items[i]);
    /* A grouping without keys would have a row even if its input has none. */
    return take_columns(query, keys.count ? tn_relation_group(ctx, query->relation, keys, NULL, 0)
                                          : tn_relation_limit(ctx, query->relation, 0, 1));
}

tn_status tn_query_find_output(tn_binder *binder, tn_query *query, const tn_node *item,
                               const char *clause, const tn_named **output) {
    *output = NULL;
    int location = tn_node_location(item);
    if (item->node_case == TN_NODE(A_CONST)) {
        int32_t position;
        if (!tn_is_integer_literal(item, &position))
            return tn_reject(binder, location, "non-integer constant in %s", clause);
        if (position < 1 || (size_t)position > query->outputs.count)
            return tn_reject(binder, location, "%s position %d is not in select list", clause,
                             position);
        *output = &query->outputs.columns[position - 1];
        return TN_OK;
    }
    const PgQuery__ColumnRef *reference = TN_NODE_AS(item, COLUMN_REF, column_ref);
    if (!reference || reference->n_fields > 1) return TN_OK;
    const char *name = tn_node_name(binder->statement, reference->fields[0]);
    tn_name_match match;
    TN_TRY(tn_ranges_find(binder->ctx, &query->outputs, name, &match));
    *output = match.column;
    return match.differ ? tn_reject(binder, location, "%s \"%s\" is ambiguous", clause, name)
                        : TN_OK;
}

static tn_status bind_order_item(tn_clause *clause, const PgQuery__SortBy *by, tn_query *query,
                                 tn_order_item *item) {
    tn_binder *binder = clause->binder;
    if (by->n_use_op) return tn_refuse(binder, by->location, "ORDER BY with USING");
    const tn_named *output;
    TN_TRY(tn_query_find_output(binder, query, by->node, "ORDER BY", &output));
    item->value = tn_settled(binder->ctx, output ? output->value : tn_bind_expr(clause, by->node));
    item->descending = by->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
    item->nulls_first = by->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                            ? item->descending
                            : by->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    return item->value ? TN_OK : TN_FAILED;
}

tn_order_item *tn_bind_order(tn_clause *clause, const PgQuery__SelectStmt *select,
                             tn_query *query) {
    tn_context *ctx = clause->binder->ctx;
    tn_order_item *order = TN_NEW(ctx, &ctx->arena, tn_order_item, select->n_sort_clause);
    for (size_t i = 0; order && i < select->n_sort_clause; i++)
        if (bind_order_item(clause, select->sort_clause[i]->sort_by, query, &order[i]) != TN_OK)
            return NULL;
    return order;
}

static tn_status order_by_outputs(tn_binder *binder, const tn_scope *outer,
                                  const PgQuery__SelectStmt *select, tn_query *query) {
    if (!select->n_sort_clause) return TN_OK;
    tn_scope scope = {.outer = outer, .ranges = &query->outputs};
    tn_clause clause = {.binder = binder, .scope = &scope, .name = "ORDER BY"};
    const tn_order_item *order = tn_bind_order(&clause, select, query);
    if (!order) return TN_FAILED;
    query->relation = tn_relation_sort(binder->ctx, query->relation, order, select->n_sort_clause);
    return query->relation ? TN_OK : TN_FAILED;
}

/* Leaves `*count` as it is if the clause is absent or NULL. */
static tn_status bind_row_count(tn_binder *binder, const tn_scope *outer, const tn_node *node,
                                const char *name, uint64_t *count) {
    if (!node) return TN_OK;
    tn_clause clause = {.binder = binder, .scope = &(tn_scope){.outer = outer}, .name = name};
    const tn_expr *value = tn_constant_bigint(&clause, tn_bind_expr(&clause, node));
    if (!value) return tn_blame(binder, tn_node_location(node));
    if (value->is_null) return TN_OK;
    if (value->value.integer < 0)
        return tn_reject(binder, tn_node_location(node), "%s must not be negative", name);
    *count = (uint64_t)value->value.integer;
    return TN_OK;
}

/* The queries are bound where they are used. */
static tn_status open_with(tn_binder *binder, const PgQuery__WithClause *with, tn_scope *scope) {
    if (with->recursive) return tn_refuse(binder, with->location, "WITH RECURSIVE");
    if (with->n_ctes > TN_MAX_DEPTH)
        return tn_reject(binder, with->location, "WITH has too many queries: the limit is %d",
                         TN_MAX_DEPTH);
    for (size_t i = 0; i < with->n_ctes; i++) {
        const PgQuery__CommonTableExpr *query = with->ctes[i]->common_table_expr;
        if (query->ctequery->node_case != TN_NODE(SELECT_STMT))
            return tn_refuse(binder, query->location, tn_node_feature(query->ctequery));
        if (query->search_clause || query->cycle_clause)
            return tn_refuse(binder, query->location, "SEARCH or CYCLE");
        const char *name = tn_statement_name(binder->statement, query->ctename);
        for (size_t k = 0; k < i; k++) {
            const char *other = with->ctes[k]->common_table_expr->ctename;
            if (strcmp(name, tn_statement_name(binder->statement, other)) == 0)
                return tn_reject(binder, query->location,
                                 "WITH query name \"%s\" specified more than once", name);
        }
    }
    scope->with = with->ctes;
    scope->with_count = with->n_ctes;
    return TN_OK;
}

static tn_status refuse_unsupported(tn_binder *binder, const PgQuery__SelectStmt *select) {
    if (select->into_clause)
        return tn_reject(binder, select->into_clause->rel->location,
                         "SELECT INTO is not supported; use CREATE TABLE AS");
    if (select->n_window_clause)
        return tn_refuse(binder, tn_node_location(select->window_clause[0]), "WINDOW");
    if (select->n_locking_clause) {
        bool shares = select->locking_clause[0]->locking_clause->strength <=
                      PG_QUERY__LOCK_CLAUSE_STRENGTH__LCS_FORSHARE;
        return shares ? tn_refuse_keyword(binder, TN_TOKEN(SHARE), "FOR SHARE")
                      : tn_refuse_keyword(binder, TN_TOKEN(UPDATE), "FOR UPDATE");
    }
    if (select->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES)
        return tn_refuse_keyword(binder, TN_TOKEN(TIES), "WITH TIES");
    if (select->n_distinct_clause && select->distinct_clause[0]->node_case != TN_NODE(_NOT_SET))
        return tn_refuse(binder, tn_node_location(select->distinct_clause[0]), "DISTINCT ON");
    if (select->op == PG_QUERY__SET_OPERATION__SETOP_INTERSECT)
        return tn_refuse_keyword(binder, TN_TOKEN(INTERSECT), "INTERSECT");
    if (select->op == PG_QUERY__SET_OPERATION__SETOP_EXCEPT)
        return tn_refuse_keyword(binder, TN_TOKEN(EXCEPT), "EXCEPT");
    return TN_OK;
}

static tn_status bind_query(tn_binder *binder, const tn_scope *outer,
                            const PgQuery__SelectStmt *select, tn_query_use use, tn_query *query) {
    TN_TRY(refuse_unsupported(binder, select));
    tn_scope scope = {.outer = outer};
    if (select->with_clause) TN_TRY(open_with(binder, select->with_clause, &scope));
    uint64_t offset = 0, limit = TN_NO_LIMIT;
    TN_TRY(bind_row_count(binder, &scope, select->limit_offset, "OFFSET", &offset));
    TN_TRY(bind_row_count(binder, &scope, select->limit_count, "LIMIT", &limit));
    if (use.only_existence && limit > 0) limit = TN_NO_LIMIT;
    bool is_limited = offset || limit != TN_NO_LIMIT;

    if (select->larg || select->n_values_lists) {
        TN_TRY(select->larg ? tn_bind_union(binder, &scope, select, query)
                            : tn_bind_values(binder, &scope, select, use, query));
        TN_TRY(order_by_outputs(binder, &scope, select, query));
    } else {
        TN_TRY(tn_bind_select(binder, &scope, select, is_limited ? NULL : use.partner, query));
    }
    if (is_limited)
        query->relation = tn_relation_limit(binder->ctx, query->relation, offset, limit);
    return query->relation ? TN_OK : TN_FAILED;
}

tn_status tn_bind_any_query(tn_binder *binder, const tn_scope *outer,
                            const PgQuery__SelectStmt *select, tn_query_use use, tn_query *query) {
    *query = (tn_query){0};
    TN_TRY(tn_descend(binder, tn_select_location(select)));
    TN_TRY(bind_query(binder, outer, select, use, query));
    tn_ascend(binder);
    return TN_OK;
}
