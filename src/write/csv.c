/* csv.c: writes batches of raw cells as CSV or TSV. */
#include "io/csv/block.h"
#include "io/csv/field.h"
#include "write/queued.h"

#define SHORT_COPY 16
#define SHORT_WIDTH 10 /* a column of this mean size seldom needs more than a short copy */

typedef struct {
    tn_queued_writer queued;
    /* By column, the size up to which a short copy is made: 0 where that would be hard to predict.
     */
    uint8_t *short_sizes;
} csv_writer;

/* A row of only delimiters and blanks would be read back as no row, so its first cell is quoted.
 * Not in SQL, where "" is no NULL. */
static const tn_text empty_row_mark = {"\"\"", 2};

static tn_text cells_of(const tn_column *column, size_t row) {
    return ((const tn_text *)column->values)[row];
}

static tn_status append(tn_output_queue *queue, tn_output_lane *lane, tn_text text) {
    while (text.size) {
        if (lane->cursor == lane->limit) TN_TRY(tn_output_queue_renew(queue, lane));
        size_t size = tn_min(text.size, (size_t)(lane->limit - lane->cursor));
        lane->cursor = mempcpy(lane->cursor, text.data, size);
        text.data += size;
        text.size -= size;
    }
    return TN_OK;
}

static bool is_blank_row(const tn_queued_writer *writer, const tn_batch *batch, size_t row) {
    for (size_t i = 0; i < writer->result.schema.count; i++) {
        tn_text cells = cells_of(&batch->columns[i], row);
        for (const char *at = cells.data; at < cells.data + cells.size; at++)
            if (*at != writer->result.delimiter && !tn_csv_is_blank(*at, writer->result.delimiter))
                return false;
    }
    return true;
}

/* Takes the first of some blank cells off them, and writes it in quotes. */
static tn_status quote_first(tn_queued_writer *writer, tn_output_lane *lane, tn_text *cells) {
    tn_text first = {cells->data, 0}, quote = {empty_row_mark.data, 1};
    while (first.size < cells->size && first.data[first.size] != writer->result.delimiter)
        first.size++;
    *cells = (tn_text){first.data + first.size, cells->size - first.size};
    TN_TRY(append(&writer->queue, lane, quote));
    TN_TRY(append(&writer->queue, lane, first));
    return append(&writer->queue, lane, quote);
}

/* For a row that is all blank, or that the buffer has no room for. */
static tn_status write_any_row(tn_queued_writer *writer, tn_output_lane *lane,
                               const tn_batch *batch, size_t row) {
    tn_output_queue *queue = &writer->queue;
    size_t size = 0, columns = writer->result.schema.count;
    for (size_t i = 0; i < columns; i++) size += cells_of(&batch->columns[i], row).size + 1;
    TN_TRY(tn_queued_begin_row(writer, lane, size + empty_row_mark.size));
    for (size_t i = 0; i < columns; i++) {
        tn_text cells = cells_of(&batch->columns[i], row);
        if (i == 0 && !writer->result.is_sql && is_blank_row(writer, batch, row))
            TN_TRY(quote_first(writer, lane, &cells));
        TN_TRY(append(queue, lane, cells));
        TN_TRY(
            append(queue, lane, (tn_text){i + 1 < columns ? &writer->result.delimiter : "\n", 1}));
    }
    return tn_queued_end_row(writer, lane);
}

static TN_ALWAYS_INLINE char *copy_short(char *to, tn_text from) {
#ifdef TN_SANITIZED
    return tn_copy(to, from);
#else
    return (char *)memcpy(to, from.data, SHORT_COPY) + from.size;
#endif
}

/* Writes rows from `row` on, and returns the first that needs write_any_row. */
static TN_ALWAYS_INLINE size_t write_rows(const tn_queued_writer *writer, tn_output_lane *lane,
                                          const tn_batch *batch, size_t row, size_t columns) {
    const tn_column *restrict column = batch->columns;
    const uint8_t *short_sizes = ((const csv_writer *)writer)->short_sizes;
    const size_t count = batch->count;
    const char delimiter = writer->result.delimiter, *limit = lane->limit;
    char *start = lane->cursor;
    for (; row < count; row++) {
        char *to = start;
#pragma GCC unroll 4
        for (size_t i = 0; i < columns; i++) {
            tn_text cells = cells_of(&column[i], row);
            if (TN_UNLIKELY(cells.size >= (size_t)(limit - to))) goto done;
            to = cells.size <= short_sizes[i] ? copy_short(to, cells) : tn_copy(to, cells);
            *to++ = i + 1 < columns ? delimiter : '\n';
        }
        if (TN_UNLIKELY((uint8_t)*start <= ' ' || *start == delimiter) && !writer->result.is_sql &&
            tn_csv_is_no_row(start, delimiter))
            break;
        start = to;
    }
done:
    lane->cursor = start;
    return row;
}

static TN_VECTORISED tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tn_queued_writer *writer = (tn_queued_writer *)sink;
    tn_output_lane *lane = &writer->queue.lanes[worker];
    for (size_t row = 0; row < batch->count; row++) {
        if (!lane->cursor) TN_TRY(tn_output_queue_renew(&writer->queue, lane));
        switch (writer->result.schema.count) {
        case 1: row = write_rows(writer, lane, batch, row, 1); break;
        case 2: row = write_rows(writer, lane, batch, row, 2); break;
        case 3: row = write_rows(writer, lane, batch, row, 3); break;
        case 4: row = write_rows(writer, lane, batch, row, 4); break;
        default: row = write_rows(writer, lane, batch, row, writer->result.schema.count); break;
        }
        if (row < batch->count) TN_TRY(write_any_row(writer, lane, batch, row));
    }
    return TN_OK;
}

static tn_status make_header(tn_context *ctx, tn_queued_writer *writer) {
    const tn_result *result = &writer->result;
    size_t room = empty_row_mark.size;
    for (size_t i = 0; i < result->count; i++)
        room += tn_csv_written_size_max(strlen(result->names[i])) + 1;
    char *header = tn_arena_bytes(ctx, &ctx->arena, room);
    if (!header) return TN_FAILED;
    char *start = header + empty_row_mark.size, *to = start;
    for (size_t i = 0; i < result->count; i++) {
        tn_csv_field name = {.text = tn_text_of(result->names[i])};
        to = tn_csv_field_write(to, name, result->delimiter);
        *to++ = i + 1 < result->count ? result->delimiter : '\n';
    }
    if ((size_t)(to - start) == result->count)
        start = memcpy(header, empty_row_mark.data, empty_row_mark.size);
    writer->queue.preface = (tn_text){start, (size_t)(to - start)};
    return TN_OK;
}

tn_status tn_open_csv_writer(tn_context *ctx, const tn_result *result, tn_output *output,
                             tn_writer **writer) {
    csv_writer *self = TN_NEW(ctx, &ctx->arena, csv_writer, 1);
    if (!self || !(self->short_sizes = TN_NEW(ctx, &ctx->arena, uint8_t, result->schema.count)))
        return TN_FAILED;
    for (size_t i = 0; i < result->schema.count; i++)
        if (result->schema.fields[i].width <= SHORT_WIDTH) self->short_sizes[i] = SHORT_COPY;
    *writer = &self->queued.writer;
    TN_TRY(tn_queued_writer_init(ctx, &self->queued, push, result, output));
    return make_header(ctx, &self->queued);
}
