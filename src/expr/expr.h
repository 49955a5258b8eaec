/* expr.h: typed expressions. They never change, and last as the query does.
 * The constructors apply PostgreSQL's rules for types, and tenon's for cells, and fold constants.
 * So the operands of a call always have the types that it works on. A constructor returns NULL with
 * the error set if it fails, and NULL if it is given NULL, so calls nest without checks. */
#ifndef TN_EXPR_H
#define TN_EXPR_H

#include "expr/type.h"

typedef enum {
    TN_COLUMN,
    TN_CONSTANT,
    TN_AND, /* these two take any number of operands, none of their own kind */
    TN_OR,
    TN_NOT,
    TN_EQUAL,
    TN_NOT_EQUAL,
    TN_LESS,
    TN_LESS_EQUAL,
    TN_GREATER,
    TN_GREATER_EQUAL,
    TN_NOT_DISTINCT,
    TN_IS_NULL,
    TN_IS_TRUE,
    TN_IS_FALSE,
    TN_IN,   /* the value, then the list; once made, that holds only constants */
    TN_CASE, /* conditions and results in turn, then the ELSE */
    TN_COALESCE,
    TN_FUNCTION, /* any other operator, function or conversion */
} tn_expr_kind;

typedef union {
    int64_t integer;
    double real;
    tn_decimal decimal;
    tn_text text;
} tn_datum;

typedef struct tn_expr tn_expr;
typedef struct tn_function tn_function;
typedef struct tn_value_set tn_value_set;

typedef struct {
    const tn_expr **items;
    size_t count;
} tn_exprs;

struct tn_expr {
    tn_expr_kind kind;
    uint32_t hash; /* equal for expressions that are the same */
    tn_sql_type type;
    tn_exprs operands;
    const tn_function *function;
    const tn_value_set *set; /* of an IN: its list */
    uint32_t weight;         /* how many nodes a walk over it meets */

    /* A column has one node, so columns are the same if their addresses are. */
    uint32_t number;              /* below the context's column_count */
    const char *qualifier, *name; /* for EXPLAIN; the qualifier may be NULL */

    uint16_t depth;
    bool can_fail;

    bool is_null;
    tn_datum value;
    const tn_expr *written; /* for EXPLAIN: the constant that this one was converted from, if any */
};

/* Appends to a list that started zeroed and was only appended to. Fails if `item` is NULL. */
TN_CHECKED tn_status tn_exprs_add(tn_context *ctx, tn_exprs *list, const tn_expr *item);
TN_CHECKED tn_status tn_exprs_add_all(tn_context *ctx, tn_exprs *list, tn_exprs more);

/* The names outlive the column. */
const tn_expr *tn_expr_column(tn_context *ctx, const char *qualifier, const char *name,
                              tn_sql_type type);

/* The same, for a caller that has a place for it. */
tn_expr tn_expr_column_value(tn_context *ctx, const char *qualifier, const char *name,
                             tn_sql_type type);

/* Copies text. `value` is NULL for a NULL. */
const tn_expr *tn_expr_constant(tn_context *ctx, tn_sql_type type, const tn_datum *value);

/* A constant of a kind that is held as an integer. */
const tn_expr *tn_expr_integer(tn_context *ctx, tn_sql_kind kind, int64_t value);

/* An integer, a bigint or a numeric, as PostgreSQL types a literal. */
const tn_expr *tn_expr_number(tn_context *ctx, const char *literal);

/* For the kinds from TN_AND to TN_COALESCE. Copies the list. AND of nothing is true. */
const tn_expr *tn_expr_make(tn_context *ctx, tn_expr_kind kind, const tn_expr *const *operands,
                            size_t count);

#define TN_EXPR(ctx, kind, ...)                                                                    \
    tn_expr_make(ctx, kind, (const tn_expr *[]){__VA_ARGS__},                                      \
                 sizeof((const tn_expr *[]){__VA_ARGS__}) / sizeof(void *))

/* An operator or a function, by PostgreSQL's name for it: "=", "+", "||", "~~", "lower", "extract",
 * "nullif". One that does not exist is refused by name. */
const tn_expr *tn_expr_call(tn_context *ctx, const char *name, const tn_expr *const *operands,
                            size_t count);

typedef enum { TN_IMPLICIT_CAST, TN_ASSIGNMENT_CAST, TN_EXPLICIT_CAST } tn_cast_context;

const tn_expr *tn_expr_cast(tn_context *ctx, const tn_expr *value, tn_sql_type type,
                            tn_cast_context context);

/* As ::text, which for a cell is its spelling. */
static inline const tn_expr *tn_expr_as_text(tn_context *ctx, const tn_expr *value) {
    return tn_expr_cast(ctx, value, tn_type_of_kind(TN_SQL_TEXT), TN_EXPLICIT_CAST);
}

/* The value where the condition is true, and NULL in the other rows. */
static inline const tn_expr *tn_expr_only_if(tn_context *ctx, const tn_expr *condition,
                                             const tn_expr *value) {
    return value ? TN_EXPR(ctx, TN_CASE, condition, value, tn_expr_constant(ctx, value->type, NULL))
                 : NULL;
}

/* A boolean, or else an error that names `clause`. */
const tn_expr *tn_expr_condition(tn_context *ctx, const tn_expr *value, const char *clause);

/* The type that `values` can all be cast to implicitly, as in `clause`: "UNION", "VALUES". */
TN_CHECKED tn_status tn_common_type(tn_context *ctx, const tn_expr *const *values, size_t count,
                                    const char *clause, tn_sql_type *type);

/* The same, and casts `values` to it. */
TN_CHECKED tn_status tn_unify(tn_context *ctx, const tn_expr **values, size_t count,
                              const char *clause, tn_sql_type *type);

/* The value as an operand of arithmetic: a cell is read as a numeric. Fails if it is no number. */
const tn_expr *tn_expr_as_number(tn_context *ctx, const tn_expr *value, const char *user);

/* A bigint or text that is equal for equal values of this type, and NULL for NULL: what a join or a
 * grouping hashes. The keys of the two operands of a TN_EQUAL or TN_NOT_DISTINCT can be compared.
 */
const tn_expr *tn_expr_equality_key(tn_context *ctx, const tn_expr *value);

typedef struct {
    const tn_expr *value;
    bool descending, nulls_first;
    bool text_last; /* a cell that is not the number it should be is no error, but follows all
                       numbers */
} tn_order_item;

/* Text, never NULL, whose bytes are ordered as rows are by `items`. */
const tn_expr *tn_expr_sort_key(tn_context *ctx, const tn_order_item *items, size_t count);

/* A bigint that is quicker to make. Of two rows, the one with the lower rank comes first; equal
 * ranks and NULL say nothing. Where the sort key would fail, it fails too or is NULL, so that an
 * error does not hang on which rows are dropped by rank. */
const tn_expr *tn_expr_rank(tn_context *ctx, const tn_order_item *items, size_t count);

/* The value as a raw CSV field: empty for NULL, and "" for the empty string. */
const tn_expr *tn_expr_output(tn_context *ctx, const tn_expr *value, char delimiter);

#endif
