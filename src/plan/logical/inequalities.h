/* inequalities.h: the conjuncts that order something of one side against something of the other. */
#ifndef TN_INEQUALITIES_H
#define TN_INEQUALITIES_H

#include "plan/logical/columns.h"

typedef struct {
    const tn_expr *test;       /* NULL for no inequality */
    const tn_expr *low, *high; /* its operands */
    tn_side low_side;
    bool is_strict;
    bool passes_null; /* as the test of ALL does */
} tn_inequality;

/* If it is one, sets its operands, the lower first. */
bool tn_is_inequality(const tn_expr *test, const tn_expr *operands[2]);

/* Has no test if `test` is none between the sides. */
tn_inequality tn_inequality_of(const tn_expr *test, const tn_column_set sides[2]);

/* Appends the inequalities that follow from a band which is written as a difference, as in
 * abs(a - b) <= 5, and from an interval that may lack an end, as in a < b OR b IS NULL. */
TN_CHECKED tn_status tn_add_implied_inequalities(tn_context *ctx, tn_exprs conjuncts,
                                                 tn_exprs *list);

static inline const tn_expr *tn_operand_from(tn_inequality inequality, tn_side side) {
    return side == inequality.low_side ? inequality.low : inequality.high;
}

#endif
