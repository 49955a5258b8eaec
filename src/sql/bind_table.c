/* bind_table.c: what can be joined: a table, a file, a function or a subquery. */
#include "base/path.h"
#include "sql/bind_from.h"
#include "sql/bind_query.h"
#include "sql/bind_series.h"
#include "sql/with_query.h"

typedef struct {
    tn_binder *binder;
    const tn_scope *outer;
    const PgQuery__Alias *alias; /* may be NULL */
    int location;
    tn_from *from; /* with one range, which is empty at first */
} table_item;

tn_status tn_apply_alias(tn_binder *binder, tn_range *range, const PgQuery__Alias *alias,
                         int location) {
    if (!alias) return TN_OK;
    range->alias = tn_statement_name(binder->statement, alias->aliasname);
    range->alias_is_stem = false;
    return tn_range_rename(binder, range, alias->colnames, alias->n_colnames, "table", location);
}

static const char *alias_or(const table_item *item, const char *name) {
    return item->alias ? tn_statement_name(item->binder->statement, item->alias->aliasname) : name;
}

static tn_status take_scan(table_item *item, tn_relation *scan) {
    if (!scan) return TN_FAILED;
    tn_range *range = item->from->ranges;
    item->from->relation = scan;
    range->alias = scan->alias;
    for (size_t i = 0; i < scan->columns.count; i++) {
        tn_named column = {scan->table->columns[i].name, scan->columns.items[i],
                           .any_case = scan->columns.items[i]->type.kind == TN_SQL_CELL ||
                                       scan->columns.items[i]->type.arrow};
        TN_TRY(tn_range_add(item->binder->ctx, range, column));
    }
    return TN_OK;
}

static tn_status scan_source(table_item *item, tn_source_table source, const char *name) {
    tn_context *ctx = item->binder->ctx;
    return take_scan(item, tn_relation_scan(ctx, source.table, alias_or(item, name), source.types));
}

static tn_status scan_file(table_item *item, tn_text path_text, const tn_named_argument *arguments,
                           size_t count) {
    tn_binder *binder = item->binder;
    tn_context *ctx = binder->ctx;
    TN_TRY(tn_count_table(binder, item->location));
    const char *path = tn_arena_string(ctx, &ctx->arena, path_text);
    const char *stem = path ? tn_arena_string(ctx, &ctx->arena, tn_stem_of(path)) : NULL;
    if (!stem) return TN_FAILED;
    tn_source_table source;
    TN_TRY(binder->catalog->open_file(binder->catalog, path, arguments, count, &source));
    item->from->ranges->alias_is_stem = true;
    return scan_source(item, source, stem);
}

static tn_status bind_derived(table_item *item, const tn_scope *scope,
                              const PgQuery__SelectStmt *select) {
    tn_binder *binder = item->binder;
    size_t tables_before = binder->table_count;
    tn_query query;
    TN_TRY(tn_bind_any_query(binder, scope, select, (tn_query_use){0}, &query));
    if (binder->table_count == tables_before) TN_TRY(tn_count_table(binder, item->location));
    TN_TRY(tn_query_project(binder->ctx, &query));
    item->from->relation = query.relation;
    *item->from->ranges =
        (tn_range){.columns = query.outputs.columns, .count = query.outputs.count};
    return TN_OK;
}

/* `*scope` becomes what the query sees: the queries before it, and all that is around them. */
static const PgQuery__CommonTableExpr *find_with_query(const table_item *item, const char *name,
                                                       tn_scope *scope) {
    for (const tn_scope *level = item->outer; level; level = level->outer) {
        for (size_t i = 0; i < level->with_count; i++) {
            const PgQuery__CommonTableExpr *query = level->with[i]->common_table_expr;
            if (strcmp(tn_statement_name(item->binder->statement, query->ctename), name) != 0)
                continue;
            *scope = (tn_scope){.outer = level->outer, .with = level->with, .with_count = i};
            return query;
        }
    }
    return NULL;
}

