#include "expr/cells.h"

#include "base/text.h"
#include "expr/bad_cell.h"
#include "expr/coerce.h"
#include "expr/declared.h"
#include "expr/node.h"
#include "expr/values.h"
#include "value/cell.h"
#include "value/digits.h"
#include "value/likeness.h"

static void find_pattern(const tn_table_column *column, tn_cell_origin *origin) {
    size_t count = 0, numbers = 0, times = 0, local_numbers = 0, local_times = 0;
    for (size_t i = 0; i < column->first_count; i++) {
        tn_text cell = column->first_values[i];
        tn_spelling spelling = tn_spelling_of(cell);
        tn_likeness likeness = spelling == TN_SPELLS_TEXT ? tn_likeness_of(cell) : TN_LIKE_TEXT;
        count += likeness != TN_LIKE_NULL;
        numbers += spelling == TN_SPELLS_NUMBER;
        times += spelling == TN_SPELLS_DATE || spelling == TN_SPELLS_TIMESTAMP;
        local_numbers += tn_is_like_number(likeness);
        local_times += likeness == TN_LIKE_DATE;
    }
    origin->is_unseen = !count;
    if (2 * (numbers + local_numbers) > count) {
        origin->pattern = numbers == count ? TN_CELLS_NUMBERS : TN_CELLS_MOSTLY_NUMBERS;
        origin->is_local = local_numbers > 0;
    } else if (2 * (times + local_times) > count) {
        origin->pattern = times == count ? TN_CELLS_TIMES : TN_CELLS_MOSTLY_TIMES;
        origin->is_local = local_times > 0;
    }
}

/* 1 for a number such as 999, 2 for one such as 12.500, else 0. */
static int count_groups(tn_text cell) {
    tn_take_character(&cell, '-');
    tn_text first = tn_take_digits(&cell);
    if (!first.size || first.size > 3) return 0;
    if (!cell.size) return 1;
    bool has_group = tn_take_character(&cell, '.') && tn_take_digits(&cell).size == 3;
    return has_group && !cell.size && *first.data != '0' ? 2 : 0;
}

static bool has_decimal_commas(const tn_table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].first_count &&
            tn_likeness_of(*table->columns[i].first_values) == TN_LIKE_COMMA_NUMBER)
            return true;
    return false;
}

/* Numbers with three decimals would have them in every cell, and no decimal commas beside them. */
static bool may_have_thousands(const tn_table *table, const tn_table_column *column) {
    bool has_groups[3] = {0};
    for (size_t i = 0; i < column->first_count && !has_groups[0]; i++)
        has_groups[count_groups(column->first_values[i])] = true;
    return !has_groups[0] && has_groups[2] && (has_groups[1] || has_decimal_commas(table));
}

void tn_note_thousands(tn_context *ctx, tn_sql_type type) {
    if (type.kind != TN_SQL_CELL || !type.origin->may_have_thousands) return;
    tn_cell_origin *origin = (tn_cell_origin *)type.origin;
    origin->may_have_thousands = false;
    tn_remark(
        ctx,
        "%.256s: in column \"%.128s\" a point, as in 1.234, is read as a decimal point; if it "
        "separates thousands, use replace(x, '.', '')::numeric",
        origin->table->name, tn_name_of_origin(origin).text);
}

typedef struct {
    tn_text canonical, spelling;
} spelled_number;

static tn_status find_twins(tn_scratch *scratch, const tn_table_column *column, tn_text twins[2]) {
    size_t size = 4 * tn_power_of_two_below(column->first_count);
    spelled_number *seen = tn_scratch_take(scratch, size * sizeof *seen);
    if (!seen) return TN_FAILED;
    memset(seen, 0, size * sizeof *seen);
    for (size_t i = 0; i < column->first_count; i++) {
        tn_text cell = column->first_values[i];
        char *room = tn_scratch_take(scratch, tn_canonical_room(cell.size));
        if (!room) return TN_FAILED;
        tn_text canonical = tn_canonical_number(cell, false, room);
        size_t at = tn_hash_text(canonical, scratch->ctx->seed) & (size - 1);
        while (seen[at].canonical.data && !tn_texts_equal(seen[at].canonical, canonical))
            at = (at + 1) & (size - 1);
        if (seen[at].canonical.data && !tn_texts_equal(seen[at].spelling, cell)) {
            twins[0] = seen[at].spelling;
            twins[1] = cell;
            break;
        }
        seen[at] = (spelled_number){canonical, cell};
    }
    return TN_OK;
}

