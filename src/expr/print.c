/* print.c: expressions as PostgreSQL's EXPLAIN writes them. */
#include "expr/coerce.h"
#include "expr/functions.h"
#include "expr/inspect.h"
#include "expr/keys.h"
#include "expr/spell.h"
#include "value/format.h"

#define MOST_PLAIN_PLACES 100

typedef struct {
    FILE *out;
    bool qualified;
} printer;

static void print(const printer *to, const tn_expr *expr);

/* Without the conversions that the query did not ask for. */
static const tn_expr *as_written(const tn_expr *expr) {
    while (expr->written || (expr->function && expr->function->traits & TN_UNSEEN))
        expr = expr->written ? expr->written : expr->operands.items[0];
    return expr;
}

static void print_type(FILE *out, tn_sql_type type) {
    if (type.size && type.kind == TN_SQL_TEXT)
        fprintf(out, "::character varying(%d)", type.size);
    else if (type.size)
        fprintf(out, "::numeric(%d,%d)", type.size, type.scale);
    else if (type.kind != TN_SQL_UNKNOWN)
        fprintf(out, "::%s", tn_sql_kind_name(type.kind));
}

typedef struct {
    char text[TN_FORMAT_ROOM + MOST_PLAIN_PLACES + TN_SLACK];
} value_room;

static tn_text spelling_of(const tn_expr *constant, value_room *room) {
    if (tn_is_text(tn_storage_of(constant->type))) return constant->value.text;
    tn_decimal decimal = constant->value.decimal;
    char *end;
    if (constant->type.kind == TN_SQL_NUMERIC && decimal.scale > MOST_PLAIN_PLACES) {
        end = tn_format_decimal(room->text, (tn_decimal){.digits = decimal.digits});
        end = tn_format_integer(mempcpy(end, "e", 1), -decimal.scale);
    } else {
        end = tn_format_value(room->text, constant->type, tn_vector_of_constant(constant), 0);
    }
    return (tn_text){room->text, (size_t)(end - room->text)};
}

/* The inside of a quoted literal. */
static void print_text(FILE *out, tn_text text, bool in_array) {
    bool is_quoted = in_array && !text.size;
    for (size_t i = 0; in_array && i < text.size; i++)
        is_quoted |= strchr("{},\"\\ \t\n\r", text.data[i]) != NULL;
    if (is_quoted) fputc('"', out);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '\'') fputc('\'', out);
        if (is_quoted && (byte == '"' || byte == '\\')) fputc('\\', out);
        fputc(byte, out);
    }
    if (is_quoted) fputc('"', out);
}

static void print_constant(FILE *out, const tn_expr *constant) {
    value_room room;
    tn_sql_kind kind = constant->type.kind;
    tn_text text = spelling_of(constant, &room);
    bool has_point = memchr(text.data, '.', text.size) != NULL;
    if (constant->is_null) {
        fputs("NULL", out);
        print_type(out, constant->type);
    } else if (kind == TN_SQL_BOOLEAN) {
        fputs(constant->value.integer ? "true" : "false", out);
    } else if ((kind == TN_SQL_INTEGER || (kind == TN_SQL_NUMERIC && has_point)) &&
               *text.data != '-') {
        print_text(out, text, false);
    } else {
        fputc('\'', out);
        print_text(out, text, false);
        fputc('\'', out);
        print_type(out, constant->type);
    }
}

static void print_between(const printer *to, const char *before, const tn_expr *expr,
                          const char *after) {
    fputs(before, to->out);
    print(to, expr);
    fputs(after, to->out);
}

/* In parentheses. */
static void print_list(const printer *to, tn_exprs list, const char *separator) {
    for (size_t i = 0; i < list.count; i++)
        print_between(to, i ? separator : "(", list.items[i], "");
    fputc(')', to->out);
}

static void print_operator(const printer *to, const char *name, tn_exprs operands) {
    fputc('(', to->out);
    if (operands.count == 2) print_between(to, "", operands.items[0], " ");
    fputs(name, to->out);
    print_between(to, " ", operands.items[operands.count - 1], ")");
}

