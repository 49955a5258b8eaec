#include "io/csv/parser.h"

#include "io/csv/frame.h"
#include "io/csv/mend.h"

#define FIELDS_PER_BATCH 4096 /* so that their offsets stay in the first-level cache */

tn_status tn_csv_parser_init(tn_csv_parser *parser, const tn_csv_file *file,
                             const tn_scan_spec *spec) {
    tn_context *ctx = file->ctx;
    parser->file = file;
    parser->spec = spec;
    parser->passes_over_faults = spec->sample_bytes > 0;
    for (size_t i = 0; file->nulls && file->dialect.bare_nulls && i < spec->schema.count; i++)
        parser->empties_nulls |= tn_csv_is_for_result(spec, i);
    parser->batch_rows = tn_clamp(FIELDS_PER_BATCH / file->column_count, 1, ctx->batch_rows);
    for (const char *byte = " \t\r\n\xef"; *byte; byte++)
        parser->may_start_no_row[(uint8_t)*byte] = true;
    parser->may_start_no_row[(uint8_t)file->dialect.delimiter] = true;
    parser->ends = TN_NEW(ctx, &parser->arena, uint32_t,
                          parser->batch_rows * file->column_count + TN_CSV_LIST_SLACK);
    parser->odd_fields = TN_NEW(ctx, &parser->arena, tn_csv_odd_field, file->column_count + 1);
    if (!parser->ends || !parser->odd_fields) return TN_FAILED;
    return tn_vectors_init(ctx, &parser->arena, &parser->vectors, spec->schema);
}

static void free_padded(tn_csv_parser *parser) {
    tn_buffer_free(parser->file->ctx, &parser->padded_bytes);
    tn_buffer_free(parser->file->ctx, &parser->padded.marks);
}

void tn_csv_parser_destroy(tn_csv_parser *parser) {
    if (!parser->file) return;
    tn_arena_free(parser->file->ctx, &parser->arena);
    tn_arena_free(parser->file->ctx, &parser->rewritten);
    tn_buffer_free(parser->file->ctx, &parser->mended);
    tn_buffer_free(parser->file->ctx, &parser->rejected.bytes);
    free_padded(parser);
    *parser = (tn_csv_parser){0};
}

/* As tn_csv_cells_at for every row. With `inspect`, tells whether any cell is other than its own
 * value. */
static TN_ALWAYS_INLINE bool slice(const tn_csv_parser *parser, const char *bytes,
                                   tn_scan_column column, size_t count, tn_text *restrict values,
                                   bool inspect) {
    const size_t width = parser->file->column_count;
    const size_t start_step = column.first ? width : 1, past_separator = column.first != 0;
    const uint32_t *start = column.first ? parser->ends + column.first - 1 : parser->starts;
    const uint32_t *end = parser->ends + column.first + column.cells - 1;
    bool special = false;
    for (size_t row = 0; row < count; row++, start += start_step, end += width) {
        size_t from = *start + past_separator;
        values[row] = (tn_text){bytes + from, *end - from};
        /* Blanks and the quote are the bytes up to '"'. */
        if (inspect && TN_UNLIKELY(from == *end || (uint8_t)bytes[from] <= '"' ||
                                   (uint8_t)bytes[*end - 1] <= ' '))
            special = true;
    }
    return special;
}

/* Whether a short cell is some text without quotes, between two. */
static TN_ALWAYS_INLINE bool is_simply_quoted(tn_text cell) {
    const uint64_t ones = 0x0101010101010101;
    for (size_t at = 1; *cell.data == '"' && at < tn_min(cell.size, TN_SLACK); at += sizeof ones) {
        const uint64_t word = tn_load64(cell.data + at) ^ '"' * ones,
                       quotes = (word - ones) & ~word & ones << 7; /* the first is exact */
        if (quotes)
            return cell.size > 2 && at + (size_t)__builtin_ctzll(quotes) / 8 == cell.size - 1;
    }
    return false;
}

static tn_status decode_values(tn_csv_parser *parser, size_t column, tn_text *values,
                               size_t count) {
    const char delimiter = parser->file->dialect.delimiter;
    for (size_t row = 0; row < count; row++) {
        tn_text *value = &values[row];
        if (value->size && (uint8_t)*value->data > '"' &&
            (uint8_t)value->data[value->size - 1] > ' ')
            continue;
        if (is_simply_quoted(*value)) {
            *value = (tn_text){value->data + 1, value->size - 2};
            continue;
        }
        tn_csv_field field = tn_csv_field_read_trimmed(*value, delimiter);
        *value = field.text;
        if (field.escaped) {
            char *to = tn_arena_bytes(parser->file->ctx, &parser->rewritten, value->size);
            if (!to) return TN_FAILED;
            *value = (tn_text){to, (size_t)(tn_csv_field_value(to, field) - to)};
        }
        if (!value->size) tn_vectors_set_null(&parser->vectors, column, row);
    }
    return TN_OK;
}

static void mark_nulls(tn_csv_parser *parser, size_t column, tn_text *values, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (!tn_csv_field_is_among((tn_csv_field){.text = values[row]}, parser->file->nulls))
            continue;
        values[row].size = 0;
        tn_vectors_set_null(&parser->vectors, column, row);
    }
}

static void restore_blanks(const tn_csv_parser *parser, const char *bytes, size_t column,
                           tn_text *values, size_t count) {
    for (size_t row = 0; row < count; row++) {
        tn_text cell = tn_csv_cells_at(parser, bytes, row, column, 1);
        if (values[row].size && !tn_csv_field_read(cell, parser->file->dialect.delimiter).quoted)
            values[row] = cell;
    }
}

