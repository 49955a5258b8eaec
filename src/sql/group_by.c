#include "sql/group_by.h"

#include "expr/inspect.h"

static bool is_same_call(const tn_aggregation *a, const tn_aggregation *b) {
    if (a->function != b->function || a->distinct != b->distinct) return false;
    return a->operand && b->operand ? tn_expr_same(a->operand, b->operand)
                                    : a->operand == b->operand;
}

const tn_expr *tn_group_by_aggregate(tn_context *ctx, tn_group_by *grouping,
                                     tn_aggregate_function function, const tn_expr *operand,
                                     bool distinct) {
    tn_aggregation call;
    if (tn_aggregation_init(ctx, &call, function, operand, distinct) != TN_OK) return NULL;
    for (size_t i = 0; i < grouping->aggregation_count; i++)
        if (is_same_call(&grouping->aggregations[i], &call))
            return grouping->aggregations[i].column;
    grouping->aggregations =
        tn_grown(ctx, grouping->aggregations, grouping->aggregation_count, sizeof call);
    if (!grouping->aggregations) return NULL;
    grouping->aggregations[grouping->aggregation_count++] = call;
    return call.column;
}

static bool is_aggregate_result(void *argument, const tn_expr *column) {
    const tn_group_by *grouping = argument;
    for (size_t i = 0; i < grouping->aggregation_count; i++)
        if (grouping->aggregations[i].column == column) return true;
    return false;
}

static size_t find_key(tn_group_by *grouping, const tn_expr *value) {
    return tn_place_in_list(grouping->binder->ctx, &grouping->key_index, grouping->keys, value);
}

static bool is_key(tn_group_by *grouping, const tn_expr *value) {
    return find_key(grouping, value) < grouping->keys.count;
}

tn_status tn_group_by_add_key(tn_group_by *grouping, const tn_expr *key, int location) {
    tn_binder *binder = grouping->binder;
    key = tn_settled(binder->ctx, key);
    if (!key) return TN_FAILED;
    if (tn_expr_any_column(key, is_aggregate_result, grouping))
        return tn_reject(binder, location, "aggregate functions are not allowed in GROUP BY");
    if (is_key(grouping, key)) return TN_OK;
    tn_note_equality(binder, key);
    return tn_exprs_add(binder->ctx, &grouping->keys, key);
}

static bool has_grouped_key(tn_group_by *grouping, const tn_keyed_scan *scan) {
    for (size_t i = 0; i < scan->source.key_size; i++)
        if (!is_key(grouping, scan->columns.items[scan->source.primary_key[i]])) return false;
    return true;
}

static bool is_dependent(tn_group_by *grouping, const tn_expr *column) {
    for (const tn_keyed_scan *scan = grouping->binder->keyed_scans; scan; scan = scan->next)
        for (size_t i = 0; i < scan->columns.count; i++)
            if (scan->columns.items[i] == column) return has_grouped_key(grouping, scan);
    return false;
}

static bool fails_to_add_dependent(void *argument, const tn_expr *column) {
    tn_group_by *grouping = argument;
    return is_dependent(grouping, column) && tn_group_by_add_key(grouping, column, -1) != TN_OK;
}

tn_status tn_group_by_add_dependents(tn_group_by *grouping, const tn_expr **value, int location) {
    if (!tn_expr_any_column(*value, fails_to_add_dependent, grouping)) return TN_OK;
    return tn_blame(grouping->binder, location);
}

tn_relation *tn_group_by_finish(tn_group_by *grouping, tn_relation *input) {
    tn_relation *groups = tn_relation_group(grouping->binder->ctx, input, grouping->keys,
                                            grouping->aggregations, grouping->aggregation_count);
    grouping->groups = groups;
    return groups;
}

typedef struct {
    tn_group_by *grouping;
    const tn_expr *ungrouped;
} lifting;

static const tn_expr *lift_part(void *argument, const tn_expr *part) {
    lifting *lift = argument;
    tn_group_by *grouping = lift->grouping;
    if (part->kind == TN_CONSTANT) return part;
    size_t key = find_key(grouping, part);
    if (key < grouping->keys.count) return grouping->groups->columns.items[key];
    if (part->kind != TN_COLUMN) return NULL;
    if (part->number < grouping->input_end && !lift->ungrouped) lift->ungrouped = part;
    return part;
}

tn_status tn_group_by_lift(tn_group_by *grouping, const tn_expr **value, int location) {
    tn_binder *binder = grouping->binder;
    lifting lift = {.grouping = grouping};
    *value = tn_expr_replace(binder->ctx, *value, lift_part, &lift);
    if (!lift.ungrouped) return *value ? TN_OK : TN_FAILED;
    const char *name = tn_scope_describe(binder->ctx, grouping->scope, lift.ungrouped);
    if (!name) return TN_FAILED;
    return tn_reject(binder, location,
                     "column \"%s\" must appear in the GROUP BY clause or be used in an aggregate "
                     "function",
                     name);
}
