#include "sql/bind_expr.h"

#include "sql/bind_subquery.h"

#define LARGEST_REPEATED 10000

tn_status tn_bind_exprs(tn_clause *clause, tn_node *const *nodes, size_t count, tn_exprs *values) {
    for (size_t i = 0; i < count; i++)
        TN_TRY(tn_exprs_add(clause->binder->ctx, values, tn_bind_expr(clause, nodes[i])));
    return TN_OK;
}

const tn_expr *tn_bind_boolean(tn_clause *clause, const tn_node *node, const char *user) {
    const tn_expr *value = tn_expr_condition(clause->binder->ctx, tn_bind_expr(clause, node), user);
    return value ? value : TN_NULL_AFTER(tn_blame(clause->binder, tn_node_location(node)));
}

static bool fits(const tn_expr *value, size_t *room) {
    if (!(*room)--) return false;
    for (size_t i = 0; i < value->operands.count; i++)
        if (!fits(value->operands.items[i], room)) return false;
    return true;
}

const tn_expr *tn_bind_repeated(tn_clause *clause, const tn_node *node) {
    const tn_expr *value = tn_bind_expr(clause, node);
    if (!value || fits(value, &(size_t){LARGEST_REPEATED})) return value;
    return TN_NULL_AFTER(tn_reject(clause->binder, tn_node_location(node),
                                   "the operand is too complex: the limit here is %d terms",
                                   LARGEST_REPEATED));
}

const tn_expr *tn_constant_bigint(tn_clause *clause, const tn_expr *value) {
    tn_context *ctx = clause->binder->ctx;
    value = tn_expr_cast(ctx, value, tn_type_of_kind(TN_SQL_BIGINT), TN_ASSIGNMENT_CAST);
    if (!value || value->kind == TN_CONSTANT) return value;
    return TN_NULL_AFTER(tn_fail_misuse(ctx, "argument of %s must be a constant", clause->name));
}

tn_status tn_clause_use(tn_clause *clause, const tn_scope *home,
                        const PgQuery__ColumnRef *reference) {
    if (home == clause->scope) return TN_OK;
    clause->outer_reference = reference;
    if (home == clause->partner) return TN_OK;
    return tn_reject(clause->binder, reference->location,
                     "a correlated subquery is not supported here: only EXISTS and IN, as "
                     "conditions joined by AND, may use columns of the query just around them, "
                     "and only in their WHERE");
}

static const tn_expr *bind_column(tn_clause *clause, const PgQuery__ColumnRef *reference) {
    const tn_scope *home = NULL;
    const tn_named *column = tn_scope_column(clause->binder, clause->scope, reference, &home);
    if (!column || tn_clause_use(clause, home, reference) != TN_OK) return NULL;
    clause->last_named = *column;
    return column->value;
}

static const tn_expr *bind_literal(tn_binder *binder, const PgQuery__AConst *literal) {
    tn_context *ctx = binder->ctx;
    tn_sql_type unknown = tn_type_of_kind(TN_SQL_UNKNOWN);
    if (literal->isnull) return tn_expr_constant(ctx, unknown, NULL);
    switch (literal->val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
        return tn_expr_integer(ctx, TN_SQL_INTEGER, literal->ival->ival);
    case PG_QUERY__A__CONST__VAL_FVAL: return tn_expr_number(ctx, literal->fval->fval);
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
        return tn_expr_integer(ctx, TN_SQL_BOOLEAN, literal->boolval->boolval != 0);
    case PG_QUERY__A__CONST__VAL_SVAL:
        return tn_expr_constant(ctx, unknown, &(tn_datum){.text = tn_text_of(literal->sval->sval)});
    default: return TN_NULL_AFTER(tn_refuse(binder, literal->location, "a bit string"));
    }
}

static const tn_expr *bind_logic(tn_clause *clause, const PgQuery__BoolExpr *node) {
    tn_context *ctx = clause->binder->ctx;
    bool is_and = node->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR,
         is_or = node->boolop == PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR;
    const char *name = is_and ? "AND" : is_or ? "OR" : "NOT";
    tn_exprs operands = {0};
    for (size_t i = 0; i < node->n_args; i++)
        if (tn_exprs_add(ctx, &operands, tn_bind_boolean(clause, node->args[i], name)) != TN_OK)
            return NULL;
    return tn_expr_make(ctx,
                        is_and  ? TN_AND
                        : is_or ? TN_OR
                                : TN_NOT,
                        operands.items, operands.count);
}

static const tn_expr *bind_null_test(tn_clause *clause, const PgQuery__NullTest *node) {
    tn_context *ctx = clause->binder->ctx;
    const tn_expr *value = tn_bind_expr(clause, node->arg), *test = TN_EXPR(ctx, TN_IS_NULL, value);
    return node->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NULL ? test
                                                                   : TN_EXPR(ctx, TN_NOT, test);
}

