/* bind_operator.c: operators, and the forms that PostgreSQL parses as such: BETWEEN, IN, LIKE. */
#include "expr/coerce.h"
#include "sql/bind_expr.h"

#define FORM(name) PG_QUERY__A__EXPR__KIND__AEXPR_##name

static void note_pair(tn_binder *binder, const tn_expr *left, const tn_expr *right) {
    if (!left || !right || tn_spellings_clash(left, right)) return;
    tn_note_equality(binder, left);
    tn_note_equality(binder, right);
}

const tn_expr *tn_bind_comparison(tn_binder *binder, const tn_expr *left, const char *name,
                                  const tn_expr *right) {
    if (!left || !right) return NULL;
    if (strcmp(name, "=") == 0 || strcmp(name, "<>") == 0) note_pair(binder, left, right);
    return tn_operate(binder->ctx, left, name, right);
}

static const tn_expr *negated_if(tn_context *ctx, bool negated, const tn_expr *test) {
    return negated ? TN_EXPR(ctx, TN_NOT, test) : test;
}

static bool is_row(const tn_node *node) { return node->node_case == TN_NODE(ROW_EXPR); }

/* The items of a row, or else the one value. */
static tn_status bind_row(tn_clause *clause, tn_node *const *node, tn_exprs *row) {
    tn_node *const *items;
    size_t count = tn_row_items(node, &items);
    return tn_bind_exprs(clause, items, count, row);
}

/* `kind` is TN_EQUAL or TN_NOT_DISTINCT. */
static const tn_expr *bind_match(tn_clause *clause, tn_exprs left, tn_expr_kind kind,
                                 tn_node *const *node) {
    tn_binder *binder = clause->binder;
    tn_context *ctx = binder->ctx;
    tn_exprs right = {0}, tests = {0};
    if (bind_row(clause, node, &right) != TN_OK) return NULL;
    if (left.count != right.count)
        return TN_NULL_AFTER(tn_fail_misuse(ctx, "unequal number of entries in row expressions"));
    for (size_t i = 0; i < left.count; i++) {
        note_pair(binder, left.items[i], right.items[i]);
        if (tn_exprs_add(ctx, &tests, TN_EXPR(ctx, kind, left.items[i], right.items[i])) != TN_OK)
            return NULL;
    }
    return tn_all_of(ctx, tests);
}

static const tn_expr *bind_equality(tn_clause *clause, const PgQuery__AExpr *node,
                                    tn_expr_kind kind, bool negated) {
    tn_exprs left = {0};
    if (bind_row(clause, &node->lexpr, &left) != TN_OK) return NULL;
    return negated_if(clause->binder->ctx, negated, bind_match(clause, left, kind, &node->rexpr));
}

static bool is_regex_match(const char *name) {
    name += *name == '!';
    return strcmp(name, "~") == 0 || strcmp(name, "~*") == 0;
}

static const tn_expr *bind_plain(tn_clause *clause, const PgQuery__AExpr *node, const char *name) {
    if (node->lexpr && is_row(node->lexpr) && is_row(node->rexpr)) {
        bool negated = strcmp(name, "<>") == 0;
        if (negated || strcmp(name, "=") == 0)
            return bind_equality(clause, node, TN_EQUAL, negated);
    }
    const tn_expr *left = node->lexpr ? tn_bind_expr(clause, node->lexpr) : NULL;
    if (node->lexpr && !left) return NULL;
    if (left && is_regex_match(name))
        return TN_NULL_AFTER(tn_refuse(clause->binder, node->location, "a regular expression"));
    const tn_expr *right = tn_bind_expr(clause, node->rexpr);
    return left ? tn_bind_comparison(clause->binder, left, name, right)
                : tn_expr_call(clause->binder->ctx, name, &right, 1);
}

