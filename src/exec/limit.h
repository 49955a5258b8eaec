/* limit.h: the operator that gives a stretch of its input's rows, in order, and then stops the
 * input. */
#ifndef TN_LIMIT_H
#define TN_LIMIT_H

#include "exec/operator.h"

#define TN_NO_LIMIT UINT64_MAX

/* Lasts as the query does. NULL if memory ran out. */
tn_operator *tn_limit_new(const tn_operator *input, uint64_t offset, uint64_t limit);

#endif
