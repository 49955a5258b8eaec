/* gzip.c: any number of members, each checked against its sum. Zeros may pad them. */
#include "io/decode/decoder.h"

#ifdef TN_WITH_COMPRESSION
#include "io/isal.h"

typedef struct {
    tn_decoder decoder;
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } place;
    __typeof__(&isal_inflate_init) init;
    __typeof__(&isal_read_gzip_header) read_header;
    __typeof__(&isal_inflate) inflate;
    /* isal_inflate would read the header too, but loses its place if that comes in two pieces. */
    struct isal_gzip_header header;
    struct inflate_state state;
} gzip;

static tn_status begin_member(gzip *self) {
    tn_text *pending = &self->decoder.pending;
    if (*pending->data != '\x1f' || (pending->size > 1 && pending->data[1] != '\x8b'))
        return tn_decoder_fail_damaged(&self->decoder, "gzip", "other bytes follow its end");
    self->init(&self->state);
    self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->header = (struct isal_gzip_header){0};
    self->place = IN_HEADER;
    return TN_OK;
}

static tn_status step(tn_decoder *decoder, char *to, size_t size, size_t *made) {
    gzip *self = (gzip *)decoder;
    tn_text *pending = &decoder->pending;
    if (self->place == BETWEEN_MEMBERS) {
        if (!pending->size) return TN_OK;
        if (!*pending->data) {
            *pending = tn_text_after(*pending, 1);
            return TN_OK;
        }
        TN_TRY(begin_member(self));
    }
    struct inflate_state *state = &self->state;
    state->next_in = (uint8_t *)pending->data;
    state->avail_in = (uint32_t)pending->size;
    state->next_out = (uint8_t *)to;
    state->avail_out = (uint32_t)size;
    int result = ISAL_DECOMP_OK;
    if (self->place == IN_HEADER) result = self->read_header(state, &self->header);
    if (result == ISAL_DECOMP_OK) {
        result = self->inflate(state);
        self->place = state->block_state == ISAL_BLOCK_FINISH ? BETWEEN_MEMBERS : IN_BODY;
    }
    *pending = tn_text_after(*pending, pending->size - state->avail_in);
    *made = size - state->avail_out;
    if (result >= 0) return TN_OK;
    return tn_decoder_fail_damaged(decoder, "gzip",
                                   result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                                     : "it cannot be unpacked");
}

static tn_status finish(tn_decoder *decoder) {
    return ((gzip *)decoder)->place == BETWEEN_MEMBERS ? TN_OK
                                                       : tn_decoder_fail_truncated(decoder, "gzip");
}

tn_status tn_decode_gzip(tn_context *ctx, tn_input *input) {
    static const tn_decoder_methods methods = {step, finish, NULL};
    gzip *self = tn_decoder_insert(ctx, input, &methods, sizeof *self);
    if (!self) return TN_FAILED;
    self->init = TN_ISAL(ctx, isal_inflate_init);
    self->read_header = TN_ISAL(ctx, isal_read_gzip_header);
    self->inflate = TN_ISAL(ctx, isal_inflate);
    return self->init && self->read_header && self->inflate ? TN_OK : TN_FAILED;
}
#endif
