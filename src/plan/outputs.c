#include "plan/outputs.h"

#include "expr/inspect.h"
#include "plan/columns.h"

static bool is_in_a_file(const tn_expr *value) {
    const tn_relation *scan = value->kind == TN_COLUMN ? tn_about(value)->source : NULL;
    return scan && scan->kind == TN_SCAN_RELATION && scan->table->padding;
}

/* The raw form of a file's column, or of one that joins merge from such; NULL if it is neither. */
static const tn_expr *raw_form(tn_context *ctx, const tn_expr *column) {
    if (column->kind != TN_COLUMN) return NULL;
    tn_relation *join = tn_about(column)->source;
    if (is_in_a_file(column)) return (const tn_expr *)tn_column_in_form(ctx, column, TN_AS_OUTPUT);
    for (size_t i = 0; join && i < join->merged_count; i++) {
        tn_merged_column merged = join->merged[i];
        if (merged.column != column) continue;
        const tn_expr *left = raw_form(ctx, merged.sides[TN_LEFT]);
        const tn_expr *right = left ? raw_form(ctx, merged.sides[TN_RIGHT]) : NULL;
        tn_plan_column *raw = right ? tn_column_in_form(ctx, column, TN_AS_OUTPUT) : NULL;
        if (raw && tn_relation_add_merged(ctx, join,
                                          (tn_merged_column){&raw->expr, {left, right}}) == TN_OK)
            return &raw->expr;
    }
    return NULL;
}

/* A file's cell as it was spelled, through groupings and unions too; or else the value itself. */
static const tn_expr *as_spelled(tn_context *ctx, const tn_expr *value) {
    bool by_value;
    const tn_expr *column =
        value->type.kind == TN_SQL_CELL ? tn_column_of_key(value, &by_value) : NULL;
    const tn_relation *source = column ? tn_about(column)->source : NULL;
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
        const tn_expr *raw = raw_form(ctx, column);
        run = raw && is_in_a_file(column) ? tn_about(raw) : NULL;
        if (tn_failed(ctx)) return TN_FAILED;
        TN_TRY(tn_exprs_add(ctx, outputs,
                            raw ? raw : tn_expr_output(ctx, as_spelled(ctx, column), delimiter)));
    }
    return TN_OK;
}