static tn_status bind_with_query(table_item *item, const tn_scope *scope,
                                 const PgQuery__CommonTableExpr *query, const char *name) {
    tn_binder *binder = item->binder;
    tn_range *range = item->from->ranges;
    const size_t tables_before = binder->table_count;
    if (!tn_find_kept_query(binder, query)) {
        TN_TRY(bind_derived(item, scope, query->ctequery->select_stmt));
        TN_TRY(tn_keep_if_worthwhile(binder, query, item->from->relation, range));
    }
    const tn_kept_query *kept = tn_find_kept_query(binder, query);
    if (!kept) return TN_OK;
    if (binder->table_count == tables_before) TN_TRY(tn_count_table(binder, item->location));
    *range = (tn_range){0};
    tn_relation *scan =
        tn_relation_scan(binder->ctx, kept->source.table, alias_or(item, name), kept->source.types);
    if (!scan) return TN_FAILED;
    scan->scan_kind = TN_CTE_SCAN;
    scan->made_by = kept->relation;
    scan->columns.count = kept->outputs.count; /* the rest are spellings */
    TN_TRY(take_scan(item, scan));
    for (size_t i = 0; i < range->count; i++) {
        const tn_expr *column = range->columns[i].value;
        range->columns[i] = kept->outputs.columns[i];
        range->columns[i].value = column;
    }
    return TN_OK;
}

/* ONLY changes nothing, as no table has children. */
static tn_status bind_named(table_item *item, const PgQuery__RangeVar *node) {
    tn_binder *binder = item->binder;
    const char *path = tn_statement_file(binder->statement, node);
    if (path) return scan_file(item, tn_text_of(path), NULL, 0);
    if (tn_is_in_other_schema(node))
        return tn_refuse(binder, item->location, "a name with a schema");
    const char *name = tn_statement_name(binder->statement, node->relname);
    tn_scope scope;
    const PgQuery__CommonTableExpr *query =
        *node->schemaname ? NULL : find_with_query(item, name, &scope);
    if (query) {
        TN_TRY(bind_with_query(item, &scope, query, name));
        item->from->ranges->alias = name;
        return tn_range_rename(binder, item->from->ranges, query->aliascolnames,
                               query->n_aliascolnames, "WITH query", query->location);
    }
    TN_TRY(tn_count_table(binder, item->location));
    tn_source_table source;
    TN_TRY(binder->catalog->open_table(binder->catalog, name, &source));
    TN_TRY(scan_source(item, source, name));
    item->from->relation->name = name;
    if (!source.key_size) return TN_OK;
    tn_keyed_scan *keyed = TN_NEW(binder->ctx, &binder->ctx->arena, tn_keyed_scan, 1);
    if (!keyed) return TN_FAILED;
    *keyed = (tn_keyed_scan){binder->keyed_scans, source, item->from->relation->columns};
    binder->keyed_scans = keyed;
    return TN_OK;
}

static const tn_expr *bind_setting(table_item *item, const tn_node *node) {
    tn_scope scope = {.outer = item->outer};
    tn_clause clause = {.binder = item->binder, .scope = &scope, .name = "read_csv"};
    const tn_expr *value = tn_settled(item->binder->ctx, tn_bind_expr(&clause, node));
    if (!value || value->kind == TN_CONSTANT) return value;
    return TN_NULL_AFTER(
        tn_reject(item->binder, tn_node_location(node), "argument of read_csv must be a constant"));
}

