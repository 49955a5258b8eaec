/* call.c: finds the operator or function that a name and some operands mean. */
#include "base/text.h"
#include "expr/cells.h"
#include "expr/coerce.h"
#include "expr/compare.h"
#include "expr/declared.h"
#include "expr/functions.h"
#include "expr/node.h"
#include "expr/spell.h"

/* What it costs to pass an operand as a parameter. The function whose parameters cost least is
 * called, which is the one that PostgreSQL picks: the most exact matches, then preferred types. */
enum {
    EXACT = 0,
    LIKELY = 1,
    SECOND_CHOICE = 2,
    THIRD_CHOICE = 3,
    LAST_CHOICE = 4,
    WIDENED_TO_PREFERRED = 10,
    WIDENED = 11,
    CELL_AS_DATE = 15, /* above a cell as a numeric and an integer widened to meet it */
    CELL_AS_INTEGER = 20,
    AGAINST_PATTERN = 40,
    IMPOSSIBLE = 1000,
};

static int cell_cost(tn_sql_type cell, tn_sql_kind to) {
    tn_sql_kind pattern = tn_cells_ordered_as(cell);
    if (to == TN_SQL_TEXT) return LIKELY;
    if (pattern == TN_SQL_TIMESTAMP)
        return to == TN_SQL_TIMESTAMP ? LIKELY
               : to == TN_SQL_DATE    ? SECOND_CHOICE
                                      : AGAINST_PATTERN;
    if (tn_is_time_kind(to)) return pattern == TN_SQL_NUMERIC ? AGAINST_PATTERN : CELL_AS_DATE;
    return to == TN_SQL_NUMERIC ? LIKELY : to == TN_SQL_DOUBLE ? THIRD_CHOICE : CELL_AS_INTEGER;
}

/* `partner` is the kind of a binary operator's other operand. */
static int cost_of(tn_sql_type from, tn_sql_kind to, tn_sql_kind partner) {
    if (from.kind == to) return EXACT;
    if (from.kind == TN_SQL_CELL) return cell_cost(from, to);
    if (from.kind == TN_SQL_UNKNOWN)
        return to == partner         ? LIKELY
               : to == TN_SQL_TEXT   ? SECOND_CHOICE
               : to == TN_SQL_DOUBLE ? THIRD_CHOICE
                                     : LAST_CHOICE;
    if (from.kind == TN_SQL_NANOSTAMP && to == TN_SQL_TIMESTAMP) return WIDENED;
    if (!tn_widens_to(from.kind, to)) return IMPOSSIBLE;
    return to == TN_SQL_DOUBLE ? WIDENED_TO_PREFERRED : WIDENED;
}

static int call_cost(const tn_function *function, const tn_expr *const *operands, size_t count) {
    size_t parameters = 0;
    while (parameters < TN_MOST_PARAMETERS && function->parameters[parameters]) parameters++;
    if (parameters != count) return IMPOSSIBLE;
    int cost = 0;
    for (size_t i = 0; i < count; i++) {
        tn_sql_kind partner = count == 2 ? operands[1 - i]->type.kind : TN_SQL_UNKNOWN;
        cost += cost_of(operands[i]->type, function->parameters[i], partner);
    }
    return cost;
}

static const tn_function *find_function(const char *name, const tn_expr *const *operands,
                                        size_t count) {
    static const tn_function *const tables[] = {tn_arithmetic_functions, tn_power_functions,
                                                tn_text_functions,       tn_like_functions,
                                                tn_time_functions,       NULL};
    const tn_function *best = NULL;
    int least = IMPOSSIBLE;
    for (size_t i = 0; tables[i]; i++) {
        for (const tn_function *function = tables[i]; function->name; function++) {
            if (strcmp(function->name, name) != 0) continue;
            int cost = call_cost(function, operands, count);
            if (cost >= least) continue;
            best = function;
            least = cost;
        }
    }
    return best;
}

