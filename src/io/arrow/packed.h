/* packed.h: an Arrow value of any type as a string of bytes, and arrays made of such strings.
 * A plain value is its own bytes, a boolean is one byte, and a dictionary's is its entry. A list or
 * struct is its parts in turn, each after its size. So lists and structs go through the engine as
 * text does, spilling too. A NULL has no `data`. */
#ifndef TN_ARROW_PACKED_H
#define TN_ARROW_PACKED_H

#include "io/arrow/array.h"

/* The value at `index`, which is counted from the array's offset. A list or struct is written to
 * the arena; any other value stays where it is, without slack. */
TN_CHECKED tn_status tn_arrow_pack(tn_context *ctx, tn_arena *arena, const tn_arrow_type *type,
                                   const struct ArrowArray *array, size_t index, tn_text *packed);

/* The array is the caller's to release, whatever this returns. */
TN_CHECKED tn_status tn_arrow_unpack(tn_arrow_maker *maker, const tn_arrow_type *type,
                                     const tn_text *values, size_t count, struct ArrowArray *array);

#endif
