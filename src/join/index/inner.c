#include "join/index/inner.h"

tn_status tn_store_selected(tn_context *ctx, const tn_row_layout *layout, tn_batch batch,
                            const tn_selection *selection, tn_buffer *bytes, tn_row **stored) {
    batch.keys = &tn_no_keys;
    uint32_t sizes[TN_BATCH_ROWS];
    tn_rows_measure(layout, &batch, sizes);
    size_t size = 0;
    for (size_t i = 0; i < selection->count; i++) size += tn_row_stride(sizes[selection->rows[i]]);
    TN_TRY(tn_buffer_reserve(ctx, bytes, size));
    char *places[TN_BATCH_ROWS], *to = bytes->data;
    for (size_t i = 0; i < selection->count; i++) {
        stored[i] = (tn_row *)(places[i] = to);
        to += tn_row_stride(sizes[selection->rows[i]]);
    }
    tn_rows_encode(layout, &batch, sizes, selection->rows, places, selection->count);
    return TN_OK;
}

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer bytes;
    tn_column *columns;
} copying_worker;

typedef struct {
    tn_stage stage;
    const tn_inner *inner;
    copying_worker *workers;
} copying;

static tn_status copy_batch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const copying *self = (const copying *)sink;
    const tn_inner *inner = self->inner;
    const tn_sweep *sweep = inner->sweep;
    copying_worker *own = &self->workers[worker];
    tn_selection all;
    tn_select_all(&all, batch->count);
    tn_row *rows[TN_BATCH_ROWS];
    TN_TRY(tn_store_selected(sweep->ctx, &inner->layout, *batch, &all, &own->bytes, rows));
    tn_places places;
    size_t size = 0;
    for (size_t row = 0; row < all.count; row++) {
        places.offsets[row] = (int64_t)size;
        size += (size_t)(places.sizes[row] = (int64_t)tn_row_stride(rows[row]->size));
    }
    uint64_t start;
    TN_TRY(tn_spill_append(sweep->ctx, inner->copy, own->bytes.data, size, &start));
    sweep->join->stats->traffic.written += size;
    for (size_t row = 0; row < all.count; row++) places.offsets[row] += (int64_t)start;

    const size_t key_count = sweep->join->spec.key_count;
    memcpy(own->columns, batch->columns + inner->layout.schema.count - key_count,
           key_count * sizeof *own->columns);
    own->columns[key_count] = (tn_column){.values = places.offsets};
    own->columns[key_count + 1] = (tn_column){.values = places.sizes};
    tn_sink *next = self->stage.next;
    return next->push(next, worker, &(tn_batch){.count = batch->count, .columns = own->columns});
}

static tn_status run_copy(const tn_operator *op, tn_sink *sink) {
    const tn_inner *inner = (const tn_inner *)op;
    const tn_operator *input = inner->sweep->inputs[inner->side];
    tn_context *ctx = op->ctx;
    const unsigned threads = ctx->limits.threads;
    tn_arena arena = {0};
    copying self = {tn_stage_of(copy_batch, sink), inner,
                    TN_NEW(ctx, &arena, copying_worker, threads)};
    tn_status status = self.workers ? TN_OK : TN_FAILED;
    for (unsigned i = 0; status == TN_OK && i < threads; i++)
        if (!(self.workers[i].columns = TN_NEW(ctx, &arena, tn_column, op->schema.count)))
            status = TN_FAILED;
    if (status == TN_OK) status = input->run(input, &self.stage.sink);
    for (unsigned i = 0; self.workers && i < threads; i++)
        tn_buffer_free(ctx, &self.workers[i].bytes);
    tn_arena_free(ctx, &arena);
    return status;
}

