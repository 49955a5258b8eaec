/* held.h: the chunks of an Arrow input, kept in memory for as long as a query or its result needs.
 * A held row has a number, which can stand for all of its columns until they are gathered. */
#ifndef TN_ARROW_HELD_H
#define TN_ARROW_HELD_H

#include "io/arrow/array.h"

/* A row's number is one more than its chunk's index, then this many bits for its own. So 0, which
 * is the value of a NULL, is no row. */
#define TN_CHUNK_SHIFT 32

typedef struct tn_arrow_held tn_arrow_held;
struct tn_arrow_held {
    tn_shared shared;
    struct ArrowArray *chunks; /* struct arrays, none of them empty */
    size_t count;
    uint64_t rows, longest; /* of all, and of one chunk */
};

static inline int64_t tn_row_number(size_t chunk, size_t row) {
    return (int64_t)((uint64_t)(chunk + 1) << TN_CHUNK_SHIFT | row);
}

/* Has one holder. NULL if memory ran out. */
tn_arrow_held *tn_arrow_held_new(tn_context *ctx);

/* Takes the chunk over, also on failure. */
TN_CHECKED tn_status tn_arrow_held_add(tn_context *ctx, tn_arrow_held *held,
                                       struct ArrowArray *chunk);

#endif
