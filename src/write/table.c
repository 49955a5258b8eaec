/* table.c: writes batches of raw cells as an aligned table.
 * Rows are measured and stored in their order, and printed at the end. A terminal gets the first
 * few, cut to its width, and the others are only counted. Anything else gets every cell whole. */
#include "base/text.h"
#include "exec/store/row_tape.h"
#include "exec/turns.h"
#include "value/numeral.h"
#include "value/short_number.h"
#include "write/glyphs.h"
#include "write/table_layout.h"
#include "write/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#define ROWS_ON_A_TERMINAL 40
#define USUAL_TERMINAL_WIDTH 80

/* Anywhere, a wider cell pushes the rest of its row along, and not that of every row. */
#define WIDEST_COLUMN 1000

typedef struct {
    tn_writer writer;
    tn_context *ctx;
    tn_result result;
    tn_output *output;
    tn_turns turns;
    tn_row_layout layout;
    tn_row_tape tape;
    tn_tape_reader reader;
    tn_spill_traffic traffic;
    uint64_t most_rows;
    _Atomic uint64_t kept_rows, all_rows;
    size_t *widths; /* 0 for a column that is left out */
    bool *has_text; /* so it is not aligned to the right, as numbers are */

    FILE *out;
    tn_status status; /* of writing to it */
    bool has_style;
} table_writer;

typedef enum { PLAIN = 0, BOLD = 1, FAINT = 2 } style;

/* Goes over a row's cells, of which a raw field holds several. */
typedef struct {
    const tn_batch *batch;
    size_t row, next_field, cells_left;
    tn_text rest;
} row_reader;

static TN_ALWAYS_INLINE tn_csv_field take_cell(const table_writer *self, row_reader *from) {
    const char delimiter = self->result.delimiter;
    if (!from->cells_left) {
        from->cells_left = self->result.schema.fields[from->next_field].cells;
        from->rest = ((const tn_text *)from->batch->columns[from->next_field++].values)[from->row];
    }
    const tn_text rest = from->rest;
    const bool quoted = rest.size && *rest.data == '"';
    tn_text cell = {rest.data, --from->cells_left ? 0 : rest.size};
    for (bool inside = false;
         cell.size < rest.size && (inside || rest.data[cell.size] != delimiter);)
        inside ^= rest.data[cell.size++] == '"' && quoted;
    from->rest = tn_text_after(rest, tn_min(cell.size + 1, rest.size));
    return quoted ? tn_csv_field_read(cell, delimiter) : (tn_csv_field){.text = cell};
}

static bool is_number(tn_text text) {
    return tn_read_short_number(text, &(tn_short_number){0}) ||
           tn_numeral_read(text, &(tn_numeral){0});
}

static void measure(table_writer *self, row_reader row) {
    for (size_t i = 0; i < self->result.count; i++) {
        tn_csv_field cell = take_cell(self, &row);
        self->widths[i] = tn_clamp(tn_shown_width(cell), self->widths[i], WIDEST_COLUMN);
        if (!self->has_text[i] && cell.text.size && !is_number(cell.text))
            self->has_text[i] = !tn_is_number_kind(tn_result_kind(&self->result, i));
    }
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((table_writer *)sink)->turns, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    table_writer *self = (table_writer *)sink;
    self->all_rows += batch->count;
    if (self->kept_rows == self->most_rows) return TN_OK;
    tn_turn_await(&self->turns, worker);
    const tn_batch kept = {tn_min(batch->count, self->most_rows - self->kept_rows), batch->columns,
                           .keys = &tn_no_keys};
    for (size_t row = 0; row < kept.count; row++) measure(self, (row_reader){batch, .row = row});
    if (kept.count) TN_TRY(tn_tape_write(&self->tape, &kept, &(size_t){0}));
    self->kept_rows += kept.count;
    return TN_OK;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    table_writer *self = (table_writer *)sink;
    if (self->kept_rows < self->most_rows) tn_turn_await(&self->turns, worker);
    tn_counter_raise(&self->turns.ended); /* out of turn only once no turn matters */
    return TN_OK;
}

