/* array.h: Arrow arrays that tenon hands out, and the memory behind them.
 * An array may outlive its query and be released on any thread. So its memory is not the budget's.
 */
#ifndef TN_ARROW_ARRAY_H
#define TN_ARROW_ARRAY_H

#include "io/arrow/layout.h"
#include "io/arrow/slab.h"

#define tn_fail_for_memory(ctx) tn_fail(ctx, "the system has no more memory to give")

/* Makes arrays, for one worker. It cuts their buffers from slabs, which grow with the result.
 * Functions that take a maker return TN_STOP if the values are too many for one array. */
typedef struct {
    tn_context *ctx;
    size_t most;        /* bytes in a column, unless it has only one row */
    size_t slab_size;   /* that they grow to */
    bool has_one_row;   /* so it cannot be split */
    const char *column; /* for messages */
    tn_arena scratch;
    size_t given; /* bytes, in all */
    tn_shared *slab;
    char *next, *end;
} tn_arrow_maker;

void tn_arrow_maker_free(tn_arrow_maker *maker);

static inline size_t tn_reach_of_offsets(size_t size) { return size == 8 ? INT64_MAX : INT32_MAX; }

/* Whether a column may take `size` bytes, where its offsets reach up to `reach`. */
TN_CHECKED tn_status tn_arrow_check_size(const tn_arrow_maker *maker, size_t size, size_t reach);

/* An array without NULLs, whose buffers, children and dictionary are still to be made. It can be
 * released at any point. */
TN_CHECKED tn_status tn_arrow_begin(tn_context *ctx, const tn_arrow_type *type, size_t length,
                                    size_t data_buffers, struct ArrowArray *array);

/* Gives the array its buffer number `index`, which slack follows. NULL if memory ran out. */
void *tn_arrow_add_buffer(tn_arrow_maker *maker, struct ArrowArray *array, size_t index,
                          size_t size);

/* Takes back all but `size` bytes of the buffer that was added last. */
void tn_arrow_shorten_buffer(tn_arrow_maker *maker, char *buffer, size_t size);

/* Has the array keep alive the one input whose buffers it points to. */
void tn_arrow_hold_input(struct ArrowArray *array, tn_shared *input);

/* Another array over all the buffers of `from`, which `input` keeps alive. */
TN_CHECKED tn_status tn_arrow_share(tn_context *ctx, const tn_arrow_type *type,
                                    const struct ArrowArray *from, tn_shared *input,
                                    struct ArrowArray *array);

/* Sets the count of NULLs from the validity buffer. */
void tn_arrow_count_nulls(struct ArrowArray *array);

/* Writes bits 64 at a time. `bit` is an expression in `index`. */
#define TN_FILL_BITS(bits, count, index, bit)                                                      \
    for (size_t first_ = 0; first_ < (count); first_ += 64) {                                      \
        uint64_t word_ = 0;                                                                        \
        for (size_t index = first_, end_ = tn_min(first_ + 64, count); (index) < end_; (index)++)  \
            word_ |= (uint64_t)(bit) << (index) % 64;                                              \
        tn_store64((char *)(bits) + first_ / 8, word_);                                            \
    }

#endif
