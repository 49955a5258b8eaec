/* A bundle is stored rows, end to end. Each has the bundle's number as its hash. */
#include "join/bundles.h"

#define STUB ((uint64_t)1 << 63) /* in a position, above an offset; padding has all bits set */
#define LARGEST_PIECE (64 * TN_KIB)
#define READING_SHARE 4 /* of the join's memory */

/* What is written or read at once, unless a row is longer. */
static size_t piece_size(const tn_join_spec *spec) {
    return tn_min(spec->memory / 16 / spec->inputs[TN_RIGHT]->ctx->limits.threads, LARGEST_PIECE);
}

static size_t reading_memory(const tn_join_spec *spec, size_t longest_row) {
    return spec->inputs[TN_RIGHT]->ctx->limits.threads *
           tn_max(piece_size(spec), tn_row_stride(longest_row) + sizeof(tn_row));
}

bool tn_can_bundle(const tn_join_spec *spec, size_t longest_row) {
    return spec->ordered && tn_rules_of(spec->kind).pairs && !spec->residual &&
           !spec->takes_first && !spec->gives_weight &&
           reading_memory(spec, longest_row) <= spec->memory / READING_SHARE;
}

void tn_bundles_init(tn_bundles *self, const tn_join_spec *spec, tn_spill_traffic *traffic) {
    if (self->ctx) return;
    *self = (tn_bundles){spec->inputs[TN_RIGHT]->ctx, spec,
                         tn_row_layout_of(tn_join_payload(spec, TN_RIGHT), false), traffic,
                         .file = TN_SPILL_FILE_INIT};
}

void tn_bundles_destroy(tn_bundles *self) {
    if (!self->ctx) return;
    tn_spill_close(&self->file);
    tn_buffer_free(self->ctx, &self->unwritten);
    *self = (tn_bundles){0};
}

uint64_t tn_bundles_begin(tn_bundles *self) {
    self->count++;
    return STUB | (self->file.file.size + self->unwritten_size);
}

static tn_status write_out(tn_bundles *self) {
    const size_t size = self->unwritten_size;
    self->unwritten_size = 0;
    self->traffic->written += size;
    return size
               ? tn_spill_append(self->ctx, &self->file, self->unwritten.data, size, &(uint64_t){0})
               : TN_OK;
}

tn_status tn_bundles_add(tn_bundles *self, const tn_batch *batch, size_t first, size_t end) {
    const tn_batch keyless = {end, batch->columns, .keys = &tn_no_keys};
    const size_t piece = piece_size(self->spec);
    uint32_t sizes[TN_BATCH_ROWS];
    tn_rows_measure(&self->layout, &keyless, sizes);
    for (size_t row = first; row < end; row++) {
        const size_t stride = tn_row_stride(sizes[row]);
        if (self->unwritten_size + stride > piece) TN_TRY(write_out(self));
        TN_TRY(tn_buffer_reserve(self->ctx, &self->unwritten, tn_max(piece, stride)));
        char *place = self->unwritten.data + self->unwritten_size;
        tn_rows_encode(&self->layout, &keyless, sizes, &(uint16_t){(uint16_t)row}, &place, 1);
        ((tn_row *)place)->hash = self->count;
        self->unwritten_size += stride;
        self->longest_row = tn_max(self->longest_row, stride);
    }
    return TN_OK;
}

tn_status tn_bundles_flush(tn_bundles *self) {
    TN_TRY(write_out(self));
    tn_buffer_free(self->ctx, &self->unwritten);
    return TN_OK;
}

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_vectors result;
    tn_row_decoder right;
    tn_buffer piece;
} unpacking_worker;

typedef struct {
    tn_stage stage;
    const tn_bundles *bundles;
    unpacking_worker *workers;
} unpacking;

static bool is_stub(uint64_t position) { return position >= STUB && position != UINT64_MAX; }

/* Pushes the batch's `rows`, with the columns of `right` in place of their own if it is given. */
static tn_status push_rows(const unpacking *self, unsigned worker, const tn_batch *batch,
                           const tn_selection *rows, const tn_batch *right) {
    const tn_join_spec *spec = self->bundles->spec;
    tn_vectors *result = &self->workers[worker].result;
    if (!rows->count) return TN_OK;
    for (size_t i = 0; i < result->schema.count; i++)
        if (right && i < spec->column_count && spec->columns[i].side == TN_RIGHT)
            result->columns[i] = right->columns[spec->columns[i].column];
        else
            tn_vectors_gather(result, i, &batch->columns[i], rows->rows, rows->count);
    return self->stage.next->push(self->stage.next, worker,
                                  &(tn_batch){.count = rows->count, .columns = result->columns});
}

