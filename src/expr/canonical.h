/* canonical.h: cells respelled so that those of equal value are equal as text. */
#ifndef TN_EXPR_CANONICAL_H
#define TN_EXPR_CANONICAL_H

#include "expr/kernel.h"

/* Gives equal text for cells of this type that are equal. NULL if their spelling does that. */
const tn_function *tn_canonical_among(tn_sql_type type);

/* The same for any cells and the text of values of `type`. It never fails: a cell that is no such
 * value stands for itself. */
const tn_function *tn_canonical_against(tn_sql_type type);

#endif
