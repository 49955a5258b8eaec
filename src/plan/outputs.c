#include "plan/outputs.h"

#include "expr/inspect.h"
#include "plan/arrow_types.h"
#include "plan/logical/columns.h"

static bool is_in_a_file(const tn_expr *value) {
    const tn_relation *scan = value->kind == TN_COLUMN ? tn_about(value)->source : NULL;
    return scan && scan->kind == TN_SCAN_RELATION && scan->table->padding;
}

bool tn_has_only_file_cells(const tn_expr *column) {
    const tn_merged_column *merged = tn_merged_of(column);
    return merged ? tn_has_only_file_cells(merged->sides[TN_LEFT]) &&
                        tn_has_only_file_cells(merged->sides[TN_RIGHT])
                  : is_in_a_file(column);
}

/* A file's column in another form, or one that joins merge from such; NULL if it is neither. */
static const tn_expr *file_form(tn_context *ctx, const tn_expr *column, tn_form form) {
    if (is_in_a_file(column)) return (const tn_expr *)tn_column_in_form(ctx, column, form);
    const tn_merged_column *merged = tn_merged_of(column);
    const tn_expr *left = merged ? file_form(ctx, merged->sides[TN_LEFT], form) : NULL;
    const tn_expr *right = left ? file_form(ctx, merged->sides[TN_RIGHT], form) : NULL;
    return right ? tn_merged_in_form(ctx, column, form, left, right) : NULL;
}

static const tn_expr *kept_spelling(tn_context *ctx, const tn_expr *column) {
    tn_plan_column *spelled = tn_column_in_form(ctx, column, TN_AS_SPELLING);
    if (!spelled) return NULL;
    spelled->scanned.form = TN_AS_VALUE;
    spelled->scanned.first += spelled->source->columns.count;
    return &spelled->expr;
}

/* A file's cell as it was spelled, through groupings, unions and kept rows too; or else the value
 * itself. */
static const tn_expr *as_spelled(tn_context *ctx, const tn_expr *value) {
    bool by_value;
    const tn_expr *column =
        value->type.kind == TN_SQL_CELL ? tn_column_of_key(value, &by_value) : NULL;
    const tn_relation *source = column ? tn_about(column)->source : NULL;
    if (source && source->made_by) return kept_spelling(ctx, column);
    if (!source || !(source->values.count || is_in_a_file(column))) return value;
    tn_plan_column *spelled = tn_column_in_form(ctx, column, TN_AS_SPELLING);
    if (!spelled || !source->input_count) return spelled ? &spelled->expr : NULL;
    if (!(spelled->origins = TN_NEW(ctx, &ctx->arena, const tn_expr *, source->input_count)))
        return NULL;
    for (size_t i = 0; i < source->input_count; i++)
        if (!(spelled->origins[i] = as_spelled(
                  ctx, source->values.items[i * source->columns.count + spelled->scanned.first])))
            return NULL;
    return &spelled->expr;
}

tn_status tn_output_columns(tn_context *ctx, tn_exprs columns, char delimiter, tn_exprs *outputs) {
    tn_plan_column *run = NULL;
    for (size_t i = 0; i < columns.count; i++) {
        const tn_expr *column = columns.items[i];
        const tn_plan_column *about = tn_about(column);
        if (run && about->source == run->source &&
            about->scanned.first == run->scanned.first + run->scanned.cells) {
            run->scanned.cells++;
            continue;
        }
        const tn_expr *raw = file_form(ctx, column, TN_AS_OUTPUT);
        run = raw && is_in_a_file(column) ? tn_about(raw) : NULL;
        if (tn_failed(ctx)) return TN_FAILED;
        TN_TRY(tn_exprs_add(ctx, outputs,
                            raw ? raw : tn_expr_output(ctx, as_spelled(ctx, column), delimiter)));
    }
    return TN_OK;
}

tn_status tn_kept_columns(tn_context *ctx, tn_exprs columns, tn_exprs *outputs) {
    const tn_expr *null = tn_expr_constant(ctx, tn_type_of_kind(TN_SQL_TEXT), NULL);
    TN_TRY(tn_exprs_add_all(ctx, outputs, columns));
    for (size_t i = 0; i < columns.count; i++) {
        const bool is_cell = columns.items[i]->type.kind == TN_SQL_CELL;
        TN_TRY(tn_exprs_add(ctx, outputs, is_cell ? as_spelled(ctx, columns.items[i]) : null));
    }
    return TN_OK;
}

static const tn_relation *held_scan_of(const tn_expr *column) {
    const tn_relation *scan = tn_about(column)->source;
    return scan && scan->kind == TN_SCAN_RELATION && scan->table->held ? scan : NULL;
}

tn_status tn_typed_columns(tn_context *ctx, const tn_relation *query, tn_exprs columns,
                           tn_exprs *outputs, const tn_typed_column **typed) {
    tn_typed_column *list = TN_NEW(ctx, &ctx->arena, tn_typed_column, columns.count);
    if (!(*typed = list)) return TN_FAILED;
    for (size_t i = 0; i < columns.count; i++) {
        const tn_expr *column = columns.items[i];
        const tn_relation *scan = held_scan_of(column);
        list[i] = (tn_typed_column){tn_arrow_type_for(ctx, query, column), outputs->count,
                                    scan ? scan->table : NULL, tn_about(column)->scanned.first};
        if (!list[i].type) return TN_FAILED;
        for (size_t before = i; scan && list[i].field == outputs->count && before-- > 0;)
            if (held_scan_of(columns.items[before]) == scan) list[i].field = list[before].field;
        if (list[i].field < outputs->count) continue;
        const tn_expr *other = scan ? (const tn_expr *)tn_column_in_form(ctx, column, TN_AS_OFFSET)
                                    : file_form(ctx, column, TN_AS_SPELLING);
        if (tn_failed(ctx)) return TN_FAILED;
        TN_TRY(tn_exprs_add(ctx, outputs, other ? other : as_spelled(ctx, column)));
    }
    return TN_OK;
}
