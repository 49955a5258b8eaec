/* fetcher.c: reads a text file's rows by their offsets, singly or as a range. */
#include "io/csv/access.h"
#include "io/csv/line_at.h"
#include "io/csv/parser.h"

typedef struct {
    tn_fetcher fetcher;
    const tn_csv_file *file;
    tn_arena arena;
    tn_csv_parser parser;
    size_t window; /* bytes that are read at once, unless a record is longer */
    tn_buffer bytes;
    tn_csv_block block;
    size_t parsed;      /* of the block */
    uint64_t next, end; /* what is left of the range after the block */
    uint64_t positions[TN_BATCH_ROWS];
} csv_fetcher;

static void free_buffers(csv_fetcher *self) {
    tn_buffer_free(self->file->ctx, &self->bytes);
    tn_buffer_free(self->file->ctx, &self->block.marks);
}

/* Makes room for `size` bytes and a line end. What a long record took is not kept. */
static tn_status make_room(csv_fetcher *self, size_t size) {
    tn_context *ctx = self->file->ctx;
    if (self->bytes.capacity > 2 * tn_max(size, ctx->limits.output_size)) free_buffers(self);
    return tn_buffer_reserve(ctx, &self->bytes, size + 1);
}

/* Single rows. */

/* How many rows, from the first, are read with one call of at most `room` bytes. */
static size_t count_neighbours(const int64_t *offsets, const int64_t *sizes, size_t count,
                               size_t room) {
    size_t rows = 1;
    for (; rows < count; rows++) {
        int64_t gap = offsets[rows] - offsets[rows - 1] - sizes[rows - 1];
        if (gap < 1 || (size_t)gap > TN_WIDEST_GAP ||
            (size_t)(offsets[rows] + sizes[rows] - *offsets) > room)
            break;
    }
    return rows;
}

/* Puts the rows at `*to` as lines, and moves that on. */
static tn_status read_neighbours(const tn_csv_file *file, const int64_t *offsets,
                                 const int64_t *sizes, size_t count, char **to) {
    char *span = *to, *end = span;
    size_t size = (size_t)(offsets[count - 1] + sizes[count - 1] - *offsets);
    TN_TRY(tn_input_read_unchecked(file->ctx, &file->input, span, size, (uint64_t)*offsets));
    for (size_t row = 0; row < count; row++) {
        const char *from = span + (offsets[row] - *offsets);
        if (from != end) memmove(end, from, (size_t)sizes[row]);
        end += sizes[row];
        *end++ = '\n';
    }
    *to = end;
    return TN_OK;
}

static tn_status fetch(tn_fetcher *fetcher, const int64_t *offsets, const int64_t *sizes,
                       size_t count, tn_batch *batch) {
    csv_fetcher *self = (csv_fetcher *)fetcher;
    const tn_csv_file *file = self->file;
    const size_t room = tn_max((size_t)*sizes, self->window);
    TN_TRY(make_room(self, room));
    char *const start = self->bytes.data, *to = start;
    size_t rows = 0, size = 0;
    count = tn_min(count, self->parser.batch_rows);
    for (; rows < count && size + (size_t)sizes[rows] <= room; size = (size_t)(to - start)) {
        size_t more = count_neighbours(offsets + rows, sizes + rows, count - rows, room - size);
        TN_TRY(read_neighbours(file, offsets + rows, sizes + rows, more, &to));
        rows += more;
    }
    TN_TRY(tn_input_check(file->ctx, &file->input));
    TN_TRY(tn_csv_block_index(file, &self->block, start, size));
    self->parser.passes_over_faults = true; /* they show in the count, and have no line to name */
    self->parsed = 0;
    TN_TRY(tn_csv_parse(&self->parser, &self->block, &self->parsed, batch));
    if (batch->count != rows || self->parsed != size)
        return tn_fail(file->ctx, "%s: the file changed while it was being read", file->input.name);
    for (size_t i = 0; i < self->parser.spec->schema.count; i++)
        if (self->parser.spec->columns[i].form == TN_AS_OFFSET)
            self->parser.vectors.columns[i].values = offsets;
    batch->positions = (const uint64_t *)offsets;
    return TN_OK;
}

/* Ranges. */

static void seek(tn_fetcher *fetcher, uint64_t from, uint64_t to) {
    csv_fetcher *self = (csv_fetcher *)fetcher;
    self->next = tn_max(from, self->file->data_offset);
    self->end = tn_min(to, self->file->input.size);
    self->parsed = self->block.summary.whole_size = 0;
    self->parser.passes_over_faults = false;
}

static tn_status read_block(csv_fetcher *self, size_t size) {
    const tn_csv_file *file = self->file;
    TN_TRY(make_room(self, size));
    char *bytes = self->bytes.data;
    TN_TRY(tn_input_read_at(file->ctx, &file->input, bytes, size, self->next));
    if (self->next + size == self->end && bytes[size - 1] != '\n') bytes[size++] = '\n';
    self->block.offset = self->next;
    self->parsed = 0;
    return tn_csv_block_index(file, &self->block, bytes, size);
}

/* Reads on until the block has a whole record. What follows its last is read again next time. */
static tn_status read_records(csv_fetcher *self) {
    const tn_csv_file *file = self->file;
    const tn_csv_block *block = &self->block;
    const size_t limit = file->ctx->limits.record_size, left = self->end - self->next;
    for (size_t size = self->window;; size = tn_min(2 * size, limit + 1)) {
        TN_TRY(read_block(self, tn_min(size, left)));
        self->next += block->summary.whole_size;
        if (block->summary.whole_size) return TN_OK;
        if (tn_min(size, left) > limit)
            return tn_csv_fail_too_long(file, tn_csv_line_at(file, block, 0),
                                        block->summary.ends_in_quotes);
        if (size >= left) return tn_csv_fail_unclosed(file, tn_csv_line_at(file, block, 0));
    }
}

static tn_status next(tn_fetcher *fetcher, tn_batch *batch) {
    csv_fetcher *self = (csv_fetcher *)fetcher;
    TN_TRY(tn_csv_parse(&self->parser, &self->block, &self->parsed, batch));
    while (!batch->count && self->next < self->end) {
        TN_TRY(read_records(self));
        TN_TRY(tn_csv_parse(&self->parser, &self->block, &self->parsed, batch));
    }
    const uint64_t offset = self->block.offset;
    for (size_t row = 0, count = batch->count; row < count; row++)
        self->positions[row] = offset + self->parser.starts[row];
    batch->positions = self->positions;
    return TN_OK;
}

static void close_fetcher(tn_fetcher *fetcher) {
    csv_fetcher *self = (csv_fetcher *)fetcher;
    free_buffers(self);
    tn_csv_parser_destroy(&self->parser);
    tn_arena_free(self->file->ctx, &self->arena);
}

tn_status tn_csv_open_fetcher(const tn_csv_file *file, const tn_scan_spec *spec,
                              tn_fetcher **fetcher) {
    const tn_limits *limits = &file->ctx->limits;
    tn_arena arena = {0};
    csv_fetcher *self = TN_NEW(file->ctx, &arena, csv_fetcher, 1);
    if (!self) return TN_FAILED;
    self->fetcher = (tn_fetcher){fetch, seek, next, close_fetcher};
    self->file = file;
    self->arena = arena;
    self->window = tn_min(limits->chunk_size, limits->output_size / 2 - TN_SLACK - 1);
    tn_status status = tn_csv_parser_init(&self->parser, file, spec);
    if (status == TN_OK)
        *fetcher = &self->fetcher;
    else
        close_fetcher(&self->fetcher);
    return status;
}