static const tn_expr *bind_row_in(tn_clause *clause, const PgQuery__AExpr *node) {
    tn_context *ctx = clause->binder->ctx;
    const PgQuery__RowExpr *row = node->lexpr->row_expr;
    const PgQuery__List *list = node->rexpr->list;
    tn_exprs left = {0}, tests = {0};
    for (size_t i = 0; i < row->n_args; i++)
        if (tn_exprs_add(ctx, &left, tn_bind_repeated(clause, row->args[i])) != TN_OK) return NULL;
    for (size_t i = 0; i < list->n_items; i++)
        if (tn_exprs_add(ctx, &tests, bind_match(clause, left, TN_EQUAL, &list->items[i])) != TN_OK)
            return NULL;
    return tn_expr_make(ctx, TN_OR, tests.items, tests.count);
}

static const tn_expr *bind_in(tn_clause *clause, const PgQuery__AExpr *node) {
    if (is_row(node->lexpr)) return bind_row_in(clause, node);
    tn_context *ctx = clause->binder->ctx;
    const PgQuery__List *list = node->rexpr->list;
    tn_exprs operands = {0};
    if (tn_exprs_add(ctx, &operands, tn_bind_repeated(clause, node->lexpr)) != TN_OK ||
        tn_bind_exprs(clause, list->items, list->n_items, &operands) != TN_OK)
        return NULL;
    if (operands.count > 1) note_pair(clause->binder, operands.items[0], operands.items[1]);
    return tn_expr_make(ctx, TN_IN, operands.items, operands.count);
}

static const tn_expr *range_test(tn_context *ctx, const tn_expr *value, const tn_expr *low,
                                 const tn_expr *high, bool negated) {
    const tn_expr *sides[] = {TN_EXPR(ctx, negated ? TN_LESS : TN_GREATER_EQUAL, value, low),
                              TN_EXPR(ctx, negated ? TN_GREATER : TN_LESS_EQUAL, value, high)};
    return tn_expr_make(ctx, negated ? TN_OR : TN_AND, sides, 2);
}

static const tn_expr *bind_between(tn_clause *clause, const PgQuery__AExpr *node, bool negated,
                                   bool symmetric) {
    tn_context *ctx = clause->binder->ctx;
    tn_node *const *bounds = node->rexpr->list->items;
    const tn_expr *value = tn_bind_repeated(clause, node->lexpr);
    const tn_expr *low = value ? tn_bind_repeated(clause, bounds[0]) : NULL;
    const tn_expr *high = low ? tn_bind_repeated(clause, bounds[1]) : NULL;
    const tn_expr *test = range_test(ctx, value, low, high, negated);
    if (!symmetric) return test;
    const tn_expr *reversed = range_test(ctx, value, high, low, negated);
    return TN_EXPR(ctx, negated ? TN_AND : TN_OR, test, reversed);
}

const tn_expr *tn_bind_operator(tn_clause *clause, const PgQuery__AExpr *node) {
    tn_binder *binder = clause->binder;
    const char *name = tn_builtin_name(binder->statement, node->name, node->n_name);
    if (!name) return TN_NULL_AFTER(tn_refuse(binder, node->location, "a name with a schema"));
    switch (node->kind) {
    case FORM(OP):
    case FORM(LIKE):
    case FORM(ILIKE): return bind_plain(clause, node, name);
    case FORM(NULLIF): return bind_plain(clause, node, "nullif");
    case FORM(DISTINCT): return bind_equality(clause, node, TN_NOT_DISTINCT, true);
    case FORM(NOT_DISTINCT): return bind_equality(clause, node, TN_NOT_DISTINCT, false);
    case FORM(IN): return negated_if(binder->ctx, strcmp(name, "<>") == 0, bind_in(clause, node));
    case FORM(BETWEEN): return bind_between(clause, node, false, false);
    case FORM(NOT_BETWEEN): return bind_between(clause, node, true, false);
    case FORM(BETWEEN_SYM): return bind_between(clause, node, false, true);
    case FORM(NOT_BETWEEN_SYM): return bind_between(clause, node, true, true);
    case FORM(SIMILAR): return TN_NULL_AFTER(tn_refuse(binder, node->location, "SIMILAR TO"));
    default: return TN_NULL_AFTER(tn_refuse(binder, node->location, "ANY or ALL over an array"));
    }
}
