/* declared.h: values that came with an Arrow type, which SQL's types say less than. */
#ifndef TN_EXPR_DECLARED_H
#define TN_EXPR_DECLARED_H

#include "expr/kernel.h"

/* The SQL type that holds every value of an Arrow type, and remembers it. */
tn_sql_type tn_declared_type(const tn_arrow_type *type);

/* The Arrow type of one of the values that also holds the others, when they all are of `kind`. NULL
 * if none does. */
const tn_arrow_type *tn_common_arrow_type(tn_sql_kind kind, const tn_expr *const *values,
                                          size_t count);

/* The type with an Arrow type that holds all the values of its SQL type, as a column needs that any
 * of those may be put into. */
tn_sql_type tn_loosened_type(tn_sql_type type);

/* Fails as a wrong call if the value is a list or the like, saying that it cannot be `used`. */
TN_CHECKED tn_status tn_check_unpacked(tn_context *ctx, const tn_expr *value, const char *used);

/* The same for two values that are tested for equality, as those of one opaque type can be. */
TN_CHECKED tn_status tn_check_equatable(tn_context *ctx, const tn_expr *a, const tn_expr *b,
                                        const char *used);

/* Whether a pair of join keys is more than text on both sides. */
bool tn_keys_are_typed(const tn_expr *const keys[2]);

/* Replaces such keys by what is to be compared of them. Numbers and times match by exact value, and
 * text matches the value that it spells. */
TN_CHECKED tn_status tn_match_typed_keys(tn_context *ctx, const tn_expr *keys[2]);

/* The typed value that an operand of an equality was converted from, or else the operand. */
const tn_expr *tn_declared_key(const tn_expr *key);

/* Gives such keys one type, in which each keeps its value, so that one column can hold both. */
TN_CHECKED tn_status tn_unify_typed_keys(tn_context *ctx, const tn_expr *keys[2]);

#endif
