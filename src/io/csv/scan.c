/* scan.c: reads all of a text input's rows, in order, on all workers. */
#include "io/csv/access.h"
#include "io/csv/pass.h"

typedef struct {
    tn_source source;
    tn_arena arena;
    const tn_scan_spec *spec;
    tn_csv_chunker chunker;
    tn_read_ahead ahead;
    tn_csv_pass pass;
    tn_csv_worker workers[];
} scan;

static tn_status scan_claim(tn_source *source, unsigned worker, bool *claimed) {
    scan *self = (scan *)source;
    tn_csv_worker *own = &self->workers[worker];
    if (!own->parser.file) TN_TRY(tn_csv_parser_init(&own->parser, self->chunker.file, self->spec));
    TN_TRY(tn_csv_chunk_claim(&self->chunker, &own->chunk, claimed));
    if (*claimed) tn_csv_morsel_begin(&self->pass, own, 0);
    self->pass.all_claimed = self->chunker.all_claimed;
    return TN_OK;
}

static tn_status scan_produce(tn_source *source, unsigned worker, tn_sink *sink) {
    scan *self = (scan *)source;
    tn_csv_worker *own = &self->workers[worker];
    tn_status status = tn_csv_morsel_push(&self->pass, own, &self->chunker, sink, worker);
    return tn_csv_morsel_end(&self->pass, own, status);
}

static void scan_tend(tn_source *source) { tn_read_ahead_tend(&((scan *)source)->ahead); }

static void scan_close(tn_source *source) {
    scan *self = (scan *)source;
    tn_context *ctx = self->chunker.file->ctx;
    for (size_t worker = 0; worker < source->workers; worker++) {
        tn_csv_chunk_free(ctx, &self->workers[worker].chunk);
        tn_csv_parser_destroy(&self->workers[worker].parser);
    }
    tn_csv_pass_finish(&self->pass);
    tn_csv_chunker_destroy(&self->chunker);
    tn_read_ahead_destroy(&self->ahead);
    tn_arena_free(ctx, &self->arena);
}

tn_status tn_csv_open_scan(tn_csv_table *table, const tn_scan_spec *spec, tn_source **source) {
    tn_csv_file *file = &table->file;
    size_t workers = file->ctx->limits.threads;
    if (file->input.seekable || file->input.head_is_all)
        workers = tn_clamp(file->input.size / table->chunk_size, 1, workers);
    tn_arena arena = {0};
    scan *self = tn_arena_zeroed(file->ctx, &arena, sizeof(scan) + workers * sizeof(tn_csv_worker));
    if (!self) return TN_FAILED;
    self->source = (tn_source){scan_claim, scan_produce, scan_close, .workers = workers};
    self->arena = arena;
    self->spec = spec;
    tn_csv_chunker_init(&self->chunker, file, table->chunk_size);
    if (tn_read_ahead_size(file->ctx, &file->input)) {
        tn_read_ahead_init(self->chunker.ahead = &self->ahead, file->ctx, &file->input,
                           table->chunk_size);
        self->source.tend = scan_tend;
    }
    tn_csv_pass_init(&self->pass, table);
    *source = &self->source;
    return TN_OK;
}
