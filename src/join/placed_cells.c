#include "join/placed_cells.h"

#include "join/sides.h"

#define ROWS_PER_WORKER (32 * TN_KIB)
#define MOST_NUMBERS 8

bool tn_places_numbers(const tn_join_spec *spec) {
    for (const tn_join_column *one = spec->columns; one < spec->columns + spec->column_count; one++)
        if (tn_value_size(spec->inputs[one->side]->schema.fields[one->column].type) !=
            sizeof(int64_t))
            return false;
    return !spec->gives_sides && spec->column_count <= MOST_NUMBERS;
}

static size_t numbers_size(size_t count) { return count * sizeof(int64_t) + 1; }

double tn_placed_size(const tn_join_spec *spec) {
    if (tn_places_numbers(spec)) return (double)numbers_size(spec->column_count);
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
                               const tn_row_store *left, tn_input_extent extent) {
    tn_context *ctx = left->ctx;
    *self = (tn_placed_cells){spec, left, .morsel_rows = extent.most_rows};
    if (tn_places_numbers(spec)) return TN_OK;
    if (!(self->held = TN_NEW(ctx, arena, size_t, spec->column_count))) return TN_FAILED;
    for (size_t i = 0; i < spec->column_count; i++)
        if (spec->columns[i].side == TN_RIGHT) self->held[self->held_count++] = i;
    TN_TRY(tn_buffer_reserve(ctx, &self->left_rows,
                             extent.morsels * extent.most_rows * sizeof(tn_row *)));
    listing task = {left, extent.most_rows, .rows = (tn_row **)self->left_rows.data};
    return tn_parallel(ctx, left->resident_rows / ROWS_PER_WORKER, list_rows, &task);
}

static bool holds_numbers(const tn_placed_cells *self) { return !self->left_rows.data; }

void tn_placed_cells_measure(const tn_placed_cells *self, const tn_batch *batch,
                             size_t *restrict sizes) {
    const size_t count = batch->count,
                 fixed = holds_numbers(self) ? numbers_size(self->spec->column_count) : 0;
    for (size_t row = 0; row < count; row++) sizes[row] = fixed;
    for (size_t i = 0; batch->positions && i < self->held_count; i++) {
        const tn_text *cells = batch->columns[self->held[i]].values;
        const bool is_sized = i + 1 < self->held_count;
        for (size_t row = 0; row < count; row++)
            sizes[row] += cells[row].size + (is_sized ? tn_size_bytes(cells[row].size) : 0);
    }
}

static void encode_numbers(const tn_batch *batch, size_t columns, char *restrict to) {
    const size_t count = batch->count, size = numbers_size(columns);
    uint8_t *nulls = (uint8_t *)to + size - 1;
    for (size_t row = 0; row < count; row++) nulls[row * size] = 0;
    for (size_t i = 0; i < columns; i++, to += sizeof(int64_t)) {
        const tn_column column = batch->columns[i];
        for (size_t row = 0; row < count; row++)
            tn_store64(to + row * size, tn_load64((const int64_t *)column.values + row));
        for (size_t row = 0; column.validity && row < count; row++)
            nulls[row * size] |= (uint8_t)(tn_is_null(&column, row) << i);
    }
}

static TN_ALWAYS_INLINE void encode_cells(const size_t *restrict held, size_t columns,
                                          const tn_batch *batch, char *restrict to) {
    const tn_column *restrict from = batch->columns;
    for (size_t row = 0, count = batch->count; row < count; row++)
        for (size_t i = 0; i < columns; i++) {
            const tn_text cells = ((const tn_text *)from[held[i]].values)[row];
            to = tn_copy(i + 1 < columns ? tn_put_size(to, cells.size) : to, cells);
        }
}

static TN_VECTORISED void encode_text(const tn_placed_cells *self, const tn_batch *batch,
                                      char *to) {
    switch (self->held_count) {
    case 1: encode_cells(self->held, 1, batch, to); break;
    case 2: encode_cells(self->held, 2, batch, to); break; /* those on either side of a key */
    default: encode_cells(self->held, self->held_count, batch, to); break;
    }
}

void tn_placed_cells_encode(const tn_placed_cells *self, const tn_batch *batch, char *to) {
    if (holds_numbers(self))
        encode_numbers(batch, self->spec->column_count, to);
    else if (batch->positions)
        encode_text(self, batch, to);
}

