#include "sql/bind_from.h"

#include "sql/bind_subquery.h"

typedef struct {
    tn_binder *binder;
    const PgQuery__JoinExpr *node;
    tn_join_kind kind;
    tn_from sides[2];
    int location;
} joining;

static tn_status bind_item(tn_binder *binder, const tn_scope *outer, const tn_node *item,
                           tn_from *from);

static tn_status join_on(joining *join, const tn_scope *outer, tn_from *from) {
    tn_context *ctx = join->binder->ctx;
    const tn_node *on = join->node->quals;
    tn_scope scope = {.outer = outer, .ranges = from->ranges};
    tn_clause clause = {.binder = join->binder, .scope = &scope, .name = "JOIN/ON"};
    tn_conjuncts conjuncts = {0};
    if (join->kind == TN_INNER_JOIN)
        TN_TRY(tn_bind_conjuncts(&clause, on, &conjuncts));
    else
        TN_TRY(tn_exprs_add(ctx, &conjuncts.local, tn_bind_boolean(&clause, on, clause.name)));
    const tn_expr *condition = conjuncts.local.count ? tn_all_of(ctx, conjuncts.local) : NULL;
    if (conjuncts.local.count && !condition) return TN_FAILED;
    conjuncts.local = (tn_exprs){0};
    from->relation =
        tn_conjuncts_apply(ctx, &conjuncts,
                           tn_relation_join(ctx, join->kind, join->sides[TN_LEFT].relation,
                                            join->sides[TN_RIGHT].relation, condition));
    return from->relation ? TN_OK : TN_FAILED;
}

/* A column that USING or NATURAL names. */
typedef struct {
    tn_named *sides[2];
} shared_column;

typedef struct {
    shared_column *items;
    size_t count;
    tn_exprs values[2]; /* by side: of one kind, as the join's own column has it */
    tn_exprs equalities;
} shared_columns;

static tn_status find_shared(joining *join, const char *name, tn_side side, tn_named **column) {
    const char *side_name = side == TN_LEFT ? "left" : "right";
    tn_name_match match;
    TN_TRY(tn_ranges_find(join->binder->ctx, join->sides[side].ranges, name, &match));
    *column = match.column;
    if (!match.column)
        return tn_reject(join->binder, join->location,
                         "column \"%s\" specified in USING clause does not exist in %s table", name,
                         side_name);
    if (match.count == 1) return TN_OK;
    return tn_reject(join->binder, join->location,
                     "common column name \"%s\" appears more than once in %s table", name,
                     side_name);
}

/* A cell keeps its spelling, unless it has to share a column with a typed value. */
static tn_status unify_shared(const joining *join, const tn_expr *values[2]) {
    tn_context *ctx = join->binder->ctx;
    tn_sql_kind left = values[TN_LEFT]->type.kind, right = values[TN_RIGHT]->type.kind;
    bool has_cell = left == TN_SQL_CELL || right == TN_SQL_CELL;
    bool has_one_uuid = tn_is_uuid(values[TN_LEFT]->type) != tn_is_uuid(values[TN_RIGHT]->type);
    if (left == right && !(has_one_uuid && join->kind == TN_FULL_JOIN)) return TN_OK;
    if (has_cell && join->kind != TN_FULL_JOIN) return TN_OK;
    tn_sql_type type;
    TN_TRY(tn_common_type(ctx, values, 2, "JOIN/USING", &type));
    /* Of an inner join's equal values, PostgreSQL shows one that needs no cast. */
    if (join->kind == TN_INNER_JOIN && right == type.kind) values[TN_LEFT] = values[TN_RIGHT];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        values[side] = tn_expr_cast(ctx, values[side], type, TN_IMPLICIT_CAST);
        if (!values[side]) return TN_FAILED;
    }
    return TN_OK;
}

