#include "join/placed_cells.h"

#include "join/sides.h"

#define ROWS_PER_WORKER (32 * TN_KIB)

double tn_placed_cells_size(const tn_join_spec *spec) {
    double size = 1;
    for (size_t i = 0; i < spec->column_count; i++) {
        if (spec->columns[i].side == TN_LEFT) continue;
        const tn_field *field = &spec->inputs[TN_RIGHT]->schema.fields[spec->columns[i].column];
        if (field->type != TN_RAW) return 0;
        size += field->width + 1;
    }
    return size;
}

typedef struct {
    const tn_row_store *store;
    uint64_t morsel_rows;
    tn_row **rows;
    atomic_uint next_lane;
} listing;

/* A lane has whole morsels, so workers write to different stretches. */
static tn_status list_rows(void *argument, unsigned worker) {
    (void)worker;
    listing *self = argument;
    const tn_row_store *store = self->store;
    for (unsigned lane; (lane = self->next_lane++) < store->ctx->limits.threads;)
        for (size_t partition = 0; partition < store->settings.partition_count; partition++)
            for (const tn_block *block = tn_store_lane(store, lane, partition)->first; block;
                 block = block->next)
                for (tn_row *row = tn_block_first_row(block); row < tn_block_end(block);
                     row = tn_row_after(row))
                    self->rows[tn_placed_index(tn_row_position(row), self->morsel_rows)] = row;
    return TN_OK;
}

tn_status tn_placed_cells_init(tn_placed_cells *self, tn_arena *arena, const tn_join_spec *spec,
                               const tn_row_store *left, uint64_t morsel_rows, size_t indexes) {
    tn_context *ctx = left->ctx;
    *self = (tn_placed_cells){spec, .held = TN_NEW(ctx, arena, size_t, spec->column_count)};
    if (!self->held) return TN_FAILED;
    for (size_t i = 0; i < spec->column_count; i++)
        if (spec->columns[i].side == TN_RIGHT) self->held[self->held_count++] = i;
    TN_TRY(tn_buffer_reserve(ctx, &self->left_rows, indexes * sizeof(tn_row *)));
    listing task = {left, morsel_rows, .rows = (tn_row **)self->left_rows.data};
    return tn_parallel(ctx, left->resident_rows / ROWS_PER_WORKER, list_rows, &task);
}

void tn_placed_cells_measure(const tn_placed_cells *self, const tn_batch *batch,
                             size_t *restrict sizes) {
    const size_t count = batch->count;
    memset(sizes, 0, count * sizeof *sizes);
    for (size_t i = 0; i < self->held_count; i++) {
        const tn_text *cells = batch->columns[self->held[i]].values;
        const bool is_sized = i + 1 < self->held_count;
        for (size_t row = 0; row < count; row++)
            sizes[row] += cells[row].size + (is_sized ? tn_size_bytes(cells[row].size) : 0);
    }
}

static void take_cells(tn_text *restrict strings, size_t count, bool is_sized, tn_text padding,
                       tn_text *restrict cells) {
    for (size_t row = 0; row < count; row++) {
        const tn_text string = strings[row];
        cells[row] = !string.data ? padding : is_sized ? tn_get_sized(string.data) : string;
        if (is_sized && string.data)
            strings[row] =
                tn_text_after(string, (size_t)(cells[row].data - string.data) + cells[row].size);
    }
}

void tn_placed_cells_decode(const tn_placed_cells *self, tn_row_decoder *left,
                            const uint32_t *indexes, tn_text *strings, size_t count,
                            tn_vectors *result) {
    const tn_join_spec *spec = self->spec;
    tn_row *rows[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++)
        tn_row_prefetch(rows[row] = ((tn_row *const *)self->left_rows.data)[indexes[row]]);
    for (size_t i = 0; i < self->held_count; i++)
        take_cells(strings, count, i + 1 < self->held_count,
                   result->schema.fields[self->held[i]].padding,
                   tn_vectors_fill(result, self->held[i]));
    const tn_batch stored = tn_rows_decode(left, rows, count, 0);
    for (size_t i = 0; i < spec->column_count; i++)
        if (spec->columns[i].side == TN_LEFT)
            result->columns[i] = stored.columns[spec->columns[i].column];
    if (!spec->gives_sides) return;
    tn_text *sides = tn_vectors_fill(result, spec->column_count);
    for (size_t row = 0; row < count; row++)
        sides[row] = tn_sides_text(strings[row].data ? TN_BOTH_ROWS : TN_LEFT_ROW_ONLY);
}
