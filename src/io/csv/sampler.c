/* sampler.c: reads rows from short stretches all over a text file. */
#include "io/csv/access.h"
#include "io/csv/parser.h"

#define LEAST_STRETCHES 64
#define LONGEST_STRETCH (64 * TN_KIB)

typedef struct {
    tn_source source;
    tn_arena arena;
    tn_csv_parser parser;
    tn_buffer bytes;
    tn_csv_block block;
    size_t stretches, stretches_claimed;
} sampler;

static tn_status sample_claim(tn_source *source, unsigned worker, bool *claimed) {
    (void)worker;
    sampler *self = (sampler *)source;
    *claimed = self->stretches_claimed++ < self->stretches;
    return TN_OK;
}

static tn_status sample_produce(tn_source *source, unsigned worker, tn_sink *sink) {
    sampler *self = (sampler *)source;
    TN_TRY(tn_csv_block_sample(self->parser.file, &self->block, &self->bytes,
                               self->stretches_claimed - 1, self->stretches,
                               self->parser.spec->sample_bytes / self->stretches));
    for (size_t at = 0;;) {
        tn_batch batch;
        TN_TRY(tn_csv_parse(&self->parser, &self->block, &at, &batch));
        if (!batch.count) return TN_OK;
        TN_TRY(sink->push(sink, worker, &batch));
    }
}

static void sample_close(tn_source *source) {
    sampler *self = (sampler *)source;
    tn_context *ctx = self->parser.file->ctx;
    tn_buffer_free(ctx, &self->bytes);
    tn_buffer_free(ctx, &self->block.marks);
    tn_csv_parser_destroy(&self->parser);
    tn_arena_free(ctx, &self->arena);
}

tn_status tn_csv_open_sample(const tn_csv_file *file, const tn_scan_spec *spec,
                             tn_source **source) {
    tn_arena arena = {0};
    sampler *self = TN_NEW(file->ctx, &arena, sampler, 1);
    if (!self) return TN_FAILED;
    self->arena = arena;
    if (tn_csv_parser_init(&self->parser, file, spec) != TN_OK) {
        sample_close(&self->source);
        return TN_FAILED;
    }
    size_t size = file->input.size - file->data_offset;
    self->stretches = size <= spec->sample_bytes
                          ? size / LONGEST_STRETCH + 1
                          : tn_max(spec->sample_bytes / LONGEST_STRETCH, LEAST_STRETCHES);
    self->source = (tn_source){sample_claim, sample_produce, sample_close, .workers = 1};
    *source = &self->source;
    return TN_OK;
}