static tn_status push_matches(const unpacking *self, unsigned worker, const tn_batch *batch,
                              size_t row, tn_row *const *matches, size_t count) {
    if (!count) return TN_OK;
    const tn_batch right = tn_rows_decode(&self->workers[worker].right, matches, count, 0);
    tn_selection repeated;
    repeated.count = count;
    for (size_t i = 0; i < TN_BATCH_ROWS; i++) repeated.rows[i] = (uint16_t)row;
    return push_rows(self, worker, batch, &repeated, &right);
}

static tn_status unpack(const unpacking *self, unsigned worker, const tn_batch *batch, size_t row) {
    const tn_bundles *bundles = self->bundles;
    tn_context *ctx = bundles->ctx;
    tn_buffer *piece = &self->workers[worker].piece;
    const size_t usual = piece_size(bundles->spec);
    TN_TRY(tn_buffer_reserve(ctx, piece, tn_max(usual, bundles->longest_row + sizeof(tn_row))));
    const uint64_t file_size = bundles->file.file.size;
    uint64_t number = 0, offset = batch->positions[row] - STUB;
    for (size_t wanted = usual; offset < file_size;) {
        const size_t size = tn_min(wanted, file_size - offset);
        TN_TRY(tn_spill_read(ctx, &bundles->file, piece->data, size, offset));
        bundles->traffic->read += size;
        tn_row *next = (tn_row *)piece->data, *matches[TN_BATCH_ROWS];
        if (!number) number = next->hash;
        size_t count = 0, left = size;
        for (; left >= sizeof *next && next->hash == number && tn_row_stride(next->size) <= left;
             next = tn_row_after(next)) {
            left -= tn_row_stride(next->size);
            matches[count++] = next;
            if (count < ctx->batch_rows) continue;
            TN_TRY(push_matches(self, worker, batch, row, matches, count));
            count = 0;
        }
        TN_TRY(push_matches(self, worker, batch, row, matches, count));
        if (left >= sizeof *next && next->hash != number) break;
        wanted = tn_max(usual, left >= sizeof *next ? tn_row_stride(next->size) + sizeof *next : 0);
        offset += size - left;
    }
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const unpacking *self = (unpacking *)sink;
    tn_selection plain;
    plain.count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        if (!is_stub(batch->positions[row])) {
            plain.rows[plain.count++] = (uint16_t)row;
            continue;
        }
        TN_TRY(push_rows(self, worker, batch, &plain, NULL));
        plain.count = 0;
        TN_TRY(unpack(self, worker, batch, row));
    }
    if (plain.count < batch->count) return push_rows(self, worker, batch, &plain, NULL);
    return self->stage.next->push(self->stage.next, worker,
                                  &(tn_batch){.count = batch->count, .columns = batch->columns});
}

tn_status tn_bundles_drain(const tn_bundles *self, tn_sorter *sorter, size_t memory,
                           tn_sink *sink) {
    tn_context *ctx = self->ctx;
    tn_arena arena = {0};
    unpacking stage = {tn_stage_of(push, sink), self,
                       TN_NEW(ctx, &arena, unpacking_worker, ctx->limits.threads)};
    if (!stage.workers) return TN_FAILED;
    unpacking_worker *end = stage.workers + ctx->limits.threads;
    tn_status status = TN_OK;
    for (unpacking_worker *own = stage.workers; status == TN_OK && own < end; own++) {
        status = tn_vectors_init(ctx, &arena, &own->result, sorter->store.settings.layout->schema);
        if (status == TN_OK) status = tn_row_decoder_init(ctx, &arena, &own->right, &self->layout);
    }
    sorter->extras = TN_DECODE_POSITIONS;
    memory -= tn_min(reading_memory(self->spec, self->longest_row), memory / 2);
    if (status == TN_OK) status = tn_sorter_drain(sorter, memory, &stage.stage.sink);
    for (unpacking_worker *own = stage.workers; own < end; own++) tn_buffer_free(ctx, &own->piece);
    tn_arena_free(ctx, &arena);
    return status;
}