tn_status tn_placed_decoder_init(const tn_placed_cells *self, tn_placed_decoder *decoder,
                                 tn_schema result) {
    tn_context *ctx = self->left->ctx;
    TN_TRY(tn_vectors_init(ctx, &decoder->arena, &decoder->result, result));
    if (holds_numbers(self)) return TN_OK;
    if (!(decoder->left = TN_NEW(ctx, &decoder->arena, tn_row_decoder, 1))) return TN_FAILED;
    return tn_row_decoder_init(ctx, &decoder->arena, decoder->left, self->left->settings.layout);
}

static void decode_numbers(tn_vectors *result, const tn_placed_row *rows, size_t count) {
    const size_t nulls = numbers_size(result->schema.count) - 1;
    unsigned any_nulls = 0;
    for (size_t row = 0; row < count; row++) {
        __builtin_prefetch(rows[row].string);
        __builtin_prefetch(rows[row].string + nulls);
    }
    for (size_t row = 0; row < count; row++) any_nulls |= (uint8_t)rows[row].string[nulls];
    for (size_t i = 0; i < result->schema.count; i++) {
        uint64_t *values = tn_vectors_fill(result, i);
        for (size_t row = 0; row < count; row++)
            values[row] = tn_load64(rows[row].string + i * sizeof(int64_t));
        for (size_t row = 0; any_nulls >> i & 1 && row < count; row++)
            if ((uint8_t)rows[row].string[nulls] >> i & 1) tn_vectors_set_null(result, i, row);
    }
}

/* Until its turn, the last column has what is left of the strings. */
static void decode_cells(const tn_placed_cells *self, tn_vectors *result, const tn_placed_row *rows,
                         size_t count) {
    const size_t last = self->held[self->held_count - 1];
    const tn_text last_padding = result->schema.fields[last].padding;
    tn_text *restrict rests = tn_vectors_fill(result, last);
    for (size_t row = 0; row < count; row++)
        rests[row] = rows[row].size == TN_PADDED_SIZE ? last_padding
                                                      : (tn_text){rows[row].string, rows[row].size};
    for (size_t i = 0; i + 1 < self->held_count; i++) {
        const tn_text padding = result->schema.fields[self->held[i]].padding;
        tn_text *restrict cells = tn_vectors_fill(result, self->held[i]);
        for (size_t row = 0; row < count; row++) {
            const tn_text rest = rests[row];
            cells[row] = padding;
            if (rows[row].size == TN_PADDED_SIZE) continue;
            const tn_text own = cells[row] = tn_get_sized(rest.data);
            rests[row] = tn_text_after(rest, (size_t)(own.data - rest.data) + own.size);
        }
    }
}

/* A left row is decoded once for all its matches that follow each other. */
static void decode_left(const tn_placed_cells *self, tn_placed_decoder *decoder,
                        const tn_placed_row *rows, size_t count) {
    tn_row *const *by_index = (tn_row *const *)self->left_rows.data, *distinct[TN_BATCH_ROWS];
    uint16_t which[TN_BATCH_ROWS];
    size_t last = 0;
    *distinct = by_index[rows->index];
    for (size_t row = 0, index = rows->index; row < count; index = rows[row++].index) {
        which[row] = (uint16_t)(last += rows[row].index != index);
        distinct[last] = by_index[rows[row].index];
    }
    for (size_t i = 0; i <= last; i++) tn_row_prefetch(distinct[i]);
    const tn_batch stored = tn_rows_decode(decoder->left, distinct, last + 1, 0);
    for (size_t i = 0; i < self->spec->column_count; i++) {
        const tn_join_column column = self->spec->columns[i];
        if (column.side == TN_LEFT)
            tn_vectors_gather(&decoder->result, i, &stored.columns[column.column], which, count);
    }
}

tn_batch tn_placed_cells_decode(const tn_placed_cells *self, tn_placed_decoder *decoder,
                                const tn_placed_row *rows, size_t count) {
    tn_vectors *result = &decoder->result;
    if (holds_numbers(self)) {
        decode_numbers(result, rows, count);
    } else {
        if (self->held_count) decode_cells(self, result, rows, count);
        decode_left(self, decoder, rows, count);
    }
    tn_text *sides =
        self->spec->gives_sides ? tn_vectors_fill(result, self->spec->column_count) : NULL;
    for (size_t row = 0; sides && row < count; row++)
        sides[row] =
            tn_sides_text(rows[row].size == TN_PADDED_SIZE ? TN_LEFT_ROW_ONLY : TN_BOTH_ROWS);
    return (tn_batch){.count = count, .columns = result->columns};
}