static tn_status share(joining *join, const char *name, shared_columns *shared) {
    tn_binder *binder = join->binder;
    shared_column column;
    const tn_expr *values[2];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        TN_TRY(find_shared(join, name, side, &column.sides[side]));
        values[side] = column.sides[side]->value;
    }
    if (column.sides[TN_LEFT]->is_shared)
        return tn_reject(binder, join->location,
                         "column name \"%s\" appears more than once in USING clause", name);
    column.sides[TN_LEFT]->is_shared = column.sides[TN_RIGHT]->is_shared = true;
    TN_TRY(tn_exprs_add(binder->ctx, &shared->equalities,
                        tn_bind_comparison(binder, values[TN_LEFT], "=", values[TN_RIGHT])));
    TN_TRY(unify_shared(join, values));
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(tn_exprs_add(binder->ctx, &shared->values[side], values[side]));
    shared->items = tn_grown(binder->ctx, shared->items, shared->count, sizeof column);
    if (!shared->items) return TN_FAILED;
    shared->items[shared->count++] = column;
    return TN_OK;
}

static tn_status share_all(joining *join, shared_columns *shared) {
    const PgQuery__JoinExpr *node = join->node;
    tn_context *ctx = join->binder->ctx;
    for (size_t i = 0; i < node->n_using_clause; i++)
        TN_TRY(share(join, tn_node_name(join->binder->statement, node->using_clause[i]), shared));
    if (!node->is_natural) return TN_OK;
    tn_range left = {0};
    TN_TRY(tn_range_add_visible(ctx, &left, join->sides[TN_LEFT].ranges));
    for (size_t i = 0; i < left.count; i++) {
        tn_name_match match;
        TN_TRY(tn_ranges_find(ctx, join->sides[TN_RIGHT].ranges, left.columns[i].name, &match));
        if (match.count) TN_TRY(share(join, left.columns[i].name, shared));
    }
    return TN_OK;
}

static tn_status add_unshared(tn_context *ctx, tn_range *joined, const tn_range *list) {
    for (; list; list = list->next)
        for (size_t i = 0; i < list->count && !list->only_qualified; i++)
            if (!list->columns[i].is_shared) TN_TRY(tn_range_add(ctx, joined, list->columns[i]));
    return TN_OK;
}

/* Fills `joined` with the shared columns, and then the others of each side. */
static tn_status join_using(joining *join, tn_from *from, tn_range *joined, size_t *shared_count) {
    tn_context *ctx = join->binder->ctx;
    shared_columns shared = {0};
    TN_TRY(share_all(join, &shared));
    *shared_count = shared.count;
    /* Only columns can be merged. */
    for (tn_side side = TN_LEFT; side <= TN_RIGHT && join->kind == TN_FULL_JOIN; side++)
        TN_TRY(tn_relation_compute(ctx, &join->sides[side].relation, shared.values[side]));
    const tn_expr *condition = tn_all_of(ctx, shared.equalities);
    if (!condition) return TN_FAILED;
    from->relation = tn_relation_join(ctx, join->kind, join->sides[TN_LEFT].relation,
                                      join->sides[TN_RIGHT].relation, condition);
    if (!from->relation) return TN_FAILED;
    for (size_t i = 0; i < shared.count; i++) {
        const tn_expr *left = shared.values[TN_LEFT].items[i],
                      *right = shared.values[TN_RIGHT].items[i];
        tn_named column = *shared.items[i].sides[TN_LEFT];
        column.value = join->kind == TN_FULL_JOIN
                           ? tn_relation_merge(ctx, from->relation, left, right)
                       : join->kind == TN_RIGHT_JOIN ? right
                                                     : left;
        TN_TRY(tn_range_add(ctx, joined, column));
    }
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(add_unshared(ctx, joined, join->sides[side].ranges));
    return TN_OK;
}

static tn_status append_sides(joining *join, tn_from *from) {
    from->ranges = join->sides[TN_LEFT].ranges;
    return tn_ranges_append(join->binder, &from->ranges, join->sides[TN_RIGHT].ranges,
                            join->location);
}

