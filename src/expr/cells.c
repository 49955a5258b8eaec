#include "expr/cells.h"

#include "base/text.h"
#include "expr/coerce.h"
#include "expr/declared.h"
#include "expr/inspect.h"
#include "expr/node.h"
#include "expr/spell.h"
#include "expr/values.h"
#include "value/cell.h"
#include "value/digits.h"
#include "value/format.h"
#include "value/likeness.h"
#include "value/parse.h"
#include "value/short_number.h"

#include <math.h>

tn_phrase tn_name_of_origin(const tn_cell_origin *origin) {
    return tn_excerpt(tn_text_of(origin->table->columns[origin->column].name));
}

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
        size_t at = tn_hash_text(canonical) & (size - 1);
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
    if (cells->arrow) return *type = tn_declared_type(cells->arrow), TN_OK;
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

/* Each search reads a file again. */
#define MOST_SEARCHES 16

/* Moves `*origin` to the column that holds the cell. 0 if none is known to. */
static uint64_t find_cell(const tn_cell_origin **origin, tn_text cell, const char **file,
                          unsigned *searches) {
    const tn_cell_origin *here = *origin;
    if (!here->merged[0]) {
        ++*searches;
        const tn_table *table = here->table;
        *file = table->name;
        return table->find_line ? table->find_line(table, here->column, cell, file) : 0;
    }
    for (size_t i = 0; i < 2 && *searches < MOST_SEARCHES; i++) {
        const tn_cell_origin *part = here->merged[i];
        uint64_t line = find_cell(&part, cell, file, searches);
        if (!line) continue;
        *origin = part;
        return line;
    }
    return 0;
}

static const char *remedy_for(tn_text cell) {
    switch (tn_likeness_of(cell)) {
    case TN_LIKE_NULL: return "if it stands for a missing value, give it with --null or nullif()";
    case TN_LIKE_COMMA_NUMBER:
        return "it has a decimal comma, so read it with replace(replace(x, '.', ''), ',', "
               "'.')::numeric, or use ::text for its spelling";
    case TN_LIKE_GROUPED_NUMBER:
        return "drop a thousands separator as in replace(x, ',', '')::numeric, change a decimal "
               "comma with replace(x, ',', '.')::numeric, or use ::text for its spelling";
    case TN_LIKE_MARKED_NUMBER:
        return "it has a currency, percent or other sign, so drop that as in replace(x, '$', "
               "'')::numeric, or use ::text for its spelling";
    case TN_LIKE_DATE:
        return "dates are read as YYYY-MM-DD only, as day-first and month-first ones look alike, "
               "so reorder it as in concat_ws('-', split_part(x, '/', 3), split_part(x, '/', 2), "
               "split_part(x, '/', 1))::date, or use ::text for its spelling";
    default: return "use ::text for its spelling, or make it NULL with nullif() or --null";
    }
}

void tn_raise_bad_cell(tn_context *ctx, const tn_cell_origin *origin, tn_text cell,
                       const char *fault, const char *remedy) {
    if (tn_errors_are_ignored()) return; /* finding the line takes a pass over the file */
    unsigned searches = 0;
    const char *file = NULL;
    uint64_t line = find_cell(&origin, cell, &file, &searches);
    tn_phrase column = tn_name_of_origin(origin);
    tn_phrase value = tn_excerpt(cell);
    char message[TN_MESSAGE_SIZE];
    if (!remedy) remedy = remedy_for(cell);
    snprintf(message, sizeof message, "\"%s\" in column \"%s\"%s %s; %s", value.text, column.text,
             origin->merged[0] ? ", or one merged with it," : "", fault, remedy);
    if (line)
        tn_raise(ctx, false, file, line, "%s", message);
    else
        tn_raise(ctx, false, NULL, 0, "%s: %s", origin->table->name, message);
}

typedef enum { NUMBERS, PADDED_NUMBERS, TIMES, DOUBLES, FLOATS, BOOLEANS } canon;

