/* encoding.c: text in a named encoding, as UTF-8. */
#include "io/decode/decoder.h"

#include <errno.h>
#include <iconv.h>

/* iconv works twice when its output fills up, so it is given no more than is sure to fit. */
#define PIECE_SIZE (8 * TN_KIB)
#define MOST_GROWTH 4

typedef struct {
    tn_decoder decoder;
    iconv_t conversion;
    const char *name;
    uint64_t line_feeds;
    tn_text ready; /* converted, and not yet read */
    char converted[PIECE_SIZE * MOST_GROWTH];
} encoding;

static tn_status fail_invalid(tn_decoder *decoder) {
    const encoding *self = (encoding *)decoder;
    return tn_fail_at(
        decoder->ctx, decoder->source.name, self->line_feeds + 1,
        "the byte 0x%02X here begins no character of %s; is that the right --encoding? In a join, "
        "--left-encoding and --right-encoding apply to one input",
        (unsigned char)*decoder->pending.data, self->name);
}

static uint64_t count_line_feeds(tn_text text) {
    uint64_t count = 0;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++) count++;
    return count;
}

/* Stops before a byte that is invalid. A character that iconv holds back comes out at the end. */
static void convert(encoding *self) {
    tn_text *pending = &self->decoder.pending;
    char *from = (char *)pending->data, *to = self->converted;
    size_t left = tn_min(pending->size, PIECE_SIZE), room = sizeof self->converted;
    iconv(self->conversion, left ? &from : NULL, &left, &to, &room);
    *pending = tn_text_after(*pending, (size_t)(from - pending->data));
    self->ready = (tn_text){self->converted, (size_t)(to - self->converted)};
    self->line_feeds += count_line_feeds(self->ready);
}

static tn_status step(tn_decoder *decoder, char *to, size_t size, size_t *made) {
    encoding *self = (encoding *)decoder;
    if (!self->ready.size) convert(self);
    *made = tn_min(size, self->ready.size);
    memcpy(to, self->ready.data, *made);
    self->ready = tn_text_after(self->ready, *made);
    return TN_OK;
}

static tn_status finish(tn_decoder *decoder) {
    return decoder->pending.size ? fail_invalid(decoder) : TN_OK;
}

static void destroy(tn_decoder *decoder) {
    encoding *self = (encoding *)decoder;
    if (self->name) iconv_close(self->conversion);
}

tn_status tn_decode_encoding(tn_context *ctx, tn_input *input, const char *name) {
    static const tn_decoder_methods methods = {step, finish, destroy};
    encoding *self = tn_decoder_insert(ctx, input, &methods, sizeof *self);
    if (!self) return TN_FAILED;
    self->conversion = iconv_open("UTF-8", name);
    if ((intptr_t)self->conversion != -1) {
        self->name = name;
        return TN_OK;
    }
    if (errno != EINVAL) return tn_fail(ctx, "cannot convert from %s: %s", name, strerror(errno));
    return tn_fail_misuse(ctx,
                          "there is no encoding \"%s\"; iconv -l lists the names, such as "
                          "latin1, cp1252, gbk, shift_jis and utf-16",
                          name);
}
