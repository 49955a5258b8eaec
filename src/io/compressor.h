/* compressor.h: compresses a stream of bytes on all workers.
 * - The stream is cut into blocks of one size, so the result depends on nothing but its bytes.
 * - One thread at a time adds bytes, to a ring of blocks, and takes packed blocks out in order.
 * - Any worker packs full blocks when it has a moment. If none has, the one that adds does. */
#ifndef TN_COMPRESSOR_H
#define TN_COMPRESSOR_H

#include "io/codec.h"

typedef struct tn_compressor tn_compressor;
typedef tn_status tn_packed_taker(void *argument, tn_text packed);

/* The most memory that one takes. */
size_t tn_compressor_size(const tn_codec *codec, unsigned threads);

/* It lies in the context's arena. NULL if memory ran out. */
tn_compressor *tn_compressor_new(tn_context *ctx, const tn_codec *codec, tn_packed_taker *take,
                                 void *argument);
void tn_compressor_destroy(tn_compressor *self);

TN_CHECKED tn_status tn_compressor_add(tn_compressor *self, tn_text bytes);
TN_CHECKED tn_status tn_compressor_finish(tn_compressor *self);

/* From any worker: packs one block, if one is waiting, and tells whether it did. */
bool tn_compressor_assist(tn_compressor *self);

#endif