static tn_status bind_read_csv(table_item *item, const PgQuery__FuncCall *call) {
    static const char usage[] = "read_csv takes a path, and then options written as name => value";
    tn_binder *binder = item->binder;
    if (!call->n_args) return tn_reject(binder, call->location, "%s", usage);
    const tn_expr *path = bind_setting(item, call->args[0]);
    if (!path) return TN_FAILED;
    if (path->is_null || tn_storage_of(path->type) != TN_TEXT)
        return tn_reject(binder, tn_node_location(call->args[0]), "%s", usage);
    size_t count = call->n_args - 1;
    tn_named_argument *options = TN_NEW(binder->ctx, &binder->ctx->arena, tn_named_argument, count);
    if (!options) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        const tn_node *node = call->args[i + 1];
        const PgQuery__NamedArgExpr *option = TN_NODE_AS(node, NAMED_ARG_EXPR, named_arg_expr);
        if (!option) return tn_reject(binder, tn_node_location(node), "%s", usage);
        options[i] = (tn_named_argument){tn_statement_name(binder->statement, option->name),
                                         bind_setting(item, option->arg)};
        if (!options[i].value) return TN_FAILED;
        for (size_t before = 0; before < i; before++)
            if (strcmp(options[before].name, options[i].name) == 0)
                return tn_reject(binder, option->location,
                                 "argument name \"%s\" used more than once", options[i].name);
    }
    return scan_file(item, path->value.text, options, count);
}

static tn_status bind_series(table_item *item, const PgQuery__FuncCall *call) {
    tn_binder *binder = item->binder;
    TN_TRY(tn_count_table(binder, item->location));
    const char *alias = alias_or(item, TN_SERIES_FUNCTION), *column = alias;
    if (item->alias && item->alias->n_colnames)
        column = tn_node_name(binder->statement, item->alias->colnames[0]);
    tn_scope scope = {.outer = item->outer};
    return take_scan(item, tn_bind_series_scan(binder, &scope, call, alias, column));
}

static tn_status bind_function(table_item *item, const PgQuery__RangeFunction *node) {
    tn_binder *binder = item->binder;
    if (node->lateral) return tn_refuse_keyword(binder, TN_TOKEN(LATERAL_P), "LATERAL");
    if (node->ordinality) return tn_refuse_keyword(binder, TN_TOKEN(ORDINALITY), "WITH ORDINALITY");
    if (node->is_rowsfrom) return tn_refuse(binder, item->location, "ROWS FROM");
    if (node->n_coldeflist)
        return tn_refuse(binder, tn_node_location(node->coldeflist[0]), "a column definition list");
    const PgQuery__FuncCall *call =
        TN_NODE_AS(node->functions[0]->list->items[0], FUNC_CALL, func_call);
    const char *name = call ? tn_call_name(binder, call) : "this expression";
    if (!name) return TN_FAILED;
    if (call && strcmp(name, "read_csv") == 0) return bind_read_csv(item, call);
    if (call && strcmp(name, TN_SERIES_FUNCTION) == 0) return bind_series(item, call);
    return tn_reject(binder, item->location,
                     "%s is not supported in FROM; the functions there are read_csv and %s", name,
                     TN_SERIES_FUNCTION);
}

static tn_status bind_by_kind(table_item *item, const tn_node *node) {
    switch (node->node_case) {
    case TN_NODE(RANGE_VAR):
        item->alias = node->range_var->alias;
        return bind_named(item, node->range_var);
    case TN_NODE(RANGE_FUNCTION):
        item->alias = node->range_function->alias;
        return bind_function(item, node->range_function);
    case TN_NODE(RANGE_SUBSELECT):
        if (node->range_subselect->lateral)
            return tn_refuse_keyword(item->binder, TN_TOKEN(LATERAL_P), "LATERAL");
        item->alias = node->range_subselect->alias;
        return bind_derived(item, item->outer, node->range_subselect->subquery->select_stmt);
    default: return tn_refuse_node(item->binder, node);
    }
}

tn_status tn_bind_table(tn_binder *binder, const tn_scope *outer, const tn_node *item,
                        tn_from *from) {
    from->ranges = TN_NEW(binder->ctx, &binder->ctx->arena, tn_range, 1);
    if (!from->ranges) return TN_FAILED;
    table_item table = {binder, outer, NULL, tn_node_location(item), from};
    TN_TRY(bind_by_kind(&table, item));
    return tn_apply_alias(binder, from->ranges, table.alias, table.location);
}
