#include "plan/logical/columns.h"

#include "expr/inspect.h"

#define LONGEST_NAME 200

tn_plan_column *tn_new_column(tn_context *ctx, const char *qualifier, const char *name,
                              tn_sql_type type) {
    tn_plan_column *column = TN_NEW(ctx, &ctx->arena, tn_plan_column, 1);
    if (!column) return NULL;
    column->expr = tn_expr_column_value(ctx, qualifier, name, type);
    column->stands_for = column->expr.number;
    return column;
}

const tn_expr *tn_column_for(tn_context *ctx, const tn_expr *value) {
    const char *qualifier = value->qualifier, *name = value->name;
    if (value->kind != TN_COLUMN) {
        char written[LONGEST_NAME] = "";
        FILE *out = fmemopen(written, sizeof written - 1, "w");
        if (out) tn_expr_print(out, value, true), fclose(out);
        qualifier = NULL;
        name = tn_arena_string(ctx, &ctx->arena, tn_text_of(written));
    }
    tn_plan_column *column = name ? tn_new_column(ctx, qualifier, name, value->type) : NULL;
    return column ? &column->expr : NULL;
}

tn_plan_column *tn_column_in_form(tn_context *ctx, const tn_expr *column, tn_form form) {
    tn_sql_type type = {.kind = form == TN_AS_OUTPUT     ? TN_SQL_RAW
                                : form == TN_AS_SPELLING ? TN_SQL_TEXT
                                                         : TN_SQL_BIGINT};
    tn_plan_column *other = tn_new_column(ctx, column->qualifier, column->name, type);
    if (!other) return NULL;
    other->source = tn_about(column)->source;
    other->scanned = (tn_scan_column){form, tn_about(column)->scanned.first, 1};
    other->stands_for = tn_about(column)->stands_for;
    return other;
}

tn_column_set tn_column_set_of(tn_context *ctx, tn_exprs columns) {
    size_t count = ctx->column_count / 64 + 1;
    tn_column_set set = {TN_NEW(ctx, &ctx->arena, uint64_t, count), count};
    for (size_t i = 0; set.words && i < columns.count; i++) {
        uint32_t number = tn_about(columns.items[i])->stands_for;
        set.words[number / 64] |= (uint64_t)1 << number % 64;
    }
    return set;
}

bool tn_set_has(void *set, const tn_expr *column) {
    const tn_column_set *self = set;
    uint32_t number = tn_about(column)->stands_for;
    return number / 64 < self->count && self->words[number / 64] >> number % 64 & 1;
}

static bool set_lacks(void *set, const tn_expr *column) { return !tn_set_has(set, column); }

bool tn_uses_any(const tn_expr *expr, tn_column_set set) {
    return tn_expr_any_column(expr, tn_set_has, &set);
}
bool tn_uses_only(const tn_expr *expr, tn_column_set set) {
    return !tn_expr_any_column(expr, set_lacks, &set);
}

static bool fails_to_list(void *argument, const tn_expr *column) {
    tn_column_list *list = argument;
    uint32_t *place = &tn_about(column)->place;
    if (*place < list->columns.count && list->columns.items[*place] == column) return false;
    *place = (uint32_t)list->columns.count;
    return tn_exprs_add(list->ctx, &list->columns, column) != TN_OK;
}

tn_status tn_list_columns_of(tn_column_list *list, const tn_expr *expr) {
    return expr && tn_expr_any_column(expr, fails_to_list, list) ? TN_FAILED : TN_OK;
}

tn_status tn_list_columns_of_all(tn_column_list *list, tn_exprs exprs) {
    for (size_t i = 0; i < exprs.count; i++) TN_TRY(tn_list_columns_of(list, exprs.items[i]));
    return TN_OK;
}

static bool is_from_elsewhere(void *argument, const tn_expr *column) {
    tn_relation **scan = argument, *source = tn_about(column)->source;
    if (!*scan) *scan = source;
    return !source || source != *scan || source->kind != TN_SCAN_RELATION;
}

tn_relation *tn_only_scan_of(const tn_expr *expr) {
    tn_relation *scan = NULL;
    return tn_expr_any_column(expr, is_from_elsewhere, &scan) ? NULL : scan;
}
