/* decoder.h: makes an input's bytes from those of another: a decompression, or a change of
 * encoding. It runs on the worker that asks for the next chunk, while the others use theirs. */
#ifndef TN_DECODER_H
#define TN_DECODER_H

#include "io/input.h"

typedef struct {
    /* Takes some of `pending`, and makes up to `size` bytes. */
    tn_status (*step)(tn_decoder *self, char *to, size_t size, size_t *made);
    /* Nothing more can be made: fails unless the source may end here. */
    tn_status (*finish)(tn_decoder *self);
    void (*destroy)(tn_decoder *self); /* may be NULL */
} tn_decoder_methods;

struct tn_decoder {
    const tn_decoder_methods *methods;
    tn_context *ctx;
    tn_buffer own; /* holds the decoder, and after it the source's latest bytes */
    tn_input source;
    tn_text pending; /* of those bytes, the ones not yet taken */
    bool source_has_ended;
    uint64_t read, made;
    size_t ahead;  /* about how much more it has made within itself */
    size_t memory; /* all that it holds */
};

/* Until the source ends, a step is given at least this many bytes. */
#define TN_DECODER_LOOKAHEAD TN_KIB

/* Puts a zeroed decoder of `size` bytes between an input and its reader. Only its head has been
 * read. NULL on failure. Closing the input closes the decoder. */
void *tn_decoder_insert(tn_context *ctx, tn_input *input, const tn_decoder_methods *methods,
                        size_t size);

/* `*got` is below `size` only at the end. */
TN_CHECKED tn_status tn_decoder_read(tn_decoder *self, char *to, size_t size, size_t *got);

/* How many bytes it will make in all, to judge by those so far; 0 if that cannot be told. */
double tn_decoder_expected_size(const tn_decoder *self);

void tn_decoder_close(tn_decoder *self);

/* These fail, for an archive in this format. */
tn_status tn_decoder_fail_truncated(const tn_decoder *self, const char *format);
tn_status tn_decoder_fail_damaged(const tn_decoder *self, const char *format, const char *how);

/* The decoders. The first two exist only with TN_WITH_COMPRESSION. */
TN_CHECKED tn_status tn_decode_gzip(tn_context *ctx, tn_input *input);
TN_CHECKED tn_status tn_decode_zstd(tn_context *ctx, tn_input *input);
TN_CHECKED tn_status tn_decode_encoding(tn_context *ctx, tn_input *input, const char *encoding);

#endif
