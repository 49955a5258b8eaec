#include "io/glob/arrange.h"

/* Neighbours in the table that are neighbours in the file too, or all missing from it. */
typedef struct tn_piece {
    size_t column, cells;
    size_t source; /* the column of the file's batches, or TN_NO_COLUMN */
} piece;

static const tn_text *texts_of(const tn_batch *batch, const piece *one) {
    return one->source == TN_NO_COLUMN ? NULL : batch->columns[one->source].values;
}

static tn_status join_pieces(tn_arranger *self, const tn_batch *batch, const piece *first,
                             const piece *end) {
    const tn_field *field = &self->vectors.schema.fields[first->column];
    const char delimiter = *(field->dialect ? &field->dialect->delimiter : &self->delimiter);
    size_t size = field->cells * batch->count;
    for (const piece *one = first; one < end; one++)
        for (size_t row = 0; texts_of(batch, one) && row < batch->count; row++)
            size += texts_of(batch, one)[row].size;
    char *to = tn_arena_bytes(self->ctx, &self->joined, size + TN_SLACK);
    if (!to) return TN_FAILED;
    tn_text *values = tn_vectors_fill(&self->vectors, first->column);
    for (size_t row = 0; row < batch->count; row++) {
        const char *start = to;
        for (const piece *one = first; one < end; one++) {
            const tn_text *texts = texts_of(batch, one);
            if (texts) to = tn_copy(to, texts[row]);
            for (size_t count = texts ? 1 : one->cells; count; count--) *to++ = delimiter;
        }
        values[row] = (tn_text){start, (size_t)(to - start) - 1};
    }
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tn_arranger *self = (tn_arranger *)sink;
    tn_arena_reset(self->ctx, &self->joined);
    const piece *const last = self->pieces + self->piece_count;
    for (const piece *first = self->pieces, *end = first; first < last; first = end) {
        while (end < last && end->column == first->column) end++;
        bool is_raw = self->vectors.schema.fields[first->column].type == TN_RAW;
        if (end - first > 1 ||
            (is_raw && first->source == TN_NO_COLUMN)) /* padding may be --fill */
            TN_TRY(join_pieces(self, batch, first, end));
        else if (first->source == TN_NO_COLUMN)
            tn_vectors_pad(&self->vectors, first->column, batch->count);
        else
            self->vectors.columns[first->column] = batch->columns[first->source];
    }
    tn_batch arranged = *batch;
    arranged.columns = self->vectors.columns;
    return self->next->push(self->next, worker, &arranged);
}

static size_t cells_in_piece(const tn_shape *shape, size_t first, size_t end) {
    size_t source = tn_source_of(shape, first), cells = 1;
    while (first + cells < end &&
           tn_source_of(shape, first + cells) == (source == TN_NO_COLUMN ? source : source + cells))
        cells++;
    return cells;
}

tn_status tn_arranger_init(tn_arranger *self, const tn_csv_file *file, const tn_shape *shape,
                           const tn_scan_spec *wanted, tn_sink *next) {
    tn_context *ctx = file->ctx;
    *self = (tn_arranger){.sink = {.push = push},
                          .ctx = ctx,
                          .next = next,
                          .delimiter = file->dialect.output_delimiter};
    size_t most = 0, count = 0;
    for (size_t i = 0; i < wanted->schema.count; i++) most += wanted->columns[i].cells;
    tn_scan_column *columns = TN_NEW(ctx, &self->arena, tn_scan_column, most);
    tn_field *fields = TN_NEW(ctx, &self->arena, tn_field, most);
    self->pieces = TN_NEW(ctx, &self->arena, piece, most);
    if (!columns || !fields || !self->pieces) return TN_FAILED;
    for (size_t i = 0; i < wanted->schema.count; i++) {
        const tn_scan_column column = wanted->columns[i];
        for (size_t at = column.first, end = at + column.cells, cells; at < end; at += cells) {
            size_t source = tn_source_of(shape, at);
            cells = cells_in_piece(shape, at, end);
            self->pieces[self->piece_count++] =
                (piece){i, cells, source == TN_NO_COLUMN ? source : count};
            if (source == TN_NO_COLUMN) continue;
            columns[count] = (tn_scan_column){column.form, source, cells};
            fields[count] = wanted->schema.fields[i];
            fields[count++].cells = cells;
        }
    }
    self->spec = (tn_scan_spec){.columns = columns, .schema = {count, fields}};
    return tn_vectors_init(ctx, &self->arena, &self->vectors, wanted->schema);
}

void tn_arranger_destroy(tn_arranger *self) {
    if (!self->ctx) return;
    tn_arena_free(self->ctx, &self->arena);
    tn_arena_free(self->ctx, &self->joined);
}