tn_inner tn_inner_of(const tn_sweep *sweep, tn_spill_file *copy) {
    const tn_side side = tn_other(sweep->outer);
    /* A second sweep numbers the left rows, and is merged with this one: offsets will not do. */
    const tn_join_spec *spec = &sweep->join->spec;
    const bool needs_numbers = side == TN_LEFT && spec->ordered && sweep->rules.pairs &&
                               tn_rules_of(spec->kind).alone[TN_LEFT] != TN_NONE_ALONE;
    return (tn_inner){
        .sweep = sweep,
        .side = side,
        .seekable = needs_numbers ? NULL : sweep->join->seekable[side],
        .layout = tn_row_layout_of(spec->inputs[side]->schema,
                                   sweep->emitter->layouts[side].has_position),
        .copy = copy,
    };
}

const tn_operator *tn_inner_places(tn_inner *inner) {
    tn_context *ctx = inner->sweep->ctx;
    const tn_join_spec *spec = &inner->sweep->join->spec;
    if (inner->seekable)
        return tn_seekable_places(inner->seekable, tn_join_payload(spec, inner->side).count);
    const tn_schema keys = tn_join_keys(spec, inner->side);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, keys.count + 2);
    if (!fields) return NULL;
    for (size_t i = 0; i < keys.count + 2; i++)
        fields[i] = i < keys.count ? keys.fields[i] : (tn_field){.type = TN_INT64, .cells = 1};
    inner->places = (tn_operator){
        run_copy, ctx, {keys.count + 2, fields}, spec->inputs[inner->side]->estimate, false};
    return &inner->places;
}

tn_status tn_inner_reader_open(tn_inner_reader *reader, const tn_inner *inner) {
    reader->inner = inner;
    if (inner->seekable) return tn_seeker_open(inner->seekable, &reader->seeker);
    return tn_row_decoder_init(inner->sweep->ctx, &reader->arena, &reader->decoder, &inner->layout);
}

void tn_inner_reader_close(tn_inner_reader *reader) {
    if (!reader->inner) return;
    tn_seeker_close(reader->seeker);
    tn_buffer_free(reader->inner->sweep->ctx, &reader->bytes);
    tn_arena_free(reader->inner->sweep->ctx, &reader->arena);
}

void tn_inner_seek(tn_inner_reader *reader, const tn_places *places) {
    reader->places = places;
    reader->next = 0;
    if (reader->seeker)
        tn_seeker_seek_rows(reader->seeker, places->offsets, places->sizes, places->count);
}

static tn_status read_copy(tn_inner_reader *reader, tn_batch *batch) {
    const tn_inner *inner = reader->inner;
    const tn_places *places = reader->places;
    tn_context *ctx = inner->sweep->ctx;
    *batch = (tn_batch){0};
    if (reader->next == places->count) return TN_OK;
    const size_t room = tn_max((size_t)places->sizes[reader->next], ctx->limits.output_size / 2);
    TN_TRY(tn_buffer_reserve(ctx, &reader->bytes, room));
    tn_row *rows[TN_BATCH_ROWS];
    size_t count = 0;
    for (size_t used = 0; reader->next < places->count; reader->next++) {
        const size_t size = (size_t)places->sizes[reader->next];
        if (used + size > room) break;
        TN_TRY(tn_spill_read(ctx, inner->copy, reader->bytes.data + used, size,
                             (uint64_t)places->offsets[reader->next]));
        reader->origins[count] = (uint16_t)reader->next;
        rows[count++] = (tn_row *)(reader->bytes.data + used);
        used += size;
    }
    *batch = tn_rows_decode(&reader->decoder, rows, count,
                            inner->layout.has_position ? TN_DECODE_POSITIONS : 0);
    return TN_OK;
}

tn_status tn_inner_next(tn_inner_reader *reader, tn_batch *batch) {
    if (!reader->seeker) return read_copy(reader, batch);
    TN_TRY(tn_seeker_next(reader->seeker, batch));
    /* A place may be asked for twice, but the filter then treats both alike. */
    for (size_t row = 0; row < batch->count; row++) {
        while ((uint64_t)reader->places->offsets[reader->next] != batch->positions[row])
            reader->next++;
        reader->origins[row] = (uint16_t)reader->next++;
    }
    return TN_OK;
}
