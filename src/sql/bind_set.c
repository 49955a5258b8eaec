/* bind_set.c: UNION and VALUES, whose columns take a type that all their parts can have. */
#include "exec/table/constant_table.h"
#include "sql/bind_query.h"

#define GUESSED_TEXT_WIDTH 32

typedef struct {
    tn_query *queries;
    size_t count;
} arms;

/* Whether a union within `whole` can give its arms to it. */
static bool dissolves_in(const PgQuery__SelectStmt *part, const PgQuery__SelectStmt *whole) {
    return part->op == PG_QUERY__SET_OPERATION__SETOP_UNION && (part->all || !whole->all) &&
           !part->with_clause && !part->n_sort_clause && !part->limit_count &&
           !part->limit_offset && !part->n_locking_clause;
}

static tn_status add_arms(tn_binder *binder, const tn_scope *outer, const PgQuery__SelectStmt *part,
                          const PgQuery__SelectStmt *whole, arms *list) {
    if (dissolves_in(part, whole)) {
        TN_TRY(tn_descend(binder, -1));
        TN_TRY(add_arms(binder, outer, part->larg, whole, list));
        TN_TRY(add_arms(binder, outer, part->rarg, whole, list));
        tn_ascend(binder);
        return TN_OK;
    }
    list->queries = tn_grown(binder->ctx, list->queries, list->count, sizeof *list->queries);
    if (!list->queries) return TN_FAILED;
    tn_query *arm = &list->queries[list->count++];
    TN_TRY(tn_bind_any_query(binder, outer, part, (tn_query_use){0}, arm));
    if (arm->outputs.count == list->queries[0].outputs.count) return TN_OK;
    return tn_reject(binder, tn_select_location(part),
                     "each UNION query must have the same number of columns");
}

static tn_relation *append_arms(tn_context *ctx, arms list) {
    const tn_expr **values = TN_NEW(ctx, &ctx->arena, const tn_expr *, list.count);
    tn_relation **inputs = TN_NEW(ctx, &ctx->arena, tn_relation *, list.count);
    if (!values || !inputs) return NULL;
    for (size_t column = 0; column < list.queries[0].outputs.count; column++) {
        for (size_t i = 0; i < list.count; i++)
            values[i] = list.queries[i].outputs.columns[column].value;
        if (tn_unify(ctx, values, list.count, "UNION", &(tn_sql_type){0}) != TN_OK) return NULL;
        for (size_t i = 0; i < list.count; i++)
            list.queries[i].outputs.columns[column].value = values[i];
    }
    for (size_t i = 0; i < list.count; i++) {
        if (tn_query_project(ctx, &list.queries[i]) != TN_OK) return NULL;
        inputs[i] = list.queries[i].relation;
    }
    return tn_relation_union(ctx, inputs, list.count);
}

tn_status tn_bind_union(tn_binder *binder, const tn_scope *outer, const PgQuery__SelectStmt *select,
                        tn_query *query) {
    arms list = {0};
    TN_TRY(add_arms(binder, outer, select->larg, select, &list));
    TN_TRY(add_arms(binder, outer, select->rarg, select, &list));
    query->relation = append_arms(binder->ctx, list);
    if (!query->relation) return tn_blame(binder, tn_select_location(select->rarg));
    const tn_range *first = &list.queries[0].outputs;
    for (size_t i = 0; i < first->count; i++) {
        tn_named output = first->columns[i];
        output.value = query->relation->columns.items[i];
        TN_TRY(tn_range_add(binder->ctx, &query->outputs, output));
    }
    return select->all ? TN_OK : tn_query_distinct(binder, query);
}

typedef struct {
    size_t width, height;
    const tn_expr **cells; /* row after row */
    tn_sql_type *types;
} grid;