static void set_style(const table_writer *self, style wanted) {
    if (self->has_style) fprintf(self->out, "\x1b[%dm", wanted);
}

static void print_faint(const table_writer *self, const char *text) {
    set_style(self, FAINT);
    fputs_unlocked(text, self->out);
    set_style(self, PLAIN);
}

static void repeat(const table_writer *self, char byte, size_t count) {
    while (count--) fputc_unlocked(byte, self->out);
}

static bool starts_the_gap(const table_writer *self, size_t column) {
    return column && !self->widths[column] && self->widths[column - 1];
}

/* No line ends in padding. */
static void print_cell(const table_writer *self, size_t column, tn_csv_field cell, style wanted) {
    const size_t width = self->widths[column];
    const bool is_last = column + 1 == self->result.count;
    if (starts_the_gap(self, column)) print_faint(self, " | …");
    if (!width) return;
    if (column) print_faint(self, is_last && !cell.text.size ? " |" : " | ");
    if (is_last && !cell.text.size) return;
    size_t taken = self->has_text[column] ? 0 : width - tn_min(tn_shown_width(cell), width);
    repeat(self, ' ', taken);
    if (wanted) set_style(self, wanted);
    taken += tn_show_cell(self->out, cell, self->output->is_terminal ? width : SIZE_MAX);
    if (wanted) set_style(self, PLAIN);
    if (!is_last) repeat(self, ' ', width - tn_min(taken, width));
}

static tn_csv_field name_of(const table_writer *self, size_t column) {
    return (tn_csv_field){.text = tn_text_of(self->result.names[column])};
}

static void print_header(const table_writer *self) {
    for (size_t i = 0; i < self->result.count; i++) print_cell(self, i, name_of(self, i), BOLD);
    fputc('\n', self->out);
    set_style(self, FAINT);
    for (size_t i = 0; i < self->result.count; i++) {
        if (starts_the_gap(self, i)) fputs("-+--", self->out);
        if (i && self->widths[i]) fputs("-+-", self->out);
        repeat(self, '-', self->widths[i]);
    }
    set_style(self, PLAIN);
    fputc('\n', self->out);
}

static void print_row(const table_writer *self, row_reader row) {
    for (size_t i = 0; i < self->result.count; i++)
        print_cell(self, i, take_cell(self, &row), PLAIN);
    fputc_unlocked('\n', self->out);
}

static tn_status print_rows(table_writer *self) {
    tn_context *ctx = self->ctx;
    tn_row_decoder *decoder = TN_NEW(ctx, &ctx->arena, tn_row_decoder, 1);
    if (!decoder) return TN_FAILED;
    TN_TRY(tn_row_decoder_init(ctx, &ctx->arena, decoder, &self->layout));
    tn_tape_rewind(&self->reader, &self->tape);
    for (size_t count; self->status == TN_OK;) {
        tn_row *rows[TN_BATCH_ROWS];
        TN_TRY(tn_tape_read(&self->reader, rows, ctx->batch_rows, &count));
        if (!count) break;
        const tn_batch batch = tn_rows_decode(decoder, rows, count, 0);
        for (size_t row = 0; row < count; row++) print_row(self, (row_reader){&batch, .row = row});
    }
    return self->status;
}

static void print_footer(const table_writer *self, size_t columns, bool is_cut, size_t room) {
    static const char advice[] = "for all, use -o FILE, a pipe or --format csv";
    const uint64_t rows = self->all_rows;
    set_style(self, FAINT);
    int size = fprintf(self->out, "(%" PRIu64 " row%s", rows, tn_plural(rows));
    if (self->kept_rows < rows)
        size += fprintf(self->out, ", the first %d shown", ROWS_ON_A_TERMINAL);
    if (columns < self->result.count)
        size += fprintf(self->out, "; %zu of %zu columns", columns, self->result.count);
    const bool fits = (size_t)size + strlen("; )") + strlen(advice) <= room;
    if (self->kept_rows < rows || is_cut) fprintf(self->out, ";%c%s", fits ? ' ' : '\n', advice);
    fputc(')', self->out);
    set_style(self, PLAIN);
    fputc('\n', self->out);
}

