#include "sql/bind_subquery.h"

#include "sql/bind_query.h"
#include "sql/run_now.h"

/* The most distinct rows that a subquery may have if it is to become a list of constants. Rows of
 * several columns are tried one by one; single values are merged, so only their memory counts. */
#define MOST_ROWS 10000
#define MOST_VALUES 1000000
#define MEMORY_FOR_A_VALUE (8 * TN_KIB)

/* `left` op ANY (subquery), or its negation. ALL is the negation of ANY with the opposite test. */
typedef struct {
    tn_exprs left;
    const char *operator_name;
    bool test_is_negated, is_negated;
} quantifier;

static tn_status bind_quantifier(tn_clause *clause, const PgQuery__SubLink *link, quantifier *any) {
    tn_binder *binder = clause->binder;
    const char *name = link->n_oper_name
                           ? tn_builtin_name(binder->statement, link->oper_name, link->n_oper_name)
                           : "=";
    if (!name) return tn_refuse(binder, link->location, "a name with a schema");
    bool is_all = link->sub_link_type == TN_SUBLINK(ALL), is_unequal = strcmp(name, "<>") == 0;
    *any = (quantifier){.operator_name = is_unequal ? "=" : name,
                        .test_is_negated = is_all != is_unequal,
                        .is_negated = is_all};
    tn_node *const *items;
    size_t count = tn_row_items(&link->testexpr, &items);
    if (count != 1 && strcmp(any->operator_name, "=") != 0)
        return tn_refuse(binder, link->location, "comparing rows by anything but = and <>");
    for (size_t i = 0; i < count; i++)
        TN_TRY(tn_exprs_add(binder->ctx, &any->left, tn_bind_repeated(clause, items[i])));
    return TN_OK;
}

static tn_status check_width(tn_binder *binder, const quantifier *any, const tn_query *query) {
    if (query->outputs.count == any->left.count) return TN_OK;
    return tn_fail_misuse(binder->ctx, "subquery has too %s columns",
                          query->outputs.count > any->left.count ? "many" : "few");
}

/* Adds the conditions, joined by AND, under which a row of the subquery passes the test. */
static tn_status add_tests(tn_binder *binder, const quantifier *any, const tn_expr *const *row,
                           tn_exprs *tests) {
    tn_context *ctx = binder->ctx;
    tn_exprs comparisons = {0}, *list = any->test_is_negated ? &comparisons : tests;
    for (size_t i = 0; i < any->left.count; i++) {
        const tn_expr *comparison =
            tn_bind_comparison(binder, any->left.items[i], any->operator_name, row[i]);
        TN_TRY(tn_exprs_add(ctx, list, tn_expr_condition(ctx, comparison, "ANY or ALL")));
    }
    if (!any->test_is_negated) return TN_OK;
    const tn_expr *all = tn_all_of(ctx, comparisons);
    return tn_exprs_add(ctx, tests, TN_EXPR(ctx, TN_NOT, all));
}

static tn_status bind_query_of(tn_clause *clause, const PgQuery__SubLink *link, bool is_joined,
                               tn_query *query) {
    tn_query_use use = {.partner = is_joined ? clause->scope : NULL,
                        .only_existence = link->sub_link_type == TN_SUBLINK(EXISTS)};
    return tn_bind_any_query(clause->binder, clause->scope, link->subselect->select_stmt, use,
                             query);
}

static const tn_expr *has_rows(tn_binder *binder, tn_relation *relation) {
    tn_context *ctx = binder->ctx;
    tn_exprs values = {0}, found = {0};
    if (tn_exprs_add(ctx, &values, tn_expr_integer(ctx, TN_SQL_INTEGER, 1)) != TN_OK ||
        tn_run_now(binder->catalog, tn_relation_project(ctx, relation, values), 1, &found) != TN_OK)
        return NULL;
    return tn_expr_integer(ctx, TN_SQL_BOOLEAN, found.count > 0);
}

static const tn_expr *bind_scalar(tn_clause *clause, const PgQuery__SubLink *link) {
    tn_context *ctx = clause->binder->ctx;
    tn_query query;
    if (bind_query_of(clause, link, false, &query) != TN_OK) return NULL;
    if (query.outputs.count != 1)
        return TN_NULL_AFTER(tn_fail_misuse(ctx, "subquery must return only one column"));
    tn_exprs found = {0};
    if (tn_query_project(ctx, &query) != TN_OK ||
        tn_run_now(clause->binder->catalog, query.relation, 2, &found) != TN_OK)
        return NULL;
    if (found.count > 1)
        return TN_NULL_AFTER(
            tn_fail(ctx, "more than one row returned by a subquery used as an expression"));
    clause->last_named = query.outputs.columns[0];
    return found.count ? found.items[0]
                       : tn_expr_constant(ctx, clause->last_named.value->type, NULL);
}

