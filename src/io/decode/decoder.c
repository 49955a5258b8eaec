#include "io/decode/decoder.h"

#define READ_SIZE (64 * TN_KIB)

void *tn_decoder_insert(tn_context *ctx, tn_input *input, const tn_decoder_methods *methods,
                        size_t size) {
    tn_buffer own = {0};
    if (tn_buffer_reserve(ctx, &own, size + READ_SIZE) != TN_OK) return NULL;
    tn_decoder *self = memset(own.data, 0, size);
    *self =
        (tn_decoder){methods, ctx, own, *input, .pending = {own.data, 0}, .memory = own.capacity};
    tn_input_make_stream(ctx, &self->source);
    *input = (tn_input){.name = input->name, .fd = -1, .decoder = self};
    return self;
}

static tn_status read_source(tn_decoder *self) {
    char *bytes = self->own.data + self->own.capacity - READ_SIZE;
    size_t kept = self->pending.size, got;
    memmove(bytes, self->pending.data, kept);
    TN_TRY(tn_input_read(self->ctx, &self->source, bytes + kept, READ_SIZE - kept, &got));
    self->pending = (tn_text){bytes, kept + got};
    self->source_has_ended = self->pending.size < READ_SIZE;
    self->read += got;
    return TN_OK;
}

tn_status tn_decoder_read(tn_decoder *self, char *to, size_t size, size_t *got) {
    for (*got = 0; *got < size;) {
        if (self->pending.size < TN_DECODER_LOOKAHEAD && !self->source_has_ended)
            TN_TRY(read_source(self));
        size_t offered = self->pending.size, made = 0;
        TN_TRY(self->methods->step(self, to + *got, size - *got, &made));
        *got += made;
        self->made += made;
        if (!made && self->pending.size == offered) return self->methods->finish(self);
    }
    return TN_OK;
}

double tn_decoder_expected_size(const tn_decoder *self) {
    double taken = (double)tn_max(self->read - self->pending.size, 1);
    return tn_input_expected_size(&self->source) * (double)(self->made + self->ahead) / taken;
}

void tn_decoder_close(tn_decoder *self) {
    if (self->methods->destroy) self->methods->destroy(self);
    tn_input_close(self->ctx, &self->source);
    tn_buffer_free(self->ctx, &self->own);
}

tn_status tn_decoder_fail_truncated(const tn_decoder *self, const char *format) {
    return tn_fail(self->ctx, "%s: this %s file is truncated; fetch or make it again",
                   self->source.name, format);
}

tn_status tn_decoder_fail_damaged(const tn_decoder *self, const char *format, const char *how) {
    return tn_fail(self->ctx, "%s: this %s file is damaged (%s); fetch or make it again",
                   self->source.name, format, how);
}
