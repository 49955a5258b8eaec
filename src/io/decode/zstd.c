/* zstd.c: any number of frames. A frame's window is charged to the budget. */
#include "io/decode/decoder.h"

#ifdef TN_WITH_COMPRESSION
#include "base/block.h"
#include "base/text.h"

#define ZSTD_STATIC_LINKING_ONLY /* for an allocator of our own */
#include <zstd.h>
#include <zstd_errors.h>

typedef struct {
    tn_decoder decoder;
    ZSTD_DCtx *stream;
    unsigned long long first_frame_size; /* huge if it is not stated */
    bool is_in_frame;
} zstd;

static tn_status afford(const tn_decoder *decoder, size_t size) {
    tn_context *ctx = decoder->ctx;
    if (size <= ctx->limits.allocations / 2) return TN_OK;
    return tn_fail(ctx,
                   "%s: unpacking this zstd file takes %s of memory; raise --memory to %s or more, "
                   "or compress it at a lower level and without --long",
                   decoder->source.name, tn_size_text(size).text,
                   tn_size_text(tn_memory_to_spare(&ctx->limits, 2 * size)).text);
}

static void *allocate(void *owner, size_t size) {
    tn_decoder *decoder = owner;
    void *block = afford(decoder, size) == TN_OK ? tn_block_new(decoder->ctx, size) : NULL;
    if (block) decoder->memory += tn_block_buffer(block)->capacity;
    return block;
}

static void release(void *owner, void *block) {
    if (!block) return;
    tn_decoder *decoder = owner;
    decoder->memory -= tn_block_buffer(block)->capacity;
    tn_block_free(decoder->ctx, block);
}

static tn_status step(tn_decoder *decoder, char *to, size_t size, size_t *made) {
    zstd *self = (zstd *)decoder;
    ZSTD_inBuffer in = {decoder->pending.data, decoder->pending.size, 0};
    ZSTD_outBuffer out = {to, size, 0};
    if (!decoder->made) self->first_frame_size = ZSTD_getFrameContentSize(in.src, in.size);
    size_t result = ZSTD_decompressStream(self->stream, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return TN_FAILED;
    if (ZSTD_isError(result))
        return tn_decoder_fail_damaged(decoder, "zstd", ZSTD_getErrorName(result));
    if (in.pos || out.pos) self->is_in_frame = result != 0;
    decoder->pending = tn_text_after(decoder->pending, in.pos);
    *made = out.pos;
    /* A block is unpacked whole, which matters to the ratio of the first few. */
    size_t total = decoder->made + out.pos;
    size_t unpacked = tn_min(tn_round_up(total, ZSTD_BLOCKSIZE_MAX), self->first_frame_size);
    decoder->ahead = unpacked - tn_min(total, unpacked);
    return TN_OK;
}

static tn_status finish(tn_decoder *decoder) {
    return ((zstd *)decoder)->is_in_frame ? tn_decoder_fail_truncated(decoder, "zstd") : TN_OK;
}

static void destroy(tn_decoder *decoder) { ZSTD_freeDCtx(((zstd *)decoder)->stream); }

tn_status tn_decode_zstd(tn_context *ctx, tn_input *input) {
    static const tn_decoder_methods methods = {step, finish, destroy};
    zstd *self = tn_decoder_insert(ctx, input, &methods, sizeof *self);
    if (!self) return TN_FAILED;
    self->stream = ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, release, self});
    if (!self->stream) return TN_FAILED;
    ZSTD_DCtx_setParameter(self->stream, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
    return TN_OK;
}
#endif