static const tn_expr *any_of_constants(tn_binder *binder, const quantifier *any, tn_exprs cells) {
    tn_context *ctx = binder->ctx;
    size_t width = any->left.count;
    bool is_list = width == 1 && !any->test_is_negated && strcmp(any->operator_name, "=") == 0;
    if (!cells.count) return tn_expr_integer(ctx, TN_SQL_BOOLEAN, false);
    tn_exprs operands = {0};
    if (is_list && tn_exprs_add(ctx, &operands, any->left.items[0]) != TN_OK) return NULL;
    for (size_t i = 0; i < cells.count; i += width) {
        tn_exprs tests = {0};
        if (!is_list && add_tests(binder, any, &cells.items[i], &tests) != TN_OK) return NULL;
        if (tn_exprs_add(ctx, &operands, is_list ? cells.items[i] : tn_all_of(ctx, tests)) != TN_OK)
            return NULL;
    }
    return tn_expr_make(ctx, is_list ? TN_IN : TN_OR, operands.items, operands.count);
}

static const tn_expr *bind_quantified(tn_clause *clause, const PgQuery__SubLink *link) {
    tn_binder *binder = clause->binder;
    tn_context *ctx = binder->ctx;
    quantifier any;
    tn_query query;
    tn_exprs cells = {0};
    if (bind_quantifier(clause, link, &any) != TN_OK ||
        bind_query_of(clause, link, false, &query) != TN_OK ||
        check_width(binder, &any, &query) != TN_OK || tn_query_distinct(binder, &query) != TN_OK)
        return NULL;
    const bool is_unequal = any.test_is_negated && strcmp(any.operator_name, "=") == 0;
    const size_t most =
        any.left.count > 1 || is_unequal
            ? MOST_ROWS
            : tn_clamp(ctx->limits.memory / MEMORY_FOR_A_VALUE, MOST_ROWS, MOST_VALUES);
    if (tn_run_now(binder->catalog, query.relation, most + 1, &cells) != TN_OK) return NULL;
    if (cells.count > most * any.left.count)
        return TN_NULL_AFTER(tn_fail_misuse(
            ctx,
            "a subquery of more than %zu distinct rows is not supported here, but only as a "
            "condition joined by AND in WHERE, HAVING or an inner join's ON",
            most));
    const tn_expr *test = any_of_constants(binder, &any, cells);
    return any.is_negated ? TN_EXPR(ctx, TN_NOT, test) : test;
}

const tn_expr *tn_bind_subquery_value(tn_clause *clause, const PgQuery__SubLink *link) {
    tn_query query;
    switch (link->sub_link_type) {
    case TN_SUBLINK(EXPR): return bind_scalar(clause, link);
    case TN_SUBLINK(ANY):
    case TN_SUBLINK(ALL): return bind_quantified(clause, link);
    case TN_SUBLINK(EXISTS):
        if (bind_query_of(clause, link, false, &query) != TN_OK) return NULL;
        return has_rows(clause->binder, query.relation);
    default: return TN_NULL_AFTER(tn_refuse(clause->binder, link->location, "an array"));
    }
}

static tn_status add_join(tn_context *ctx, tn_conjuncts *conjuncts, bool is_anti,
                          const tn_query *query, tn_exprs tests) {
    TN_TRY(tn_exprs_add_all(ctx, &tests, query->correlation));
    tn_subquery_join join = {is_anti ? TN_ANTI_JOIN : TN_SEMI_JOIN, query->relation,
                             tn_all_of(ctx, tests)};
    conjuncts->joins = tn_grown(ctx, conjuncts->joins, conjuncts->join_count, sizeof join);
    if (!join.condition || !conjuncts->joins) return TN_FAILED;
    conjuncts->joins[conjuncts->join_count++] = join;
    return TN_OK;
}

static tn_status join_exists(tn_clause *clause, const PgQuery__SubLink *link, bool negated,
                             tn_conjuncts *conjuncts) {
    tn_context *ctx = clause->binder->ctx;
    tn_query query;
    TN_TRY(bind_query_of(clause, link, true, &query));
    if (query.correlation.count) return add_join(ctx, conjuncts, negated, &query, (tn_exprs){0});
    const tn_expr *test = has_rows(clause->binder, query.relation);
    return tn_exprs_add(ctx, &conjuncts->local, negated ? TN_EXPR(ctx, TN_NOT, test) : test);
}

