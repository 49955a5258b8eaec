#include "plan/logical/logical.h"

#include "expr/declared.h"
#include "plan/logical/columns.h"

#define NEW(type, count) TN_NEW(ctx, &ctx->arena, type, count)

/* Has room for `column_count` columns, which the caller adds. */
static tn_relation *new_relation(tn_context *ctx, tn_relation_kind kind, tn_relation *const *inputs,
                                 size_t input_count, size_t column_count) {
    for (size_t i = 0; i < input_count; i++)
        if (!inputs[i]) return NULL;
    tn_relation *relation = NEW(tn_relation, 1), **copies = NEW(tn_relation *, input_count);
    const tn_expr **columns = NEW(const tn_expr *, column_count);
    if (!relation || !copies || !columns) return NULL;
    for (size_t i = 0; i < input_count; i++) copies[i] = inputs[i];
    *relation = (tn_relation){
        .kind = kind, .columns = {columns, 0}, .inputs = copies, .input_count = input_count};
    return relation;
}

static bool add_column(tn_relation *relation, const tn_expr *column) {
    relation->columns.items[relation->columns.count++] = column;
    return column != NULL;
}

static bool add_own_column(tn_context *ctx, tn_relation *relation, const tn_expr *value) {
    const tn_expr *column = tn_column_for(ctx, value);
    if (!column) return false;
    tn_about(column)->source = relation;
    tn_about(column)->scanned.first = relation->columns.count;
    return add_column(relation, column);
}

static tn_relation *with_same_columns(tn_context *ctx, tn_relation_kind kind, tn_relation *input) {
    tn_relation *relation = new_relation(ctx, kind, &input, 1, 0);
    if (relation) relation->columns = input->columns;
    return relation;
}

tn_relation *tn_relation_scan(tn_context *ctx, tn_table *table, const char *alias,
                              const tn_sql_type *types) {
    tn_relation *scan =
        table ? new_relation(ctx, TN_SCAN_RELATION, NULL, 0, table->column_count) : NULL;
    if (!scan) return NULL;
    scan->table = table;
    scan->alias = alias;
    for (size_t i = 0; i < table->column_count; i++) {
        tn_sql_type type;
        if (!types && tn_column_type(ctx, table, i, &type) != TN_OK) return NULL;
        tn_plan_column *column =
            tn_new_column(ctx, alias, table->columns[i].name, types ? types[i] : type);
        if (!column) return NULL;
        column->source = scan;
        column->scanned = (tn_scan_column){TN_AS_VALUE, i, 1};
        add_column(scan, &column->expr);
    }
    return scan;
}

tn_relation *tn_relation_filter(tn_context *ctx, tn_relation *input, const tn_expr *condition) {
    tn_relation *filter = condition ? with_same_columns(ctx, TN_FILTER_RELATION, input) : NULL;
    if (filter) filter->condition = condition;
    return filter;
}

tn_relation *tn_relation_project(tn_context *ctx, tn_relation *input, tn_exprs values) {
    tn_relation *project = new_relation(ctx, TN_PROJECT_RELATION, &input, 1, values.count);
    if (!project) return NULL;
    project->values = values;
    for (size_t i = 0; i < values.count; i++) {
        const tn_expr *value = values.items[i];
        if (!value || !(value->kind == TN_COLUMN ? add_column(project, value)
                                                 : add_own_column(ctx, project, value)))
            return NULL;
    }
    return project;
}

tn_status tn_relation_compute(tn_context *ctx, tn_relation **input, tn_exprs values) {
    tn_exprs all = {0};
    for (size_t i = 0; i < values.count; i++)
        if (values.items[i]->kind != TN_COLUMN) TN_TRY(tn_exprs_add(ctx, &all, values.items[i]));
    if (!all.count) return TN_OK;
    TN_TRY(tn_exprs_add_all(ctx, &all, (*input)->columns));
    if (!(*input = tn_relation_project(ctx, *input, all))) return TN_FAILED;
    for (size_t i = 0, computed = 0; i < values.count; i++)
        if (values.items[i]->kind != TN_COLUMN)
            values.items[i] = (*input)->columns.items[computed++];
    return TN_OK;
}