static tn_status bind_using(joining *join, tn_from *from) {
    tn_binder *binder = join->binder;
    tn_range *joined = TN_NEW(binder->ctx, &binder->ctx->arena, tn_range, 2);
    if (!joined) return TN_FAILED;
    size_t shared_count = 0;
    if (join_using(join, from, joined, &shared_count) != TN_OK)
        return tn_blame(binder, join->location);
    TN_TRY(append_sides(join, from));
    for (tn_range *range = from->ranges; range; range = range->next) range->only_qualified = true;
    if (join->node->join_using_alias) {
        joined->next = &joined[1];
        joined[1] =
            (tn_range){.only_qualified = true, .columns = joined->columns, .count = shared_count};
        TN_TRY(tn_apply_alias(binder, &joined[1], join->node->join_using_alias, join->location));
    }
    return tn_ranges_append(binder, &from->ranges, joined, join->location);
}

/* An alias hides the names of the tables within. */
static tn_status rename_join(joining *join, tn_from *from) {
    tn_context *ctx = join->binder->ctx;
    tn_range *renamed = TN_NEW(ctx, &ctx->arena, tn_range, 1);
    if (!renamed) return TN_FAILED;
    TN_TRY(tn_range_add_visible(ctx, renamed, from->ranges));
    from->ranges = renamed;
    return tn_apply_alias(join->binder, renamed, join->node->alias, join->location);
}

static tn_join_kind kind_of(const PgQuery__JoinExpr *node) {
    switch (node->jointype) {
    case PG_QUERY__JOIN_TYPE__JOIN_LEFT: return TN_LEFT_JOIN;
    case PG_QUERY__JOIN_TYPE__JOIN_RIGHT: return TN_RIGHT_JOIN;
    case PG_QUERY__JOIN_TYPE__JOIN_FULL: return TN_FULL_JOIN;
    default: return TN_INNER_JOIN;
    }
}

static tn_status bind_join(tn_binder *binder, const tn_scope *outer, const PgQuery__JoinExpr *node,
                           tn_from *from) {
    joining join = {binder, node, kind_of(node), .location = tn_node_location(node->rarg)};
    TN_TRY(bind_item(binder, outer, node->larg, &join.sides[TN_LEFT]));
    TN_TRY(bind_item(binder, outer, node->rarg, &join.sides[TN_RIGHT]));
    if (node->n_using_clause)
        join.location = tn_statement_find(binder->statement, TN_TOKEN(USING), join.location);
    if (node->n_using_clause || node->is_natural) {
        TN_TRY(bind_using(&join, from));
    } else {
        TN_TRY(append_sides(&join, from));
        TN_TRY(join_on(&join, outer, from));
    }
    return node->alias ? rename_join(&join, from) : TN_OK;
}

static tn_status bind_item(tn_binder *binder, const tn_scope *outer, const tn_node *item,
                           tn_from *from) {
    TN_TRY(tn_descend(binder, tn_node_location(item)));
    tn_status status = item->node_case == TN_NODE(JOIN_EXPR)
                           ? bind_join(binder, outer, item->join_expr, from)
                           : tn_bind_table(binder, outer, item, from);
    tn_ascend(binder);
    return status == TN_OK ? TN_OK : tn_blame(binder, tn_node_location(item));
}

tn_status tn_bind_from(tn_binder *binder, const tn_scope *outer, tn_node *const *items,
                       size_t count, tn_from *from) {
    for (size_t i = 0; i < count; i++) {
        tn_from item = {0};
        TN_TRY(bind_item(binder, outer, items[i], &item));
        TN_TRY(tn_ranges_append(binder, &from->ranges, item.ranges, tn_node_location(items[i])));
        from->relation =
            i ? tn_relation_join(binder->ctx, TN_INNER_JOIN, from->relation, item.relation, NULL)
              : item.relation;
        if (!from->relation) return TN_FAILED;
    }
    return TN_OK;
}