tn_status tn_column_type(tn_context *ctx, const tn_table *table, size_t column, tn_sql_type *type) {
    const tn_table_column *cells = &table->columns[column];
    if (cells->arrow) {
        *type = tn_declared_type(cells->arrow);
        return TN_OK;
    }
    tn_cell_origin *origin = TN_NEW(ctx, &ctx->arena, tn_cell_origin, 1);
    if (!origin) return TN_FAILED;
    *origin = (tn_cell_origin){.table = table, .column = column};
    find_pattern(cells, origin);
    *type = (tn_sql_type){.kind = TN_SQL_CELL, .origin = origin};
    if (origin->pattern != TN_CELLS_NUMBERS ||
        tn_are_plain_integers(cells->first_values, NULL, cells->first_count))
        return TN_OK;
    origin->may_have_thousands = may_have_thousands(table, cells);
    tn_scratch scratch = {.ctx = ctx};
    tn_status status = find_twins(&scratch, cells, origin->twins);
    tn_scratch_free(&scratch);
    return status;
}

tn_sql_kind tn_cells_ordered_as(tn_sql_type type) {
    switch (type.origin->pattern) {
    case TN_CELLS_NUMBERS:
    case TN_CELLS_MOSTLY_NUMBERS: return TN_SQL_NUMERIC;
    case TN_CELLS_TIMES:
    case TN_CELLS_MOSTLY_TIMES: return TN_SQL_TIMESTAMP;
    default: return TN_SQL_TEXT;
    }
}

static tn_status guard_order(tn_call *call) {
    tn_sql_type type = tn_operand_type(call, 0);
    TN_EACH_ROW (row, call->rows) {
        tn_text cell = call->result.texts[row] = tn_text_at(call->operands[0], row);
        if (type.kind != TN_SQL_CELL || !type.origin->is_unseen || !cell.size) continue;
        tn_spelling spelling = tn_spelling_of(cell);
        tn_likeness likeness = spelling == TN_SPELLS_TEXT ? tn_likeness_of(cell) : TN_LIKE_TEXT;
        if (spelling != TN_SPELLS_NUMBER && likeness <= TN_LIKE_NULL) continue;
        tn_raise_bad_cell(call->ctx, type.origin, cell,
                          "would be ordered as text, as the column's first rows have no values",
                          "say what it holds with ::numeric, ::date or ::text");
        return TN_FAILED;
    }
    return TN_OK;
}

const tn_function *tn_order_guard(tn_sql_type type) {
    static const tn_function guard = {
        .kernel = guard_order, .result = TN_SQL_TEXT, .traits = TN_MAY_FAIL | TN_UNSEEN};
    return type.kind == TN_SQL_CELL && type.origin->is_unseen ? &guard : NULL;
}

const tn_expr *tn_ordered_like(tn_context *ctx, const tn_expr *value, tn_sql_type cells) {
    const tn_function *guard = tn_order_guard(cells);
    return guard ? tn_node_of(ctx, guard, value)
                 : tn_coerce(ctx, value, tn_cells_ordered_as(cells));
}

static tn_cell_pattern merged_pattern(tn_sql_type a, tn_sql_type b) {
    if (a.origin->pattern == b.origin->pattern || b.origin->is_unseen) return a.origin->pattern;
    if (a.origin->is_unseen) return b.origin->pattern;
    tn_sql_kind order = tn_cells_ordered_as(a);
    if (order != tn_cells_ordered_as(b)) return TN_CELLS_TEXT;
    return order == TN_SQL_NUMERIC ? TN_CELLS_MOSTLY_NUMBERS : TN_CELLS_MOSTLY_TIMES;
}

tn_status tn_merge_cell_types(tn_context *ctx, tn_sql_type *type, tn_sql_type other) {
    if (type->origin == other.origin) return TN_OK;
    tn_cell_origin *origin = TN_NEW(ctx, &ctx->arena, tn_cell_origin, 1);
    if (!origin) return TN_FAILED;
    *origin = type->origin->twins[0].size ? *type->origin : *other.origin;
    origin->pattern = merged_pattern(*type, other);
    origin->is_local =
        origin->pattern != TN_CELLS_TEXT && (type->origin->is_local || other.origin->is_local);
    origin->is_unseen = type->origin->is_unseen && other.origin->is_unseen;
    origin->merged[0] = type->origin;
    origin->merged[1] = other.origin;
    if (origin->pattern != TN_CELLS_NUMBERS) memset(origin->twins, 0, sizeof origin->twins);
    type->origin = origin;
    return TN_OK;
}