static void print_in(const printer *to, tn_exprs operands, bool negated) {
    tn_sql_kind kind = TN_SQL_TEXT;
    print_between(to, "(", operands.items[0], negated ? " <> ALL ('{" : " = ANY ('{");
    for (size_t i = 1; i < operands.count; i++) {
        const tn_expr *item = as_written(operands.items[i]);
        value_room room;
        if (i > 1) fputc(',', to->out);
        print_text(to->out, item->is_null ? tn_text_of("NULL") : spelling_of(item, &room), true);
        if (!item->is_null && item->type.kind != TN_SQL_UNKNOWN) kind = item->type.kind;
    }
    fprintf(to->out, "}'::%s[]))", tn_sql_kind_name(kind));
}

/* The kinds that have a negated form of their own. False for any other. */
static bool print_test(const printer *to, const tn_expr *expr, bool negated) {
    const tn_expr *const *operands = expr->operands.items;
    if (expr->kind == TN_IN) {
        print_in(to, expr->operands, negated);
    } else if (expr->kind == TN_NOT_DISTINCT) {
        print_between(to, negated ? "(" : "(NOT (", operands[0], " IS DISTINCT FROM ");
        print_between(to, "", operands[1], negated ? ")" : "))");
    } else if (expr->kind >= TN_IS_NULL && expr->kind <= TN_IS_FALSE) {
        static const char *const ends[] = {"NULL)", "TRUE)", "FALSE)"};
        print_between(to, "(", operands[0], negated ? " IS NOT " : " IS ");
        fputs(ends[expr->kind - TN_IS_NULL], to->out);
    } else {
        return false;
    }
    return true;
}

static void print_case(const printer *to, tn_exprs operands) {
    fputs("CASE", to->out);
    for (size_t i = 0; i + 1 < operands.count; i++)
        print_between(to, i % 2 ? " THEN " : " WHEN ", operands.items[i], "");
    print_between(to, " ELSE ", operands.items[operands.count - 1], " END");
}

static void print_sort_key(const printer *to, tn_exprs operands) {
    static const char *const orders[] = {
        "", [TN_DESCENDING] = " DESC NULLS LAST", [TN_NULLS_FIRST] = " NULLS FIRST",
        [TN_DESCENDING | TN_NULLS_FIRST] = " DESC"};
    for (size_t i = 0; i < operands.count; i += 2)
        print_between(to, i ? ", " : "", operands.items[i],
                      orders[operands.items[i + 1]->value.integer & ~TN_TEXT_LAST]);
}

static void print_call(const printer *to, const tn_expr *expr) {
    const char *name = expr->function->name;
    tn_exprs operands = expr->operands;
    if (expr->function == &tn_sort_key_function) {
        print_sort_key(to, operands);
    } else if (!name) {
        print_between(to, "(", operands.items[0], ")");
        print_type(to->out, expr->type);
    } else if (tn_is_operator(name)) {
        print_operator(to, name, operands);
    } else if (strcmp(name, "extract") == 0) {
        fputs("EXTRACT(", to->out);
        print_text(to->out, operands.items[0]->value.text, false);
        print_between(to, " FROM ", operands.items[1], ")");
    } else {
        if (expr->type.kind == TN_SQL_CELL) operands.count /= 2; /* the rest rank the cells */
        fputs(name, to->out);
        print_list(to, operands, ", ");
    }
}

static void print(const printer *to, const tn_expr *expr) {
    expr = as_written(expr);
    if (print_test(to, expr, false)) return;
    switch (expr->kind) {
    case TN_COLUMN:
        if (to->qualified && expr->qualifier) fprintf(to->out, "%s.", expr->qualifier);
        fputs(expr->name, to->out);
        break;
    case TN_CONSTANT: print_constant(to->out, expr); break;
    case TN_AND: print_list(to, expr->operands, " AND "); break;
    case TN_OR: print_list(to, expr->operands, " OR "); break;
    case TN_NOT:
        if (!print_test(to, expr->operands.items[0], true))
            print_operator(to, "NOT", expr->operands);
        break;
    case TN_CASE: print_case(to, expr->operands); break;
    case TN_COALESCE:
        fputs("COALESCE", to->out);
        print_list(to, expr->operands, ", ");
        break;
    case TN_FUNCTION: print_call(to, expr); break;
    default: print_operator(to, tn_comparison_name(expr->kind), expr->operands);
    }
}

void tn_expr_print(FILE *out, const tn_expr *expr, bool qualified) {
    print(&(printer){out, qualified}, expr);
}
