/* read.h: text and cells as values. */
#ifndef TN_READ_H
#define TN_READ_H

#include "expr/expr.h"

/* `text` is a quoted literal, text or a cell, and `kind` is none of these. */
const tn_expr *tn_read_text(tn_context *ctx, const tn_expr *text, tn_sql_kind kind,
                            tn_cast_context context);

/* A date or timestamp of any unit, or text that spells one, as a numeric of nanoseconds. */
const tn_expr *tn_instant_of(tn_context *ctx, const tn_expr *time);

#endif