static tn_status join_quantified(tn_clause *clause, const PgQuery__SubLink *link, bool negated,
                                 tn_conjuncts *conjuncts) {
    tn_binder *binder = clause->binder;
    tn_context *ctx = binder->ctx;
    /* This join is made beneath the one with the partner, whose columns it cannot have. */
    tn_clause beneath = *clause;
    beneath.partner = NULL;
    quantifier any;
    tn_query query;
    TN_TRY(bind_quantifier(&beneath, link, &any));
    TN_TRY(bind_query_of(clause, link, true, &query));
    TN_TRY(check_width(binder, &any, &query));
    tn_exprs row = {0}, tests = {0};
    TN_TRY(tn_query_values(ctx, &query, &row));
    TN_TRY(add_tests(binder, &any, row.items, &tests));
    /* A test that is NULL makes ANY unknown, so it removes the row as a match does. */
    bool is_anti = negated != any.is_negated;
    for (size_t i = 0; i < tests.count && is_anti; i++) {
        const tn_expr *is_false = TN_EXPR(ctx, TN_IS_FALSE, tests.items[i]);
        tests.items[i] = TN_EXPR(ctx, TN_NOT, is_false);
    }
    return add_join(ctx, conjuncts, is_anti, &query, tests);
}

static tn_status join_subquery(tn_clause *clause, const PgQuery__SubLink *link, bool negated,
                               tn_conjuncts *conjuncts) {
    tn_binder *binder = clause->binder;
    size_t tables_before = binder->table_count;
    bool is_exists = link->sub_link_type == TN_SUBLINK(EXISTS);
    if ((is_exists ? join_exists : join_quantified)(clause, link, negated, conjuncts) != TN_OK)
        return tn_blame(binder, link->location);
    return binder->table_count == tables_before ? tn_count_table(binder, link->location) : TN_OK;
}

static bool is_logic(const tn_node *node, PgQuery__BoolExprType type) {
    return node->node_case == TN_NODE(BOOL_EXPR) && node->bool_expr->boolop == type;
}

static bool can_be_joined(const PgQuery__SubLink *link) {
    return link->sub_link_type == TN_SUBLINK(EXISTS) || link->sub_link_type == TN_SUBLINK(ANY) ||
           link->sub_link_type == TN_SUBLINK(ALL);
}

static tn_status bind_conjunct(tn_clause *clause, const tn_node *node, tn_conjuncts *conjuncts) {
    const tn_node *core = node;
    bool negated = false;
    for (; is_logic(core, PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR); negated = !negated)
        core = core->bool_expr->args[0];
    const PgQuery__SubLink *link = TN_NODE_AS(core, SUB_LINK, sub_link);
    if (link && can_be_joined(link)) return join_subquery(clause, link, negated, conjuncts);

    const PgQuery__ColumnRef *before = clause->outer_reference;
    const tn_expr *condition = tn_bind_boolean(clause, node, clause->name);
    bool is_local = clause->outer_reference == before;
    return tn_exprs_add(clause->binder->ctx, is_local ? &conjuncts->local : &conjuncts->correlated,
                        condition);
}

tn_status tn_bind_conjuncts(tn_clause *clause, const tn_node *node, tn_conjuncts *conjuncts) {
    if (!node) return TN_OK;
    if (!is_logic(node, PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR))
        return bind_conjunct(clause, node, conjuncts);
    TN_TRY(tn_descend(clause->binder, node->bool_expr->location));
    for (size_t i = 0; i < node->bool_expr->n_args; i++)
        TN_TRY(tn_bind_conjuncts(clause, node->bool_expr->args[i], conjuncts));
    tn_ascend(clause->binder);
    return TN_OK;
}

tn_relation *tn_conjuncts_apply(tn_context *ctx, const tn_conjuncts *conjuncts,
                                tn_relation *input) {
    if (conjuncts->local.count)
        input = tn_relation_filter(ctx, input, tn_all_of(ctx, conjuncts->local));
    for (size_t i = 0; i < conjuncts->join_count; i++) {
        const tn_subquery_join *join = &conjuncts->joins[i];
        input = tn_relation_join(ctx, join->kind, input, join->right, join->condition);
    }
    return input;
}
