#include "sql/binder.h"

#include "base/text.h"
#include "expr/cells.h"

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

void tn_note_equality(tn_binder *binder, const tn_expr *value) {
    if (!value || value->type.kind != TN_SQL_CELL || !value->type.origin) return;
    tn_context *ctx = binder->ctx;
    const tn_cell_origin *origin = value->type.origin;
    tn_note_thousands(ctx, value->type);
    if (origin->is_local && !binder->has_noted_spelling) {
        binder->has_noted_spelling = true;
        bool are_dates = origin->pattern == TN_CELLS_MOSTLY_TIMES;
        tn_remark(ctx,
                  "%.256s: column \"%.128s\" has %s, which are equal only if spelled alike, so %s "
                  "differ; convert them with %s, or cast with ::text to accept that",
                  origin->table->name, tn_name_of_origin(origin).text,
                  are_dates ? "dates that are not YYYY-MM-DD"
                            : "numbers with decimal commas, thousands separators or signs",
                  are_dates ? "1/2/2024 and 01/02/2024" : "1,5 and 1,50",
                  are_dates ? "split_part()" : "replace()");
    }
    if (origin->pattern == TN_CELLS_NUMBERS && origin->twins[0].size && !binder->has_noted_twins) {
        binder->has_noted_twins = true;
        tn_remark(ctx,
                  "%.256s: column \"%.128s\" has %.128s and %.128s, which are equal as numbers; "
                  "cast it with ::text to tell them apart",
                  origin->table->name, tn_name_of_origin(origin).text,
                  tn_excerpt(origin->twins[0]).text, tn_excerpt(origin->twins[1]).text);
    }
}

const tn_expr *tn_settled(tn_context *ctx, const tn_expr *value) {
    if (!value || value->type.kind != TN_SQL_UNKNOWN || value->type.arrow) return value;
    return tn_expr_cast(ctx, value, tn_type_of_kind(TN_SQL_TEXT), TN_IMPLICIT_CAST);
}
