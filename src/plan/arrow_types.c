#include "plan/arrow_types.h"
#include "expr/kernel.h"

#include "base/utf8.h"
#include "plan/logical/columns.h"

#include <limits.h>

/* A numeric has its own scale in each row, and an Arrow decimal one for all. So the most places
 * that any row can have are worked out. Failing that, it is one of these. */
enum { ANY_PLACES = INT_MAX - 1, ROUNDED_PLACES = INT_MAX };

#define PLACES_IF_UNKNOWN 18
#define MOST_STEPS 100000 /* columns can be shared, so a short query can stand for a vast tree */

typedef struct {
    const tn_relation *query;
    size_t steps;
} survey;

static int places_of(survey *self, const tn_expr *value);

static int most_places(survey *self, const tn_expr *const *values, size_t count, size_t stride) {
    int most = 0;
    for (size_t i = 0; i < count; i += stride) {
        int places = places_of(self, values[i]);
        most = places > most ? places : most;
    }
    return most;
}

static const tn_aggregation *aggregation_of(const tn_relation *relation, const tn_expr *column) {
    for (size_t i = 0; i < relation->aggregation_count; i++)
        if (relation->aggregations[i].column == column) return &relation->aggregations[i];
    const tn_aggregation *found = NULL;
    for (size_t i = 0; !found && i < relation->input_count; i++)
        found = aggregation_of(relation->inputs[i], column);
    return found;
}

static int places_of_column(survey *self, const tn_expr *column) {
    const tn_relation *source = tn_about(column)->source;
    if (!source) {
        const tn_aggregation *call = aggregation_of(self->query, column);
        if (!call) return ANY_PLACES;
        return call->function == TN_AVERAGE ? ROUNDED_PLACES : places_of(self, call->operand);
    }
    const tn_merged_column *merged = tn_merged_of(column);
    if (merged) return most_places(self, merged->sides, 2, 1);
    size_t first = tn_about(column)->scanned.first;
    if (source->made_by) {
        survey within = {source->made_by, self->steps};
        const int places = places_of(&within, source->made_by->columns.items[first]);
        self->steps = within.steps;
        return places;
    }
    return first < source->values.count
               ? most_places(self, source->values.items + first, source->values.count - first,
                             source->columns.count)
               : ANY_PLACES;
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0) names++;
    return *names;
}

#define IS_AMONG(name, ...) is_among(name, (const char *const[]){__VA_ARGS__, NULL})

static int places_of_call(survey *self, const char *name, tn_exprs operands) {
    const tn_expr *last = operands.items[operands.count - 1];
    if (IS_AMONG(name, "round", "trunc", "floor", "ceil", "ceiling", "sign")) {
        if (operands.count == 1) return 0;
        return last->kind == TN_CONSTANT && last->value.integer < TN_DECIMAL_DIGITS
                   ? (last->value.integer > 0 ? (int)last->value.integer : 0)
                   : ANY_PLACES;
    }
    if (IS_AMONG(name, "extract")) {
        tn_text unit = (*operands.items)->value.text;
        bool is_in_seconds = unit.size && strchr("se", tn_lower(*unit.data)); /* second, epoch */
        return is_in_seconds && last->type.kind != TN_SQL_DATE ? TN_MICROSECOND_DIGITS : 0;
    }
    if (IS_AMONG(name, "/", "sqrt", "power", "pow", "^")) return ROUNDED_PLACES;
    if (!IS_AMONG(name, "*")) return most_places(self, operands.items, operands.count, 1);
    int a = places_of(self, *operands.items), b = places_of(self, last), most = a > b ? a : b;
    return most >= ANY_PLACES ? most : a + b;
}

static int places_of(survey *self, const tn_expr *value) {
    const tn_sql_type type = value->type;
    const tn_exprs operands = value->operands;
    if (tn_is_integer_kind(type.kind) || (value->kind == TN_CONSTANT && value->is_null)) return 0;
    if (type.kind != TN_SQL_NUMERIC || ++self->steps > MOST_STEPS) return ANY_PLACES;
    int declared = type.arrow ? tn_arrow_values_of(type)->scale : type.scale;
    if (type.arrow || type.size) return declared > 0 ? declared : 0;
    switch (value->kind) {
    case TN_CONSTANT: return value->value.decimal.scale;
    case TN_COLUMN: return places_of_column(self, value);
    case TN_CASE: {
        int arms = most_places(self, operands.items + 1, operands.count - 1, 2);
        int otherwise = places_of(self, operands.items[operands.count - 1]);
        return arms > otherwise ? arms : otherwise;
    }
    default:
        return value->function && value->function->name
                   ? places_of_call(self, value->function->name, operands)
                   : most_places(self, operands.items, operands.count, 1);
    }
}

/* A quotient is rounded anyway, and at a place that depends on its size. */
static const char *numeric_format(tn_context *ctx, const tn_relation *query,
                                  const tn_expr *column) {
    int places = places_of(&(survey){query, 0}, column), digits = TN_DECIMAL_DIGITS;
    if (places == ROUNDED_PLACES) return "g";
    if (places >= TN_DECIMAL_DIGITS && !column->type.size) places = PLACES_IF_UNKNOWN;
    if (column->type.size && column->type.scale >= 0 && column->type.size < digits)
        digits = column->type.size;
    return tn_arena_printf(ctx, &ctx->arena, "d:%d,%d", digits, places);
}

const tn_arrow_type *tn_arrow_type_for(tn_context *ctx, const tn_relation *query,
                                       const tn_expr *column) {
    static const char *const formats[] = {
        [TN_SQL_BOOLEAN] = "b",      [TN_SQL_SMALLINT] = "s",     [TN_SQL_INTEGER] = "i",
        [TN_SQL_BIGINT] = "l",       [TN_SQL_DOUBLE] = "g",       [TN_SQL_DATE] = "tdD",
        [TN_SQL_TIMESTAMP] = "tsu:", [TN_SQL_NANOSTAMP] = "tsn:",
    };
    const tn_sql_kind kind = column->type.kind;
    if (column->type.arrow) return column->type.arrow;
    const char *format = kind == TN_SQL_NUMERIC ? numeric_format(ctx, query, column)
                         : tn_is_text(tn_storage_of(column->type)) ? "u"
                                                                   : formats[kind];
    tn_arrow_type *type = format ? TN_NEW(ctx, &ctx->arena, tn_arrow_type, 1) : NULL;
    if (type) *type = tn_arrow_type_of(format);
    return type;
}