tn_relation *tn_relation_join(tn_context *ctx, tn_join_kind kind, tn_relation *left,
                              tn_relation *right, const tn_expr *condition) {
    if (!left || !right || tn_failed(ctx)) return NULL; /* a NULL condition may be a failed one */
    size_t right_count = tn_rules_of(kind).pairs ? right->columns.count : 0;

    tn_relation *join = new_relation(ctx, TN_JOIN_RELATION, (tn_relation *[]){left, right}, 2,
                                     left->columns.count + right_count);
    if (!join) return NULL;
    join->join_kind = kind;
    join->condition = condition;
    for (size_t i = 0; i < left->columns.count; i++) add_column(join, left->columns.items[i]);
    for (size_t i = 0; i < right_count; i++) add_column(join, right->columns.items[i]);
    return join;
}

static const tn_expr *add_merged(tn_context *ctx, const tn_expr *column, const tn_expr *left,
                                 const tn_expr *right) {
    if (!column || !left || !right) return NULL;
    tn_relation *join = tn_about(column)->source;
    tn_merged_column *all = tn_grown(ctx, join->merged, join->merged_count, sizeof *all);
    if (!all) return NULL;
    all[join->merged_count++] = (tn_merged_column){column, {left, right}};
    join->merged = all;
    return column;
}

const tn_expr *tn_merged_in_form(tn_context *ctx, const tn_expr *column, tn_form form,
                                 const tn_expr *left, const tn_expr *right) {
    return add_merged(ctx, (const tn_expr *)tn_column_in_form(ctx, column, form), left, right);
}

const tn_merged_column *tn_merged_of(const tn_expr *column) {
    const tn_relation *join = column->kind == TN_COLUMN ? tn_about(column)->source : NULL;
    for (size_t i = 0; join && i < join->merged_count; i++)
        if (join->merged[i].column == column) return &join->merged[i];
    return NULL;
}

static const tn_expr *add_to_join(tn_context *ctx, tn_relation *join, const char *name,
                                  tn_sql_type type) {
    tn_plan_column *column = tn_new_column(ctx, NULL, name, type);
    const tn_expr **columns = NEW(const tn_expr *, join->columns.count + 1);
    if (!column || !columns) return NULL;
    column->source = join;
    join->columns.items =
        memcpy(columns, join->columns.items, join->columns.count * sizeof *columns);
    add_column(join, &column->expr);
    return &column->expr;
}

const tn_expr *tn_relation_merge(tn_context *ctx, tn_relation *join, const tn_expr *left,
                                 const tn_expr *right) {
    tn_sql_type type;
    if (!join || !left || !right ||
        tn_common_type(ctx, (const tn_expr *[]){left, right}, 2, "JOIN/USING", &type) != TN_OK)
        return NULL;
    return add_merged(ctx, add_to_join(ctx, join, left->name, type), left, right);
}

const tn_expr *tn_relation_sides(tn_context *ctx, tn_relation *join) {
    if (!join->sides) join->sides = add_to_join(ctx, join, "_match", tn_type_of_kind(TN_SQL_TEXT));
    return join->sides;
}

tn_relation *tn_relation_divert(tn_context *ctx, tn_relation *input, const tn_expr *sides,
                                tn_diversion *diversion) {
    tn_relation *divert = sides ? with_same_columns(ctx, TN_DIVERSION_RELATION, input) : NULL;
    if (divert) divert->sides = sides, divert->diversion = diversion;
    return divert;
}

tn_relation *tn_relation_watch(tn_context *ctx, tn_relation *input) {
    return with_same_columns(ctx, TN_WATCH_RELATION, input);
}

tn_status tn_relation_tap(tn_context *ctx, tn_relation *relation, tn_exprs columns, tn_tap *tap) {
    tn_scan_column *scanned = NEW(tn_scan_column, columns.count);
    if (!scanned) return TN_FAILED;
    for (size_t i = 0; i < columns.count; i++) {
        scanned[i] = tn_about(columns.items[i])->scanned;
        TN_TRY(tn_exprs_add(ctx, &relation->tapped, columns.items[i]));
    }
    tap->columns = scanned;
    tap->count = columns.count;
    tn_tap_add(relation->table ? &relation->table->taps : &relation->taps, tap);
    return TN_OK;
}

static tn_sql_kind sum_kind(tn_aggregate_function function, tn_sql_kind operand) {
    if (operand == TN_SQL_DOUBLE) return operand;
    bool is_small = operand == TN_SQL_SMALLINT || operand == TN_SQL_INTEGER;
    return function == TN_SUM && is_small ? TN_SQL_BIGINT : TN_SQL_NUMERIC;
}

