/* The plans of all relations but joins. */
#include "exec/append.h"
#include "exec/project.h"
#include "exec/sort/screen.h"
#include "expr/inspect.h"
#include "expr/keys.h"
#include "expr/list_index.h"
#include "plan/cost/cost.h"
#include "plan/planner.h"
#include "plan/sieves.h"

#define BATCH_BYTES (64 * TN_KIB) /* of one stage's columns, however many there are */
#define SCREENED_SHARE 8          /* a sort that needs at most one of so many rows screens them */

static bool set_operator(tn_planner *self, tn_plan *plan, const tn_operator *op, bool metered) {
    if (!op) return false;
    size_t rows = BATCH_BYTES / sizeof(tn_text) / tn_max(op->schema.count, 1);
    self->ctx->batch_rows = tn_clamp(rows, 1, self->ctx->batch_rows);
    if (metered && self->options.analyze) {
        plan->reading = TN_PLANNED(tn_reading, 1);
        op = plan->reading ? tn_meter_new(op, plan->reading) : NULL;
    }
    plan->op = op;
    return op != NULL;
}

tn_plan *tn_plan_node(tn_planner *self, tn_plan node, tn_plan *const *inputs, size_t input_count) {
    tn_plan *plan = TN_PLANNED(tn_plan, 1);
    node.inputs = TN_PLANNED(tn_plan *, input_count);
    if (!plan || !node.inputs || !set_operator(self, &node, node.op, true)) return NULL;
    for (; node.input_count < input_count; node.input_count++) {
        node.inputs[node.input_count] = inputs[node.input_count];
        node.cost += inputs[node.input_count]->cost;
    }
    node.outputs = node.layout;
    *plan = node;
    return plan;
}

