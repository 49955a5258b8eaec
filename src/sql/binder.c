#include "sql/binder.h"

#include "base/text.h"

/* Leaves and clauses are levels here, though not for the parser. */
#define DEPTH_ALLOWANCE 16

tn_status tn_descend(tn_binder *binder, int location) {
    if (++binder->depth <= TN_MAX_DEPTH + DEPTH_ALLOWANCE) return TN_OK;
    return tn_reject(binder, location,
                     "the statement is nested too deeply once WITH is expanded: the limit is %d "
                     "levels",
                     TN_MAX_DEPTH);
}

tn_status tn_count_table(tn_binder *binder, int location) {
    if (++binder->table_count <= TN_MAX_TABLES) return TN_OK;
    return tn_reject(binder, location, "the statement reads too many tables: the limit is %d",
                     TN_MAX_TABLES);
}

void tn_note_twins(tn_binder *binder, const tn_expr *value) {
    if (!value || value->type.kind != TN_SQL_CELL || binder->has_noted_twins) return;
    const tn_cell_origin *origin = value->type.origin;
    if (!origin || origin->pattern != TN_CELLS_NUMBERS || !origin->twins[0].size) return;
    tn_remark(
        binder->ctx,
        "%.256s: column \"%.128s\" has %.128s and %.128s, which are equal as numbers; cast it "
        "with ::text to tell them apart",
        origin->table->name,
        tn_excerpt(tn_text_of(origin->table->columns[origin->column].name)).text,
        tn_excerpt(origin->twins[0]).text, tn_excerpt(origin->twins[1]).text);

    binder->has_noted_twins = true;
}

const tn_expr *tn_settled(tn_context *ctx, const tn_expr *value) {
    if (!value || value->type.kind != TN_SQL_UNKNOWN) return value;
    return tn_expr_cast(ctx, value, tn_type_of_kind(TN_SQL_TEXT), TN_IMPLICIT_CAST);
}