static char *write_cell(const tn_csv_file *file, tn_dialect dialect, tn_text cell, char *to) {
    const char delimiter = file->dialect.delimiter;
    if (dialect.bare_nulls &&
        tn_csv_field_is_among(tn_csv_field_read_trimmed(cell, delimiter), file->nulls))
        return to;
    tn_csv_field field = tn_csv_field_read(cell, delimiter);
    bool stays = dialect.delimiter == delimiter && field.quoted && field.text.size + 2 == cell.size;
    return stays ? tn_copy(to, cell) : tn_csv_field_write(to, field, dialect.delimiter);
}

/* Writes a raw column anew for a second output, whose dialect the block was not indexed for. */
static tn_status write_in_dialect(tn_csv_parser *parser, const char *bytes, tn_scan_column column,
                                  tn_dialect dialect, tn_text *values, size_t count) {
    const tn_csv_file *file = parser->file;
    const char foreign =
        (char)(dialect.delimiter == file->dialect.delimiter ? '"' : dialect.delimiter);
    for (size_t row = 0; row < count; row++) {
        const tn_text all = values[row];
        const bool is_plain = !(dialect.bare_nulls && file->nulls) &&
                              !memchr(all.data, '"', all.size) &&
                              !memchr(all.data, foreign, all.size);
        size_t room = tn_csv_written_size_max(all.size + column.cells);
        char *start = tn_arena_bytes(file->ctx, &parser->rewritten, room), *to = start;
        if (!start) return TN_FAILED;
        for (size_t field = column.first; field < column.first + column.cells; field++) {
            tn_text cell = tn_csv_cells_at(parser, bytes, row, field, 1);
            to = is_plain ? tn_copy(to, cell) : write_cell(file, dialect, cell, to);
            *to++ = dialect.delimiter;
        }
        values[row] = (tn_text){start, (size_t)(to - start) - 1};
        parser->rewritten.used -= room - values[row].size;
    }
    return TN_OK;
}

static tn_status fill_column(tn_csv_parser *parser, const tn_csv_block *block, size_t index,
                             size_t count) {
    tn_scan_column column = parser->spec->columns[index];
    void *values = tn_vectors_fill(&parser->vectors, index);
    switch (column.form) {
    case TN_AS_OUTPUT: {
        const tn_dialect *own = parser->spec->schema.fields[index].dialect;
        slice(parser, block->bytes, column, count, values, false);
        return own ? write_in_dialect(parser, block->bytes, column, *own, values, count) : TN_OK;
    }
    case TN_AS_VALUE:
    case TN_AS_SPELLING: {
        bool is_special = slice(parser, block->bytes, column, count, values, true);
        if (is_special) TN_TRY(decode_values(parser, index, values, count));
        if (parser->file->nulls) mark_nulls(parser, index, values, count);
        if (is_special && column.form == TN_AS_SPELLING)
            restore_blanks(parser, block->bytes, column.first, values, count);
        break;
    }
    case TN_AS_OFFSET:
        for (size_t row = 0; row < count; row++)
            ((uint64_t *)values)[row] = block->offset + parser->starts[row];
        break;
    case TN_AS_SIZE:
        for (size_t row = 0; row < count; row++)
            ((uint64_t *)values)[row] =
                tn_csv_cells_at(parser, block->bytes, row, 0, parser->file->column_count).size;
        break;
    }
    return TN_OK;
}

/* Fills the columns that are places, or those that are not. */
static tn_status fill_columns(tn_csv_parser *parser, const tn_csv_block *block, size_t count,
                              bool places) {
    for (size_t column = 0; column < parser->spec->schema.count; column++)
        if (tn_is_place(parser->spec->columns[column].form) == places)
            TN_TRY(fill_column(parser, block, column, count));
    return TN_OK;
}

static tn_status fill_cells(tn_csv_parser *parser, const tn_csv_block *block, size_t count) {
    TN_TRY(fill_columns(parser, block, count, false));
    return tn_csv_mend(parser, block, count);
}

static tn_status fill_padded_cells(tn_csv_parser *parser, const tn_csv_block *block, size_t count) {
    uint32_t starts[TN_BATCH_ROWS];
    memcpy(starts, parser->starts, count * sizeof *starts);
    TN_TRY(tn_csv_pad_rows(parser, block, count));
    TN_TRY(fill_cells(parser, &parser->padded, count));
    memcpy(parser->starts, starts, count * sizeof *starts);
    return TN_OK;
}

tn_status tn_csv_parse(tn_csv_parser *parser, const tn_csv_block *block, size_t *at,
                       tn_batch *batch) {
    tn_context *ctx = parser->file->ctx;
    *batch = (tn_batch){.columns = parser->vectors.columns};
    tn_arena_reset(ctx, &parser->rewritten);
    if (parser->padded_bytes.capacity > ctx->limits.output_size) free_padded(parser);
    if (*at >= block->summary.whole_size) return TN_OK;
    tn_csv_frame frame;
    TN_TRY(tn_csv_frame_rows(parser, block, at, &frame));
    if (!frame.count) return TN_OK;
    TN_TRY(fill_columns(parser, block, frame.count, true));
    TN_TRY((frame.has_short_rows ? fill_padded_cells : fill_cells)(parser, block, frame.count));
    batch->count = frame.count;
    return TN_OK;
}
