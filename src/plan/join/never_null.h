/* never_null.h: the values of a join's condition that need no test for NULL. */
#ifndef TN_NEVER_NULL_H
#define TN_NEVER_NULL_H

#include "plan/join/draft.h"

/* Whether a value is a column without NULLs, of a table that is itself an input of the join. */
bool tn_is_never_null(const tn_join_draft *join, const tn_expr *value);

#endif