static const tn_expr *bind_boolean_test(tn_clause *clause, const PgQuery__BooleanTest *node) {
    static const struct {
        const char *name;
        tn_expr_kind kind;
        bool negated;
    } tests[] = {
        [PG_QUERY__BOOL_TEST_TYPE__IS_TRUE] = {"IS TRUE", TN_IS_TRUE, false},
        [PG_QUERY__BOOL_TEST_TYPE__IS_NOT_TRUE] = {"IS NOT TRUE", TN_IS_TRUE, true},
        [PG_QUERY__BOOL_TEST_TYPE__IS_FALSE] = {"IS FALSE", TN_IS_FALSE, false},
        [PG_QUERY__BOOL_TEST_TYPE__IS_NOT_FALSE] = {"IS NOT FALSE", TN_IS_FALSE, true},
        [PG_QUERY__BOOL_TEST_TYPE__IS_UNKNOWN] = {"IS UNKNOWN", TN_IS_NULL, false},
        [PG_QUERY__BOOL_TEST_TYPE__IS_NOT_UNKNOWN] = {"IS NOT UNKNOWN", TN_IS_NULL, true},
    };
    tn_context *ctx = clause->binder->ctx;
    const tn_expr *value = tn_bind_boolean(clause, node->arg, tests[node->booltesttype].name);
    const tn_expr *test = TN_EXPR(ctx, tests[node->booltesttype].kind, value);
    return tests[node->booltesttype].negated ? TN_EXPR(ctx, TN_NOT, test) : test;
}

/* `subject` is NULL unless this is CASE x WHEN .... */
static tn_status bind_when(tn_clause *clause, const tn_expr *subject, const PgQuery__CaseWhen *when,
                           tn_exprs *operands) {
    tn_binder *binder = clause->binder;
    const tn_expr *condition =
        subject ? tn_bind_comparison(binder, subject, "=", tn_bind_expr(clause, when->expr))
                : tn_bind_boolean(clause, when->expr, "CASE/WHEN");
    if (!condition) return tn_blame(binder, when->location);
    TN_TRY(tn_exprs_add(binder->ctx, operands, condition));
    return tn_bind_exprs(clause, &when->result, 1, operands);
}

static const tn_expr *bind_case(tn_clause *clause, const PgQuery__CaseExpr *node) {
    tn_context *ctx = clause->binder->ctx;
    const tn_expr *subject =
        node->arg ? tn_settled(ctx, tn_bind_repeated(clause, node->arg)) : NULL;
    if (node->arg && !subject) return NULL;
    tn_exprs operands = {0};
    for (size_t i = 0; i < node->n_args; i++)
        if (bind_when(clause, subject, node->args[i]->case_when, &operands) != TN_OK) return NULL;
    const tn_expr *otherwise = node->defresult
                                   ? tn_bind_expr(clause, node->defresult)
                                   : tn_expr_constant(ctx, tn_type_of_kind(TN_SQL_UNKNOWN), NULL);
    if (tn_exprs_add(ctx, &operands, otherwise) != TN_OK) return NULL;
    return tn_expr_make(ctx, TN_CASE, operands.items, operands.count);
}

static const tn_expr *bind_coalesce(tn_clause *clause, const PgQuery__CoalesceExpr *node) {
    tn_exprs operands = {0};
    if (tn_bind_exprs(clause, node->args, node->n_args, &operands) != TN_OK) return NULL;
    return tn_expr_make(clause->binder->ctx, TN_COALESCE, operands.items, operands.count);
}

static const char *extreme_name(const PgQuery__MinMaxExpr *node) {
    return node->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? "greatest" : "least";
}

static const tn_expr *bind_extreme(tn_clause *clause, const PgQuery__MinMaxExpr *node) {
    tn_exprs operands = {0};
    if (tn_bind_exprs(clause, node->args, node->n_args, &operands) != TN_OK) return NULL;
    return tn_expr_call(clause->binder->ctx, extreme_name(node), operands.items, operands.count);
}

static const tn_expr *bind_cast(tn_clause *clause, const PgQuery__TypeCast *node) {
    tn_binder *binder = clause->binder;
    tn_sql_type type;
    const tn_expr *value = tn_bind_expr(clause, node->arg);
    if (!value || tn_bind_type(binder->ctx, binder->statement, node->type_name, &type) != TN_OK)
        return NULL;
    bool is_literal = value->type.kind == TN_SQL_UNKNOWN;
    value = tn_expr_cast(binder->ctx, value, type, TN_EXPLICIT_CAST);
    if (!value && is_literal) tn_blame(binder, tn_node_location(node->arg));
    return value;
}

