/* encode.h: a column of the engine's values as an Arrow array. No value is ever changed to fit. */
#ifndef TN_ARROW_ENCODE_H
#define TN_ARROW_ENCODE_H

#include "io/arrow/array.h"

/* Any number of them. Text that is NULL has no `data`. */
typedef struct {
    tn_type storage;
    const void *values;
    const bool *nulls; /* may be NULL */
    size_t count;
} tn_arrow_values;

/* The array is the caller's to release, whatever this returns. */
TN_CHECKED tn_status tn_arrow_encode(tn_arrow_maker *maker, const tn_arrow_type *type,
                                     tn_arrow_values values, struct ArrowArray *array);

tn_status tn_fail_not_utf8(tn_context *ctx, tn_text text, const char *where);

#endif
