#include "expr/canonical.h"

#include "expr/inspect.h"
#include "expr/spell.h"
#include "value/cell.h"
#include "value/format.h"
#include "value/parse.h"
#include "value/short_number.h"

#include <math.h>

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