/* A cell is read as text, as only text has a collation. */
static const tn_expr *bind_collation(tn_clause *clause, const PgQuery__CollateClause *node) {
    tn_binder *binder = clause->binder;
    tn_context *ctx = binder->ctx;
    const char *name = tn_builtin_name(binder->statement, node->collname, node->n_collname);
    if (!name || (strcmp(name, "C") != 0 && strcmp(name, "POSIX") != 0))
        return TN_NULL_AFTER(tn_refuse(binder, node->location, "COLLATE other than \"C\""));
    const tn_expr *value = tn_bind_expr(clause, node->arg);
    if (!value || value->type.kind == TN_SQL_TEXT || value->type.kind == TN_SQL_UNKNOWN)
        return value;
    if (value->type.kind == TN_SQL_CELL) return tn_expr_as_text(ctx, value);
    const char *type = tn_sql_type_name(ctx, value->type);
    if (type) (void)tn_fail_misuse(ctx, "collations are not supported by type %s", type);
    return NULL;
}

static const tn_expr *bind_by_kind(tn_clause *clause, const tn_node *node) {
    switch (node->node_case) {
    case TN_NODE(COLUMN_REF): return bind_column(clause, node->column_ref);
    case TN_NODE(A_CONST): return bind_literal(clause->binder, node->a_const);
    case TN_NODE(A_EXPR): return tn_bind_operator(clause, node->a_expr);
    case TN_NODE(BOOL_EXPR): return bind_logic(clause, node->bool_expr);
    case TN_NODE(NULL_TEST): return bind_null_test(clause, node->null_test);
    case TN_NODE(BOOLEAN_TEST): return bind_boolean_test(clause, node->boolean_test);
    case TN_NODE(CASE_EXPR): return bind_case(clause, node->case_expr);
    case TN_NODE(COALESCE_EXPR): return bind_coalesce(clause, node->coalesce_expr);
    case TN_NODE(MIN_MAX_EXPR): return bind_extreme(clause, node->min_max_expr);
    case TN_NODE(TYPE_CAST): return bind_cast(clause, node->type_cast);
    case TN_NODE(COLLATE_CLAUSE): return bind_collation(clause, node->collate_clause);
    case TN_NODE(FUNC_CALL): return tn_bind_call(clause, node->func_call);
    case TN_NODE(SUB_LINK): return tn_bind_subquery_value(clause, node->sub_link);
    default: return TN_NULL_AFTER(tn_refuse_node(clause->binder, node));
    }
}

const tn_expr *tn_bind_expr(tn_clause *clause, const tn_node *node) {
    tn_binder *binder = clause->binder;
    const tn_expr *value = tn_descend(binder, -1) == TN_OK ? bind_by_kind(clause, node) : NULL;
    tn_ascend(binder);
    return value ? value : TN_NULL_AFTER(tn_blame(binder, tn_node_location(node)));
}

/* The name that a node has of its own, and that a cast or CASE around it takes on; or none. */
static tn_named own_name(const tn_clause *clause, const tn_node *node) {
    const char *name = NULL;
    switch (node->node_case) {
    case TN_NODE(COLUMN_REF): return clause->last_named;
    case TN_NODE(TYPE_CAST): return own_name(clause, node->type_cast->arg);
    case TN_NODE(COLLATE_CLAUSE): return own_name(clause, node->collate_clause->arg);
    case TN_NODE(CASE_EXPR):
        if (node->case_expr->defresult) return own_name(clause, node->case_expr->defresult);
        break;
    case TN_NODE(SUB_LINK):
        if (node->sub_link->sub_link_type == TN_SUBLINK(EXPR)) return clause->last_named;
        if (node->sub_link->sub_link_type == TN_SUBLINK(EXISTS)) name = "exists";
        break;
    case TN_NODE(A_EXPR):
        if (node->a_expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF) name = "nullif";
        break;
    case TN_NODE(FUNC_CALL): name = tn_call_name(clause->binder, node->func_call); break;
    case TN_NODE(COALESCE_EXPR): name = "coalesce"; break;
    case TN_NODE(MIN_MAX_EXPR): name = extreme_name(node->min_max_expr); break;
    default: break;
    }
    return (tn_named){.name = name};
}

static const char *fallback_name(const tn_statement *statement, const tn_node *node) {
    while (node->node_case == TN_NODE(COLLATE_CLAUSE)) node = node->collate_clause->arg;
    if (node->node_case == TN_NODE(CASE_EXPR)) return "case";
    if (node->node_case != TN_NODE(TYPE_CAST)) return "?column?";
    const PgQuery__TypeName *type = node->type_cast->type_name;
    return tn_builtin_name(statement, type->names, type->n_names);
}

tn_named tn_name_output(const tn_clause *clause, const tn_node *node, const tn_expr *value) {
    tn_named output = own_name(clause, node);
    if (!output.name) output.name = fallback_name(clause->binder->statement, node);
    output.value = value;
    return output;
}
