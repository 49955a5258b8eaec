#include "sql/bind.h"

#include "sql/bind_query.h"

tn_status tn_bind_query(tn_catalog *catalog, tn_statement *statement,
                        const PgQuery__SelectStmt *select, const tn_sql_type *targets,
                        size_t target_count, tn_bound_query *query) {
    tn_context *ctx = catalog->ctx;
    tn_binder binder = {.ctx = ctx, .catalog = catalog, .statement = statement};
    tn_query bound;
    tn_query_use use = {.targets = targets, .target_count = target_count};
    TN_TRY(tn_bind_any_query(&binder, NULL, select, use, &bound));
    query->names = TN_NEW(ctx, &ctx->arena, const char *, bound.outputs.count);
    if (!query->names) return TN_FAILED;
    for (size_t i = 0; i < bound.outputs.count; i++) {
        tn_named *output = &bound.outputs.columns[i];
        query->names[i] = output->name;
        if (i < target_count)
            output->value = tn_expr_cast(ctx, output->value, targets[i], TN_ASSIGNMENT_CAST);
        if (output->value) continue;
        bool is_listed = select->n_target_list == bound.outputs.count;
        return tn_blame(&binder, is_listed ? tn_node_location(select->target_list[i])
                                           : tn_select_location(select));
    }
    TN_TRY(tn_query_project(ctx, &bound));
    query->relation = bound.relation;
    return TN_OK;
}

static tn_range *range_for(tn_context *ctx, tn_range **list, const char *alias) {
    while (*list && alias && strcmp((*list)->alias, alias) != 0) list = &(*list)->next;
    if (!*list) *list = TN_NEW(ctx, &ctx->arena, tn_range, 1);
    if (*list) (*list)->alias = alias;
    return *list;
}

/* The bare columns are a scope within that of the others, so they are found first. */
static tn_status add_visible(tn_context *ctx, tn_scope *bare, tn_scope *qualified,
                             const tn_visible_column *column) {
    tn_scope *scope = column->qualifier ? qualified : bare;
    tn_range *range = range_for(ctx, &scope->ranges, column->qualifier);
    if (!range) return TN_FAILED;
    return tn_range_add(ctx, range, (tn_named){column->name, column->value, .any_case = true});
}

static bool has_only_where(const PgQuery__SelectStmt *select) {
    return select->where_clause && !select->n_group_clause && !select->having_clause &&
           !select->n_window_clause && !select->n_sort_clause && !select->limit_count &&
           !select->limit_offset && !select->n_locking_clause;
}

static tn_status bind_where(tn_binder *binder, const tn_visible_column *columns, size_t count,
                            const tn_expr **condition) {
    const PgQuery__SelectStmt *select = binder->statement->tree->select_stmt;
    if (!has_only_where(select))
        return tn_fail_misuse(binder->ctx,
                              "only a condition may be given, without further clauses");
    tn_scope qualified = {0}, bare = {.outer = &qualified};
    for (size_t i = 0; i < count; i++)
        TN_TRY(add_visible(binder->ctx, &bare, &qualified, &columns[i]));
    tn_clause clause = {
        .binder = binder, .scope = &bare, .name = "a condition", .partner = &qualified};
    *condition = tn_bind_boolean(&clause, select->where_clause, "the option");
    return *condition ? TN_OK : TN_FAILED;
}

/* The user has no statement to be shown a place in. */
static void name_option(tn_error *error, const char *option) {
    char message[sizeof error->message];
    if (snprintf(message, sizeof message, "%s: %s", option, error->message) > 0)
        memcpy(error->message, message, sizeof message);
}

tn_status tn_bind_condition(tn_catalog *catalog, const char *option, const char *text,
                            const tn_visible_column *columns, size_t count,
                            const tn_expr **condition) {
    tn_context *ctx = catalog->ctx;
    const char *query = tn_arena_printf(ctx, &ctx->arena, "SELECT WHERE %s", text);
    if (!query) return TN_FAILED;
    tn_statement statement;
    tn_binder binder = {.ctx = ctx, .catalog = catalog, .statement = &statement};
    tn_status status = tn_statement_parse(ctx, tn_text_of(query), &statement);
    if (status == TN_OK) status = bind_where(&binder, columns, count, condition);
    if (status != TN_OK && ctx->error.misuse) name_option(&ctx->error, option);
    tn_statement_free(ctx, &statement);
    return status;
}
