/* append.h: the operator that gives the rows of one input after those of another. */
#ifndef TN_APPEND_H
#define TN_APPEND_H

#include "exec/operator.h"

/* The inputs have the same types. Lasts as the query does, as must `inputs`. NULL if memory ran
 * out. */
tn_operator *tn_append_new(const tn_operator *const *inputs, size_t count);

#endif
