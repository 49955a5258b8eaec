/* csv.c: writes batches of raw cells as CSV or TSV. */
#include "io/csv/block.h"
#include "io/csv/field.h"
#include "io/output_queue.h"
#include "write/writer.h"

typedef struct {
    tn_writer writer;
    tn_output_queue queue;
    tn_schema schema;
    size_t cells; /* in a row */
    char delimiter;
    bool ordered;
    bool marks_empty_rows; /* by quoting the first cell; not in SQL, where "" is no NULL */
    tn_buffer header;
} tn_csv_writer;

/* A row of only delimiters and blanks would be read back as no row, so its first cell is quoted. */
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

static bool is_blank_row(const tn_csv_writer *writer, const tn_batch *batch, size_t row) {
    for (size_t i = 0; i < writer->schema.count; i++) {
        tn_text cells = cells_of(&batch->columns[i], row);
        for (const char *at = cells.data; at < cells.data + cells.size; at++)
            if (*at != writer->delimiter && !tn_csv_is_blank(*at, writer->delimiter)) return false;
    }
    return true;
}

/* Takes the first of some blank cells off them, and writes it in quotes. */
static tn_status quote_first(tn_csv_writer *writer, tn_output_lane *lane, tn_text *cells) {
    tn_text first = {cells->data, 0}, quote = {empty_row_mark.data, 1};
    while (first.size < cells->size && first.data[first.size] != writer->delimiter) first.size++;
    *cells = (tn_text){first.data + first.size, cells->size - first.size};
    TN_TRY(append(&writer->queue, lane, quote));
    TN_TRY(append(&writer->queue, lane, first));
    return append(&writer->queue, lane, quote);
}

/* For a row that is all blank, or that the buffer has no room for. */
static tn_status write_any_row(tn_csv_writer *writer, tn_output_lane *lane, const tn_batch *batch,
                               size_t row) {
    tn_output_queue *queue = &writer->queue;
    size_t size = 0, columns = writer->schema.count;
    for (size_t i = 0; i < columns; i++) size += cells_of(&batch->columns[i], row).size + 1;
    /* Without order, a turn is one buffer of whole rows, or one row of several buffers. So nobody
     * waits for a worker that is busy elsewhere. */
    if (!writer->ordered && lane->cursor &&
        size + empty_row_mark.size > (size_t)(lane->limit - lane->cursor))
        TN_TRY(tn_output_queue_end_turn(queue, lane));
    for (size_t i = 0; i < columns; i++) {
        tn_text cells = cells_of(&batch->columns[i], row);
        if (i == 0 && writer->marks_empty_rows && is_blank_row(writer, batch, row))
            TN_TRY(quote_first(writer, lane, &cells));
        TN_TRY(append(queue, lane, cells));
        TN_TRY(append(queue, lane, (tn_text){i + 1 < columns ? &writer->delimiter : "\n", 1}));
    }
    return !writer->ordered && lane->has_turn ? tn_output_queue_end_turn(queue, lane) : TN_OK;
}

/* Writes rows from `row` on, and returns the first that needs write_any_row. */
static TN_ALWAYS_INLINE size_t write_rows(const tn_csv_writer *writer, tn_output_lane *lane,
                                          const tn_batch *batch, size_t row, size_t columns) {
    const tn_column *restrict column = batch->columns;
    const size_t count = batch->count;
    const char delimiter = writer->delimiter, *limit = lane->limit;
    char *start = lane->cursor;
    for (; row < count; row++) {
        char *to = start;
#pragma GCC unroll 3
        for (size_t i = 0; i < columns; i++) {
            tn_text cells = cells_of(&column[i], row);
            if (TN_UNLIKELY(cells.size >= (size_t)(limit - to))) goto done;
            to = tn_copy(to, cells);
            *to++ = i + 1 < columns ? delimiter : '\n';
        }
        if (TN_UNLIKELY((uint8_t)*start <= ' ' || *start == delimiter) &&
            writer->marks_empty_rows && tn_csv_is_no_row(start, delimiter))
            break;
        start = to;
    }
done:
    lane->cursor = start;
    return row;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tn_csv_writer *writer = (tn_csv_writer *)sink;
    tn_output_lane *lane = &writer->queue.lanes[worker];
    for (size_t row = 0; row < batch->count; row++) {
        if (!lane->cursor) TN_TRY(tn_output_queue_renew(&writer->queue, lane));
        switch (writer->schema.count) {
        case 1: row = write_rows(writer, lane, batch, row, 1); break;
        case 2: row = write_rows(writer, lane, batch, row, 2); break;
        case 3: row = write_rows(writer, lane, batch, row, 3); break;
        default: row = write_rows(writer, lane, batch, row, writer->schema.count); break;
        }
        if (row < batch->count) TN_TRY(write_any_row(writer, lane, batch, row));
    }
    return TN_OK;
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_csv_writer *writer = (tn_csv_writer *)sink;
    if (writer->ordered) tn_output_queue_take_turn(&writer->queue, &writer->queue.lanes[worker]);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    tn_output_queue *queue = &((tn_csv_writer *)sink)->queue;
    return tn_output_queue_end_turn(queue, &queue->lanes[worker]);
}

static tn_status make_header(tn_context *ctx, tn_csv_writer *writer, const char *const *names) {
    size_t room = empty_row_mark.size;
    for (size_t i = 0; i < writer->cells; i++)
        room += tn_csv_written_size_max(strlen(names[i])) + 1;
    TN_TRY(tn_buffer_reserve(ctx, &writer->header, room));
    char *start = writer->header.data + empty_row_mark.size, *to = start;
    for (size_t i = 0; i < writer->cells; i++) {
        to =
            tn_csv_field_write(to, (tn_csv_field){.text = tn_text_of(names[i])}, writer->delimiter);
        *to++ = i + 1 < writer->cells ? writer->delimiter : '\n';
    }
    if ((size_t)(to - start) == writer->cells)
        start = memcpy(writer->header.data, empty_row_mark.data, empty_row_mark.size);
    writer->queue.preface = (tn_text){start, (size_t)(to - start)};
    return TN_OK;
}

static tn_status finish(tn_writer *writer) {
    return tn_output_queue_finish(&((tn_csv_writer *)writer)->queue);
}

static void destroy(tn_writer *writer) {
    tn_csv_writer *self = (tn_csv_writer *)writer;
    tn_buffer_free(self->queue.ctx, &self->header);
    tn_output_queue_destroy(&self->queue);
}

tn_status tn_open_csv_writer(tn_context *ctx, const tn_result *result, tn_output *output,
                             tn_writer **writer) {
    tn_csv_writer *self = TN_NEW(ctx, &ctx->arena, tn_csv_writer, 1);
    if (!self) return TN_FAILED;
    *self = (tn_csv_writer){.writer = {{begin, push, end}, finish, destroy},
                            .schema = result->schema,
                            .cells = result->count,
                            .delimiter = result->delimiter,
                            .ordered = result->ordered,
                            .marks_empty_rows = !result->is_sql};
    *writer = &self->writer;
    TN_TRY(tn_output_queue_init(ctx, &self->queue, output));
    return make_header(ctx, self, result->names);
}