static tn_text respelled(tn_text cell, canon values, char *room) {
    double real;
    int64_t truth;
    char *end = NULL;
    if (values == DOUBLES && tn_parse_double(cell, &real) == TN_PARSED)
        end = tn_format_double(room, real == 0 ? 0 : real);
    if (values == FLOATS && tn_parse_double(cell, &real) == TN_PARSED &&
        !isinf((float)real) == !isinf(real) && ((float)real == 0) == (real == 0))
        end = tn_format_float(room, real == 0 ? 0 : (float)real);
    if (values == BOOLEANS && tn_parse_boolean(cell, &truth) == TN_PARSED)
        end = tn_format_boolean(room, truth);
    return end ? (tn_text){room, (size_t)(end - room)} : cell;
}

static tn_status make_canonical(tn_call *call) {
    tn_vector cells = call->operands[0];
    canon values = (canon)tn_variant(call);
    if (values <= PADDED_NUMBERS && cells.mask &&
        tn_are_plain_integers(cells.values, tn_rows_if_sparse(call->rows), call->rows.count)) {
        call->result.values = (void *)cells.values;
        return TN_OK;
    }
    TN_EACH_ROW (row, call->rows) {
        tn_text cell = tn_text_at(cells, row);
        if (values <= PADDED_NUMBERS && TN_LIKELY(tn_trim_short_number(&cell))) {
            call->result.texts[row] = cell;
            continue;
        }
        size_t room_size = tn_canonical_room(cell.size);
        char *room = tn_scratch_room(call->scratch, room_size);
        if (!room) return TN_FAILED;
        tn_text text = values <= PADDED_NUMBERS ? tn_canonical_number(cell, values != NUMBERS, room)
                       : values == TIMES        ? tn_canonical_time(cell, room)
                                                : respelled(cell, values, room);
        if ((uintptr_t)text.data - (uintptr_t)room < room_size)
            tn_scratch_keep(call->scratch, text.data + text.size);
        call->result.texts[row] = text;
    }
    return TN_OK;
}

#define CANONICAL(values)                                                                          \
    [values] = {                                                                                   \
        .kernel = make_canonical, .result = TN_SQL_TEXT, .traits = TN_UNSEEN, .variant = (values)}

static const tn_function canonicals[] = {
    CANONICAL(NUMBERS), CANONICAL(PADDED_NUMBERS), CANONICAL(TIMES),
    CANONICAL(DOUBLES), CANONICAL(FLOATS),         CANONICAL(BOOLEANS),
};

const tn_expr *tn_column_of_key(const tn_expr *key, bool *by_value) {
    *by_value = false;
    for (; key->kind == TN_FUNCTION; key = *key->operands.items) {
        const tn_function *function = key->function;
        bool is_canonical = function == &canonicals[NUMBERS] ||
                            function == &canonicals[PADDED_NUMBERS] ||
                            function == &canonicals[TIMES];
        if (function->kernel && !is_canonical) return NULL;
        *by_value |= is_canonical;
    }
    return key->kind == TN_COLUMN ? key : NULL;
}

const tn_function *tn_canonical_among(tn_sql_type type) {
    switch (type.origin->pattern) {
    case TN_CELLS_NUMBERS: return &canonicals[NUMBERS];
    case TN_CELLS_TIMES: return &canonicals[TIMES];
    default: return NULL;
    }
}

const tn_function *tn_canonical_against(tn_sql_type type) {
    tn_sql_kind kind = type.kind;
    if (kind == TN_SQL_BOOLEAN) return &canonicals[BOOLEANS];
    if (kind == TN_SQL_DOUBLE) return &canonicals[tn_is_short_float(type) ? FLOATS : DOUBLES];
    if (tn_is_number_kind(kind)) return &canonicals[PADDED_NUMBERS];
    return tn_is_time_kind(kind) ? &canonicals[TIMES] : NULL;
}