static bool is_same_list(tn_exprs a, tn_exprs b) {
    return a.count == b.count &&
           (!a.count || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

/* Adds a filter, which may be NULL, and a projection to a node. */
static tn_plan *refine(tn_planner *self, tn_plan *plan, const tn_relation *filter,
                       tn_exprs wanted) {
    if (!plan || (!filter && is_same_list(plan->layout, wanted))) return plan;
    tn_operator *op =
        tn_project_new(plan->op, plan->layout, filter ? filter->condition : NULL, wanted);
    if (op && filter) {
        plan->cost += tn_filter_cost(op->estimate.rows);
        op->estimate.rows = filter->rows;
        if (!plan->filter) plan->before_filter = plan->reading;
        plan->filter = plan->filter ? TN_EXPR(self->ctx, TN_AND, plan->filter, filter->condition)
                                    : filter->condition;
    }
    plan->layout = plan->outputs = wanted;
    return set_operator(self, plan, op, filter != NULL) && !tn_failed(self->ctx) ? plan : NULL;
}

static tn_status pad_with(tn_context *ctx, tn_text fill, tn_field *field) {
    const tn_text delimiters = field->padding;
    char *start = tn_arena_bytes(ctx, &ctx->arena, field->cells * (fill.size + 1)), *to = start;
    if (!start) return TN_FAILED;
    for (size_t i = 0; i < field->cells; i++) {
        to = mempcpy(to, fill.data, fill.size);
        if (i < delimiters.size) *to++ = delimiters.data[i];
    }
    field->padding = (tn_text){start, (size_t)(to - start)};
    return TN_OK;
}

tn_scan *tn_scan_of(tn_context *ctx, const tn_relation *scan, tn_exprs columns) {
    tn_scan_column *scanned = TN_NEW(ctx, &ctx->arena, tn_scan_column, columns.count);
    for (size_t i = 0; scanned && i < columns.count; i++)
        scanned[i] = tn_about(columns.items[i])->scanned;
    tn_scan *made = scanned ? tn_scan_new(ctx, scan->table, scanned, columns.count) : NULL;
    for (size_t i = 0; made && i < columns.count; i++) {
        tn_field *field = (tn_field *)&made->op.schema.fields[i];
        field->dialect = tn_about(columns.items[i])->dialect;
        if (field->type == TN_RAW && scan->fill.size && pad_with(ctx, scan->fill, field) != TN_OK)
            return NULL;
    }
    return made;
}

/* An operator whose input can be changed after others have been built on it. */
typedef struct {
    tn_operator op;
    const tn_operator *input;
} socket;

static tn_status run_socket(const tn_operator *op, tn_sink *sink) {
    const tn_operator *input = ((const socket *)op)->input;
    return input->run(input, sink);
}

static tn_plan *plan_scan(tn_planner *self, const tn_relation *scan, tn_exprs columns) {
    tn_scan *reading = tn_scan_of(self->ctx, scan, columns);
    tn_plan node = {.kind = TN_SCAN_NODE,
                    .relation = scan,
                    .op = reading ? &reading->op : NULL,
                    .scan = reading,
                    .layout = columns,
                    .cost = tn_scan_cost(scan->table)};
    return tn_plan_node(self, node, NULL, 0);
}

/* Lets joins that are planned later put key filters after a scan's own filter. */
static tn_plan *with_socket(tn_planner *self, tn_plan *plan) {
    socket *end = plan ? TN_PLANNED(socket, 1) : NULL;
    if (!end) return NULL;
    *end = (socket){*plan->op, plan->op};
    end->op.run = run_socket;
    plan->op = &end->op;
    plan->scanned = &end->input;
    plan->scanned_layout = plan->layout;
    return plan;
}

/* What an input must give for some of the columns of a projection or union. */
static tn_status values_of(tn_planner *self, const tn_relation *relation, size_t input,
                           tn_exprs columns, tn_exprs *found) {
    for (size_t i = 0; i < relation->columns.count; i++)
        tn_about(relation->columns.items[i])->place = (uint32_t)i;
    for (size_t i = 0; i < columns.count; i++) {
        const tn_expr *value = columns.items[i];
        const tn_plan_column *about = tn_about(value);
        if (about->origins && about->source == relation)
            value = about->origins[input];
        else if (about->place < relation->columns.count &&
                 relation->columns.items[about->place] == value)
            value = relation->values.items[input * relation->columns.count + about->place];
        TN_TRY(tn_exprs_add(self->ctx, found, value));
    }
    return TN_OK;
}

static tn_plan *plan_project(tn_planner *self, tn_relation *project, tn_exprs columns) {
    tn_exprs values = {0};
    if (values_of(self, project, 0, columns, &values) != TN_OK) return NULL;
    tn_plan *plan = tn_plan_values(self, project->inputs[0], values);
    if (plan) plan->layout = columns;
    return plan;
}

static tn_plan *plan_union(tn_planner *self, tn_relation *all, tn_exprs columns) {
    tn_plan **inputs = TN_PLANNED(tn_plan *, all->input_count);
    const tn_operator **ops = TN_PLANNED(const tn_operator *, all->input_count);
    if (!inputs || !ops) return NULL;
    for (size_t i = 0; i < all->input_count; i++) {
        tn_exprs values = {0};
        if (values_of(self, all, i, columns, &values) != TN_OK ||
            !(inputs[i] = tn_plan_values(self, all->inputs[i], values)))
            return NULL;
        ops[i] = inputs[i]->op;
    }
    tn_plan node = {.kind = TN_APPEND_NODE,
                    .relation = all,
                    .op = tn_append_new(ops, all->input_count),
                    .layout = columns};
    return tn_plan_node(self, node, inputs, all->input_count);
}

typedef struct {
    tn_exprs values;
    tn_list_index index;
} group_inputs;

/* The index of `value` in `list`, which it is added to if it is new. TN_NO_INPUT on failure. */
static size_t index_in(tn_planner *self, group_inputs *list, const tn_expr *value) {
    if (!value) return TN_NO_INPUT;
    const size_t place = tn_place_in_list(self->ctx, &list->index, list->values, value);
    if (place < list->values.count) return place;
    return tn_exprs_add(self->ctx, &list->values, value) == TN_OK ? place : TN_NO_INPUT;
}

static tn_aggregate_call call_for(tn_planner *self, const tn_relation *group, const tn_expr *column,
                                  group_inputs *inputs) {
    tn_aggregate_call call = {TN_ANY_VALUE, TN_NO_INPUT, TN_NO_INPUT, TN_NO_INPUT,
                              tn_storage_of(column->type)};
    const tn_expr **origins = tn_about(column)->origins;
    size_t place = tn_about(column)->place;
    if (origins || place < group->values.count) {
        call.value = index_in(self, inputs, origins ? *origins : group->values.items[place]);
        return call;
    }
    const tn_aggregation *written = &group->aggregations[place - group->values.count];
    assert(written->operand || written->function == TN_COUNT_ROWS);
    call.function = written->function;
    const tn_expr *operand = written->operand;
    if (written->distinct && call.function == TN_COUNT_VALUES) /* which a grouping need not copy */
        operand = tn_expr_equality_key(self->ctx, operand);
    if (operand) call.value = index_in(self, inputs, operand);
    if (call.function == TN_MINIMUM || call.function == TN_MAXIMUM) {
        tn_order_item item = {.value = written->operand};
        call.order = item.value->type.kind == TN_SQL_CELL
                         ? index_in(self, inputs, tn_expr_sort_key(self->ctx, &item, 1))
                         : call.value;
    } else if (written->distinct) {
        call.distinct = index_in(self, inputs, tn_expr_equality_key(self->ctx, written->operand));
    }
    return call;
}

static tn_plan *plan_group(tn_planner *self, tn_relation *group, tn_exprs columns) {
    group_inputs inputs = {0};
    for (size_t i = 0; i < group->values.count; i++)
        index_in(self, &inputs, tn_expr_grouping_key(self->ctx, group->values.items[i]));
    size_t key_count = inputs.values.count;
    tn_aggregate_call *calls = TN_PLANNED(tn_aggregate_call, columns.count);
    for (size_t i = 0; i < group->columns.count; i++)
        tn_about(group->columns.items[i])->place = (uint32_t)i;
    for (size_t i = 0; calls && i < columns.count; i++)
        calls[i] = call_for(self, group, columns.items[i], &inputs);
    tn_plan *input =
        tn_failed(self->ctx) ? NULL : tn_plan_values(self, group->inputs[0], inputs.values);
    tn_aggregate *aggregate =
        input ? tn_aggregate_new(input->op, key_count, calls, columns.count, group->rows) : NULL;
    if (!aggregate) return NULL;

    bool counts_distinct = false;
    for (size_t i = 0; i < columns.count; i++) counts_distinct |= calls[i].distinct != TN_NO_INPUT;
    double held =
        counts_distinct ? input->op->estimate.rows : group->rows * self->ctx->limits.threads;
    if (tn_claim_memory(self, &aggregate->memory, tn_held_bytes(held, input->op->schema)) != TN_OK)
        return NULL;
    double cost = tn_aggregate_cost(input->op, group->rows);
    tn_plan node = {.kind = TN_AGGREGATE_NODE,
                    .relation = group,
                    .op = &aggregate->op,
                    .layout = columns,
                    .aggregate = aggregate,
                    .startup_cost = input->cost + cost,
                    .cost = cost};
    return tn_plan_node(self, node, &input, 1);
}

static tn_plan *plan_sort_input(tn_planner *self, const tn_relation *sort, tn_exprs keyed) {
    if (!sort->limit || (double)sort->limit * SCREENED_SHARE > sort->rows)
        return tn_plan_values(self, sort->inputs[0], keyed);
    tn_column_list used = {.ctx = self->ctx};
    tn_exprs ranked = {0};
    if (tn_list_columns_of_all(&used, keyed) != TN_OK ||
        tn_exprs_add_all(self->ctx, &ranked, used.columns) != TN_OK ||
        tn_exprs_add(self->ctx, &ranked, tn_expr_rank(self->ctx, sort->order, sort->order_count)) !=
            TN_OK)
        return NULL;
    tn_plan *plan = tn_plan_values(self, sort->inputs[0], ranked);
    if (!plan || plan->is_sorted) return plan;
    tn_screen *screen = tn_screen_new(plan->op, sort->limit);
    if (!screen || tn_claim_memory(self, &screen->memory, tn_screen_bytes(screen)) != TN_OK)
        return NULL;
    plan->op = &screen->op;
    plan->layout = used.columns;
    return refine(self, plan, NULL, keyed);
}

static tn_plan *plan_sort(tn_planner *self, tn_relation *sort, tn_exprs columns) {
    tn_exprs keyed = {0};
    if (tn_exprs_add_all(self->ctx, &keyed, columns) != TN_OK ||
        tn_exprs_add(self->ctx, &keyed,
                     tn_expr_sort_key(self->ctx, sort->order, sort->order_count)) != TN_OK)
        return NULL;
    tn_relation *below = sort->inputs[0];
    while (below->kind == TN_PROJECT_RELATION || below->kind == TN_FILTER_RELATION)
        below = below->inputs[0];
    if (below->kind == TN_JOIN_RELATION) below->sort_above = sort;
    tn_plan *input = plan_sort_input(self, sort, keyed);
    if (input && input->is_sorted) {
        input->is_sorted = false; /* a sort further up wants another order */
        return refine(self, input, NULL, columns);
    }
    tn_sort *op = input ? tn_sort_new(input->op, sort->limit) : NULL;
    if (!op ||
        tn_claim_memory(self, &op->memory, tn_held_bytes(sort->rows, input->op->schema)) != TN_OK)
        return NULL;
    input->outputs = columns;
    double cost = tn_sort_cost(sort->rows, tn_schema_width(input->op->schema), self->equal_share);
    tn_plan node = {.kind = TN_SORT_NODE,
                    .relation = sort,
                    .op = &op->op,
                    .layout = columns,
                    .sort = op,
                    .startup_cost = input->cost + cost,
                    .cost = cost};
    return tn_plan_node(self, node, &input, 1);
}

static tn_plan *plan_limit(tn_planner *self, tn_relation *limit, tn_exprs columns) {
    tn_relation *below = limit->inputs[0];
    while (below->kind == TN_PROJECT_RELATION) below = below->inputs[0];
    if (below->kind == TN_SORT_RELATION && limit->limit < TN_NO_LIMIT - limit->offset)
        below->limit = limit->offset + limit->limit;
    tn_plan *input = tn_plan_values(self, limit->inputs[0], columns);
    tn_operator *op = input ? tn_limit_new(input->op, limit->offset, limit->limit) : NULL;
    if (!op) return NULL;
    op->estimate.rows = limit->rows;
    tn_plan node = {.kind = TN_LIMIT_NODE,
                    .relation = limit,
                    .op = op,
                    .layout = columns,
                    .startup_cost = input->startup_cost};
    return tn_plan_node(self, node, &input, 1);
}

static tn_plan *plan_watch(tn_planner *self, tn_relation *watch, tn_exprs columns) {
    tn_exprs all = {0};
    if (tn_exprs_add_all(self->ctx, &all, columns) != TN_OK ||
        tn_exprs_add_all(self->ctx, &all, watch->tapped) != TN_OK)
        return NULL;
    tn_plan *plan = tn_plan_values(self, watch->inputs[0], all);
    if (!plan || !(plan->op = tn_tee_new(plan->op, columns.count, watch->taps))) return NULL;
    plan->layout = plan->outputs = columns;
    plan->is_watched = true;
    return plan;
}

static tn_plan *plan_columns(tn_planner *self, tn_relation *relation, tn_exprs columns) {
    switch (relation->kind) {
    case TN_SCAN_RELATION: return plan_scan(self, relation, columns);
    case TN_PROJECT_RELATION: return plan_project(self, relation, columns);
    case TN_JOIN_RELATION: return tn_plan_join(self, relation, columns);
    case TN_GROUP_RELATION: return plan_group(self, relation, columns);
    case TN_SORT_RELATION: return plan_sort(self, relation, columns);
    case TN_LIMIT_RELATION: return plan_limit(self, relation, columns);
    case TN_UNION_RELATION: return plan_union(self, relation, columns);
    case TN_WATCH_RELATION: return plan_watch(self, relation, columns);
    case TN_DIVERSION_RELATION: return tn_plan_diversion(self, relation, columns);
    default: return tn_plan_values(self, relation, columns);
    }
}

tn_plan *tn_plan_values(tn_planner *self, tn_relation *relation, tn_exprs wanted) {
    const tn_relation *filter = relation->kind == TN_FILTER_RELATION ? relation : NULL;
    if (filter) relation = relation->inputs[0];
    tn_column_list used = {.ctx = self->ctx};
    if (tn_list_columns_of_all(&used, wanted) != TN_OK) return NULL;
    tn_exprs passed = used.columns;
    if (filter && tn_list_columns_of(&used, filter->condition) != TN_OK) return NULL;
    tn_plan *plan = plan_columns(self, relation, used.columns);
    if (relation->kind != TN_SCAN_RELATION) return refine(self, plan, filter, wanted);
    if (plan && filter && tn_sieve_by_condition(self->ctx, plan->scan, filter->condition) != TN_OK)
        return NULL;
    /* Nothing is computed for rows that a key filter may yet drop. */
    return refine(self, with_socket(self, refine(self, plan, filter, passed)), NULL, wanted);
}
