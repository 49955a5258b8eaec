/* kernel.h: a function, and the loop that computes it for some rows of a batch.
 * A row's value has the row's own place in every vector. The places of other rows hold anything. */
#ifndef TN_KERNEL_H
#define TN_KERNEL_H

#include "expr/expr.h"
#include "expr/scratch.h"

/* A column, or a constant. */
typedef struct {
    const void *values;
    const uint8_t *validity;
    size_t mask; /* of row numbers: 0 if the first value stands for all */
} tn_vector;

static inline bool tn_null_at(tn_vector vector, size_t row) {
    return tn_is_null(&(tn_column){.validity = vector.validity}, row & vector.mask);
}

static inline int64_t tn_integer_at(tn_vector vector, size_t row) {
    return ((const int64_t *)vector.values)[row & vector.mask];
}

static inline double tn_double_at(tn_vector vector, size_t row) {
    return ((const double *)vector.values)[row & vector.mask];
}

static inline const tn_decimal *tn_decimal_at(tn_vector vector, size_t row) {
    return (const tn_decimal *)vector.values + (row & vector.mask);
}

static inline tn_text tn_text_at(tn_vector vector, size_t row) {
    return ((const tn_text *)vector.values)[row & vector.mask];
}

tn_vector tn_vector_of_constant(const tn_expr *constant);

/* The first `count` integers as an array. A constant is repeated in `room`. */
const int64_t *tn_integers_of(tn_vector vector, size_t count, int64_t *room);

/* By rising number; at least one. */
typedef struct {
    const uint16_t *list;
    size_t count;
} tn_rows;

/* The first rows of a batch are counted, so that no store's address waits for a load. */
#define TN_EACH_ROW(row, rows)                                                                     \
    for (size_t row##_at = 0, row##_end = (rows).count, (row),                                     \
                row##_are_first = row##_end && (rows).list[row##_end - 1] == row##_end - 1;        \
         row##_at < row##_end &&                                                                   \
         ((row) = TN_LIKELY(row##_are_first) ? row##_at : (rows).list[row##_at], true);            \
         row##_at++)

/* How many places a vectorised loop must go over to take in all the rows; 0 if they are so sparse
 * that taking them one by one is faster. */
static inline size_t tn_dense_span(tn_rows rows) {
    const size_t span = (size_t)rows.list[rows.count - 1] + 1;
    return rows.count * 8 > span ? span : 0;
}

/* For the functions in value/ that take NULL for the first rows. */
static inline const uint16_t *tn_rows_if_sparse(tn_rows rows) {
    return rows.list[rows.count - 1] == rows.count - 1 ? NULL : rows.list;
}

/* A vector in the making. */
typedef struct {
    union {
        void *values;
        int64_t *integers;
        double *doubles;
        tn_decimal *decimals;
        tn_text *texts;
    };
    uint8_t *validity;
    bool has_nulls;
    tn_type storage;
} tn_result;

TN_CHECKED tn_status tn_result_init(tn_scratch *scratch, tn_result *result, tn_sql_type type,
                                    tn_rows rows);
void tn_result_set_null(tn_result *result, size_t row);
/* After a loop has written the first `span` integers, gives the NULLs among them their 0 again. */
void tn_result_restore_nulls(tn_result *result, size_t span);
void tn_result_copy(tn_result *result, tn_vector from, tn_rows rows);

static inline tn_vector tn_result_vector(const tn_result *result) {
    return (tn_vector){result->values, result->has_nulls ? result->validity : NULL, SIZE_MAX};
}

typedef struct {
    tn_context *ctx;
    tn_scratch *scratch;
    const tn_expr *expr;
    const tn_vector *operands;
    tn_rows rows;
    tn_result result;
} tn_call;

static inline tn_sql_type tn_operand_type(const tn_call *call, size_t operand) {
    return call->expr->operands.items[operand]->type;
}

enum {
    TN_MAY_FAIL = 1,
    TN_SEES_NULLS = 2, /* without it a NULL operand gives NULL, and the kernel is spared the row */
    TN_UNSEEN = 4,     /* EXPLAIN shows its first operand in its place */
    TN_GIVES_UNITS =
        8, /* a call's numerics are finite, have one scale, and digits that fit 64 bits */
};

#define TN_MOST_PARAMETERS 3

struct tn_function {
    const char *name;                   /* NULL for a conversion */
    tn_status (*kernel)(tn_call *call); /* NULL if it only gives its operand another type */
    tn_sql_kind result;
    tn_sql_kind parameters[TN_MOST_PARAMETERS]; /* those left out are TN_SQL_UNKNOWN */
    unsigned traits;
    int variant; /* tells apart the functions that share a kernel */
    /* These two may be NULL. One refuses a call; the other clears one of TN_MAY_FAIL. */
    tn_status (*check)(tn_context *ctx, const tn_function *self, const tn_expr *const *operands);
    bool (*is_safe)(const tn_expr *const *operands);
};

static inline int tn_variant(const tn_call *call) { return call->expr->function->variant; }

/* How many of its first operands vary by row: the list of an IN does not. */
static inline size_t tn_computed_operands(const tn_expr *expr) {
    return expr->kind == TN_IN ? 1 : expr->operands.count;
}

/* Lists those of `rows` whose truth is not 0, and returns how many. `kept` has room for all of
 * them, and may be their own list. */
size_t tn_rows_where(tn_rows rows, tn_vector truths, uint16_t *kept);

/* Computes the function of `expr`. */
TN_CHECKED tn_status tn_apply(tn_scratch *scratch, const tn_expr *expr, const tn_vector *operands,
                              tn_rows rows, tn_vector *result);

#endif