static const tn_expr *refuse_call(tn_context *ctx, const char *name, const tn_expr *const *operands,
                                  size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tn_check_unpacked(ctx, operands[i], "computed with") != TN_OK) return NULL;
    if (tn_is_operator(name) && (count == 1 || count == 2))
        return tn_no_expr(ctx, "operator does not exist: %s%s%s %s",
                          count == 2 ? tn_sql_kind_name(operands[0]->type.kind) : "",
                          count == 2 ? " " : "", name,
                          tn_sql_kind_name(operands[count - 1]->type.kind));
    tn_phrase types = {""};
    for (size_t i = 0, size = 0; i < count && size < sizeof types.text; i++)
        size += (size_t)snprintf(types.text + size, sizeof types.text - size, "%s%s", i ? ", " : "",
                                 tn_sql_kind_name(operands[i]->type.kind));
    return tn_no_expr(ctx, "function %s(%s) does not exist", tn_excerpt(tn_text_of(name)).text,
                      types.text);
}

static const tn_expr *call_by_types(tn_context *ctx, const char *name,
                                    const tn_expr *const *operands, size_t count) {
    const tn_function *function = find_function(name, operands, count);
    if (!function) return refuse_call(ctx, name, operands, count);
    const tn_expr *passed[TN_MOST_PARAMETERS];
    for (size_t i = 0; i < count; i++)
        passed[i] = operands[i]->type.kind == TN_SQL_NANOSTAMP /* functions take microseconds */
                        ? tn_expr_cast(ctx, operands[i], tn_type_of_kind(TN_SQL_TIMESTAMP),
                                       TN_ASSIGNMENT_CAST)
                        : tn_coerce(ctx, operands[i], function->parameters[i]);
    if (!tn_all_made(passed, count)) return NULL;
    if (function->check && function->check(ctx, function, passed) != TN_OK) return NULL;
    return tn_node_call(ctx, function, tn_type_of_kind(function->result), passed, count);
}

static bool is_text(const tn_expr *value) { return tn_storage_of(value->type) == TN_TEXT; }

/* Text on either side of || turns the other side into text. */
static const tn_expr *join_two(tn_context *ctx, const tn_expr *a, const tn_expr *b) {
    const tn_expr *operands[] = {!is_text(a) && is_text(b) ? tn_cast_to_text(ctx, a) : a,
                                 is_text(a) && !is_text(b) ? tn_cast_to_text(ctx, b) : b};
    return tn_all_made(operands, 2) ? call_by_types(ctx, "||", operands, 2) : NULL;
}

static const tn_expr *join_all(tn_context *ctx, const tn_function *function,
                               const tn_expr *const *operands, size_t count) {
    const tn_expr **texts = tn_node_list(ctx, count);
    if (!texts) return NULL;
    for (size_t i = 0; i < count; i++) texts[i] = tn_spelled(ctx, operands[i]);
    return tn_node_call(ctx, function, tn_type_of_kind(TN_SQL_TEXT), texts, count);
}

static bool is_pattern(const tn_expr *value) {
    return is_text(value) && value->type.kind != TN_SQL_CELL && !value->is_null;
}

static bool is(const char *name, const char *word) { return strcmp(name, word) == 0; }

const tn_expr *tn_expr_call(tn_context *ctx, const char *name, const tn_expr *const *operands,
                            size_t count) {
    if (!tn_all_made(operands, count)) return NULL;
    if (is(name, "!=")) name = "<>";
    if (count == 2) {
        for (tn_expr_kind kind = TN_EQUAL; kind <= TN_GREATER_EQUAL; kind++)
            if (is(name, tn_comparison_name(kind)))
                return tn_make_comparison(ctx, kind, operands[0], operands[1]);
        if (is(name, "nullif")) return tn_make_nullif(ctx, operands[0], operands[1]);
        if (is(name, "||")) return join_two(ctx, operands[0], operands[1]);
    }
    if (count > 1 && is(name, "substring") && is_pattern(operands[1]) &&
        is_pattern(operands[count - 1]))
        return tn_no_expr(ctx, "substring with a pattern is not supported");
    if (count && (is(name, "greatest") || is(name, "least")))
        return tn_make_extreme(ctx, is(name, "greatest"), operands, count);
    if (count && is(name, "concat")) return join_all(ctx, &tn_concat_function, operands, count);
    if (count > 1 && is(name, "concat_ws") && is_text(operands[0]))
        return join_all(ctx, &tn_concat_ws_function, operands, count);
    return call_by_types(ctx, name, operands, count);
}