static size_t terminal_width(const tn_output *output) {
    struct winsize window;
    bool is_known = ioctl(output->file.fd, TIOCGWINSZ, &window) == 0 && window.ws_col;
    return is_known ? window.ws_col : USUAL_TERMINAL_WIDTH;
}

static size_t sum_of_widths(const table_writer *self) {
    size_t sum = 0;
    for (size_t i = 0; i < self->result.count; i++) sum += self->widths[i];
    return sum;
}

static tn_status print_table(table_writer *self) {
    size_t columns = self->result.count, room = SIZE_MAX, uncut = sum_of_widths(self);
    if (self->output->is_terminal)
        columns = tn_fit_columns(self->widths, columns, room = terminal_width(self->output));
    print_header(self);
    TN_TRY(print_rows(self));
    print_footer(self, columns, sum_of_widths(self) < uncut, room);
    fflush(self->out);
    return self->status;
}

static ssize_t pass_on(void *writer, const char *bytes, size_t size) {
    table_writer *self = writer;
    if (self->status == TN_OK)
        self->status = tn_output_write_verbatim(self->output, (tn_text){bytes, size});
    return (ssize_t)size;
}

static tn_status finish(tn_writer *writer) {
    table_writer *self = (table_writer *)writer;
    TN_TRY(tn_tape_finish(&self->tape));
    self->out = fopencookie(self, "w", (cookie_io_functions_t){.write = pass_on});
    if (!self->out) return tn_fail(self->ctx, "cannot print the table: %s", strerror(errno));
    tn_status status = print_table(self);
    self->status = TN_STOP; /* after a failure, the rest of the buffer is dropped */
    fclose(self->out);
    return status;
}

static void destroy(tn_writer *writer) {
    table_writer *self = (table_writer *)writer;
    tn_buffer_free(self->ctx, &self->reader.loaded);
    tn_tape_destroy(&self->tape);
}

static bool wants_style(void) {
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_color && *no_color) && terminal && strcmp(terminal, "dumb") != 0;
}

tn_status tn_open_table_writer(tn_context *ctx, const tn_result *result, tn_output *output,
                               tn_writer **writer) {
    table_writer *self = TN_NEW(ctx, &ctx->arena, table_writer, 1);
    size_t *widths = TN_NEW(ctx, &ctx->arena, size_t, result->count);
    bool *has_text = TN_NEW(ctx, &ctx->arena, bool, result->count);
    if (!self || !widths || !has_text) return TN_FAILED;
    *self = (table_writer){
        .writer = {.sink = {begin, push, end}, .finish = finish, .destroy = destroy},
        .ctx = ctx,
        .result = *result,
        .output = output,
        .layout = tn_row_layout_of(result->schema, false),
        .most_rows = output->is_terminal ? ROWS_ON_A_TERMINAL : UINT64_MAX,
        .widths = widths,
        .has_text = has_text,
        .has_style = output->is_terminal && wants_style(),
    };
    for (size_t i = 0; i < result->count; i++)
        widths[i] = tn_clamp(tn_shown_width(name_of(self, i)), 1, WIDEST_COLUMN);
    *writer = &self->writer;
    /* The tape has the memory that a worker's output buffers would take. */
    return tn_tape_init(
        ctx, &self->tape,
        (tn_tape_settings){.layout = &self->layout,
                           .row_size =
                               tn_schema_width(result->schema) + (double)self->layout.fixed_size,
                           .memory = ctx->limits.output_buffers * ctx->limits.output_size,
                           .traffic = &self->traffic});
}