tn_status tn_aggregation_init(tn_context *ctx, tn_aggregation *aggregation,
                              tn_aggregate_function function, const tn_expr *operand,
                              bool distinct) {
    const char *name = (const char *[]){"count", "count", "sum", "avg", "min", "max"}[function];
    tn_sql_type type = {.kind = TN_SQL_BIGINT};

    if (function == TN_SUM || function == TN_AVERAGE)
        operand = tn_expr_as_number(ctx, operand, name);
    if (operand && operand->type.kind == TN_SQL_UNKNOWN)
        operand = tn_expr_cast(ctx, operand, (tn_sql_type){.kind = TN_SQL_TEXT}, TN_IMPLICIT_CAST);
    if (function != TN_COUNT_ROWS && !operand) return TN_FAILED;
    if (function == TN_SUM || function == TN_AVERAGE)
        type.kind = sum_kind(function, operand->type.kind);
    if (function == TN_MINIMUM || function == TN_MAXIMUM) {
        TN_TRY(tn_check_unpacked(ctx, operand, "ordered"));
        type = operand->type;
    }
    type.size = type.scale = 0;
    if (type.kind == TN_SQL_BOOLEAN)
        return tn_fail_misuse(ctx, "function %s(boolean) does not exist", name);

    const tn_expr *written = operand ? tn_column_for(ctx, operand) : NULL;
    if (operand && !written) return TN_FAILED;
    name = tn_arena_printf(ctx, &ctx->arena, "%s(%s%s)", name, distinct ? "DISTINCT " : "",
                           written ? written->name : "*");
    tn_plan_column *column = name ? tn_new_column(ctx, NULL, name, type) : NULL;
    if (!column) return TN_FAILED;
    *aggregation = (tn_aggregation){function, operand, distinct, &column->expr};
    return TN_OK;
}

tn_relation *tn_relation_group(tn_context *ctx, tn_relation *input, tn_exprs keys,
                               const tn_aggregation *aggregations, size_t count) {
    tn_relation *group = new_relation(ctx, TN_GROUP_RELATION, &input, 1, keys.count + count);
    if (!group) return NULL;
    group->values = keys;
    group->aggregations = aggregations;
    group->aggregation_count = count;
    for (size_t i = 0; i < keys.count; i++)
        if (!keys.items[i] || !add_own_column(ctx, group, keys.items[i])) return NULL;
    for (size_t i = 0; i < count; i++) add_column(group, aggregations[i].column);
    return group;
}

tn_relation *tn_relation_count(tn_context *ctx, tn_relation *input, tn_exprs keys) {
    tn_aggregation *count = NEW(tn_aggregation, 1);
    if (!count || tn_aggregation_init(ctx, count, TN_COUNT_ROWS, NULL, false) != TN_OK) return NULL;
    return tn_relation_group(ctx, input, keys, count, 1);
}

tn_relation *tn_relation_sort(tn_context *ctx, tn_relation *input, const tn_order_item *order,
                              size_t count) {
    tn_relation *sort = with_same_columns(ctx, TN_SORT_RELATION, input);
    if (sort) sort->order = order, sort->order_count = count, sort->limit = TN_NO_LIMIT;
    return sort;
}

tn_relation *tn_relation_limit(tn_context *ctx, tn_relation *input, uint64_t offset,
                               uint64_t limit) {
    tn_relation *stretch = with_same_columns(ctx, TN_LIMIT_RELATION, input);
    if (stretch) stretch->offset = offset, stretch->limit = limit;
    return stretch;
}

tn_relation *tn_relation_union(tn_context *ctx, tn_relation **inputs, size_t count) {
    size_t width = inputs[0] ? inputs[0]->columns.count : 0;
    tn_relation *all = new_relation(ctx, TN_UNION_RELATION, inputs, count, width);
    if (!all) return NULL;
    for (size_t input = 0; input < count; input++)
        if (tn_exprs_add_all(ctx, &all->values, inputs[input]->columns) != TN_OK) return NULL;
    for (size_t i = 0; i < width; i++)
        if (!add_own_column(ctx, all, inputs[0]->columns.items[i])) return NULL;
    return all;
}