static tn_relation *scan_grid(tn_context *ctx, grid rows, const char *alias, tn_scan_kind kind) {
    tn_table_column *columns = TN_NEW(ctx, &ctx->arena, tn_table_column, rows.width);
    if (!columns) return NULL;
    for (size_t i = 0; i < rows.width; i++) {
        tn_type type = tn_storage_of(rows.types[i]);
        columns[i] = (tn_table_column){
            .name = tn_arena_printf(ctx, &ctx->arena, "column%zu", i + 1),
            .type = type,
            .width = tn_is_text(type) ? GUESSED_TEXT_WIDTH : (double)tn_value_size(type),
        };
        if (!columns[i].name) return NULL;
    }
    tn_table *table = tn_constant_table(ctx, columns, rows.width, rows.cells, rows.height);
    tn_relation *scan = table ? tn_relation_scan(ctx, table, alias, rows.types) : NULL;
    if (scan) scan->scan_kind = kind;
    return scan;
}

static tn_status grid_init(tn_context *ctx, grid *rows, size_t width, size_t height) {
    *rows = (grid){width, height, TN_NEW(ctx, &ctx->arena, const tn_expr *, width *height),
                   TN_NEW(ctx, &ctx->arena, tn_sql_type, width)};
    return rows->cells && rows->types ? TN_OK : TN_FAILED;
}

tn_relation *tn_single_row(tn_context *ctx) {
    grid row;
    return grid_init(ctx, &row, 0, 1) == TN_OK ? scan_grid(ctx, row, "*RESULT*", TN_RESULT_SCAN)
                                               : NULL;
}

/* No column has a default other than NULL. */
static const tn_expr *bind_assigned(tn_clause *clause, const tn_node *node, tn_sql_type type) {
    tn_context *ctx = clause->binder->ctx;
    if (node->node_case == TN_NODE(SET_TO_DEFAULT)) return tn_expr_constant(ctx, type, NULL);
    const tn_expr *value = tn_expr_cast(ctx, tn_bind_expr(clause, node), type, TN_ASSIGNMENT_CAST);
    return value ? value : TN_NULL_AFTER(tn_blame(clause->binder, tn_node_location(node)));
}

/* `values` has room for the column. `target` may be NULL. */
static tn_status bind_grid_column(tn_clause *clause, tn_node *const *lists, grid rows,
                                  size_t column, const tn_sql_type *target,
                                  const tn_expr **values) {
    for (size_t row = 0; row < rows.height; row++) {
        const tn_node *node = lists[row]->list->items[column];
        values[row] = target ? bind_assigned(clause, node, *target) : tn_bind_expr(clause, node);
        if (!values[row]) return TN_FAILED;
    }
    if (target)
        rows.types[column] = *target;
    else if (tn_unify(clause->binder->ctx, values, rows.height, "VALUES", &rows.types[column]) !=
             TN_OK)
        return tn_blame(clause->binder, tn_node_location(lists[0]->list->items[column]));
    for (size_t row = 0; row < rows.height; row++)
        rows.cells[row * rows.width + column] = values[row];
    return TN_OK;
}

tn_status tn_bind_values(tn_binder *binder, const tn_scope *outer,
                         const PgQuery__SelectStmt *select, tn_query_use use, tn_query *query) {
    tn_context *ctx = binder->ctx;
    tn_node *const *lists = select->values_lists;
    size_t width = lists[0]->list->n_items, height = select->n_values_lists;
    for (size_t row = 0; row < height; row++)
        if (lists[row]->list->n_items != width)
            return tn_reject(binder, tn_node_location(lists[row]),
                             "VALUES lists must all be the same length");
    /* Rows are ordered by their own types, and assigned afterwards. */
    size_t assigned = select->n_sort_clause ? 0 : use.target_count;
    grid rows;
    TN_TRY(grid_init(ctx, &rows, width, height));
    const tn_expr **values = TN_NEW(ctx, &ctx->arena, const tn_expr *, height);
    if (!values) return TN_FAILED;
    tn_clause clause = {.binder = binder, .scope = outer, .name = "VALUES"};
    for (size_t i = 0; i < width; i++)
        TN_TRY(bind_grid_column(&clause, lists, rows, i, i < assigned ? &use.targets[i] : NULL,
                                values));

    tn_relation *scan = query->relation = scan_grid(ctx, rows, "*VALUES*", TN_VALUES_SCAN);
    if (!scan) return TN_FAILED;
    for (size_t i = 0; i < width; i++) {
        tn_named output = {.name = scan->table->columns[i].name, .value = scan->columns.items[i]};
        TN_TRY(tn_range_add(ctx, &query->outputs, output));
    }
    return TN_OK;
}
