/* Only a field that the index marks as odd is read and written by itself. What lies between such
 * fields is copied in bulk, and for another delimiter loses its quotes, none of which it needs. */
#include "io/csv/mend.h"

#include "io/csv/line_at.h"

#define ROOM_STEP (64 * TN_KIB)

typedef struct {
    tn_csv_parser *parser;
    const tn_csv_block *block;
    bool drops_quotes;
    char *to, *limit;
} mender;

static void change_delimiters(const tn_csv_parser *parser, char *bytes, size_t count) {
    const size_t width = parser->file->column_count;
    const char delimiter = parser->file->dialect.output_delimiter;
    const uint32_t *ends = parser->ends;
    for (size_t row = 0; row < count; row++, ends += width)
        for (size_t field = 0; field + 1 < width; field++) bytes[ends[field]] = delimiter;
}

/* Lists a row's fields that have an odd byte, of which `*odd` is the next, or spell a NULL that the
 * output leaves out. The list ends with a field past the last. */
static TN_ALWAYS_INLINE tn_status list_odd_fields(const mender *self, size_t row, size_t *odd,
                                                  size_t last) {
    const tn_csv_parser *parser = self->parser;
    const tn_csv_file *file = parser->file;
    const tn_csv_marks *marks = tn_csv_block_marks(self->block);
    const char delimiter = file->dialect.delimiter;
    const size_t width = file->column_count;
    const uint32_t *ends = parser->ends + row * width;
    tn_csv_odd_field *listed = parser->odd_fields;
    for (size_t field = 0; field < width; field++) {
        if (!parser->empties_nulls) {
            if (*odd >= ends[width - 1]) break;
            while (ends[field] <= *odd) field++;
        }
        const tn_text cell = tn_csv_cells_at(parser, self->block->bytes, row, field, 1);
        const bool is_odd = *odd < ends[field];
        if (is_odd) {
            const char byte = self->block->bytes[*odd];
            *odd = tn_csv_find(marks, TN_CSV_ODD, *odd + 1, last);
            *listed =
                (tn_csv_odd_field){field, cell,
                                   .only_lacks_quotes = byte == file->dialect.output_delimiter &&
                                                        *cell.data != '"' && *odd >= ends[field]};
            if (!listed->only_lacks_quotes) listed->read = tn_csv_field_read(cell, delimiter);
            if (listed->read.broken && !parser->passes_over_faults)
                return tn_csv_fail_broken(
                    file, tn_csv_line_at(file, self->block, parser->starts[row]), cell);
            if (*odd < ends[field]) *odd = tn_csv_find(marks, TN_CSV_ODD, ends[field], last);
        }
        const bool is_left_out =
            parser->empties_nulls &&
            tn_csv_field_is_among(tn_csv_field_read_trimmed(cell, delimiter), file->nulls);
        if (is_left_out) *listed = (tn_csv_odd_field){field, cell, .read = {.text = tn_no_text()}};
        listed += is_odd || is_left_out;
    }
    listed->number = width;
    return TN_OK;
}

static tn_status renew_room(mender *self, size_t size) {
    tn_csv_parser *parser = self->parser;
    tn_context *ctx = parser->file->ctx;
    if (!self->to && size <= ROOM_STEP) {
        TN_TRY(tn_buffer_reserve(ctx, &parser->mended, size = ROOM_STEP));
        self->to = parser->mended.data;
    } else {
        size = tn_round_up(size, ROOM_STEP); /* so that the budget can reuse it */
        if (!(self->to = tn_arena_bytes(ctx, &parser->rewritten, size))) return TN_FAILED;
    }
    self->limit = self->to + size;
    return TN_OK;
}

static TN_ALWAYS_INLINE char *copy_regular(const mender *self, char *to, const char *from,
                                           const char *end) {
    const tn_text text = {from, (size_t)(end - from)};
    return self->drops_quotes ? self->parser->file->scanner->drop_quotes(to, text)
                              : tn_copy(to, text);
}

static TN_ALWAYS_INLINE char *write_odd(char *to, const tn_csv_odd_field *odd, char delimiter) {
    if (!odd->only_lacks_quotes) return tn_csv_field_write(to, odd->read, delimiter);
    *to++ = '"';
    to = tn_copy(to, odd->cell);
    *to++ = '"';
    return to;
}

static TN_ALWAYS_INLINE tn_status mend_row(mender *self, size_t row) {
    const tn_csv_parser *parser = self->parser;
    for (size_t index = 0; index < parser->spec->schema.count; index++) {
        if (!tn_csv_is_for_result(parser->spec, index)) continue;
        const tn_scan_column column = parser->spec->columns[index];
        const tn_csv_odd_field *odd = parser->odd_fields;
        while (odd->number < column.first) odd++;
        if (!self->drops_quotes && odd->number >= column.first + column.cells) continue;

        tn_text *value = (tn_text *)parser->vectors.columns[index].values + row;
        const size_t room = tn_csv_written_size_max(value->size + column.cells);
        if (!self->to || room > (size_t)(self->limit - self->to)) TN_TRY(renew_room(self, room));
        const char *from = value->data;
        char *to = self->to;
        for (; odd->number < column.first + column.cells; odd++) {
            to = copy_regular(self, to, from, odd->cell.data);
            to = write_odd(to, odd, parser->file->dialect.output_delimiter);
            from = odd->cell.data + odd->cell.size;
        }
        to = copy_regular(self, to, from, value->data + value->size);
        *value = (tn_text){self->to, (size_t)(to - self->to)};
        self->to = to;
    }
    return TN_OK;
}

tn_status tn_csv_mend(tn_csv_parser *parser, const tn_csv_block *block, size_t count) {
    const tn_csv_file *file = parser->file;
    const bool converts = file->dialect.delimiter != file->dialect.output_delimiter;
    mender self = {parser, block, .drops_quotes = converts && block->summary.has_quotes};
    if (converts) change_delimiters(parser, block->bytes, count);
    if (!self.drops_quotes && !block->summary.has_odd && !parser->empties_nulls) return TN_OK;

    const size_t last = parser->ends[count * file->column_count - 1];
    size_t odd = block->summary.has_odd ? 0 : last;
    for (size_t row = 0; row < count; row++) {
        if (odd <= parser->starts[row])
            odd = tn_csv_find(tn_csv_block_marks(block), TN_CSV_ODD, parser->starts[row], last);
        TN_TRY(list_odd_fields(&self, row, &odd, last));
        if (self.drops_quotes || parser->odd_fields->number < file->column_count)
            TN_TRY(mend_row(&self, row));
    }
    return TN_OK;
}
