#include "io/csv/parser.h"

#include "io/csv/frame.h"
#include "io/csv/line_at.h"
#include "io/csv/requote.h"

#define FIELDS_PER_BATCH 4096 /* so that their offsets stay in the first-level cache */

/* Whether a column is raw, in the dialect that blocks are indexed for. */
static bool is_for_result(const tn_scan_spec *spec, size_t index) {
    return spec->columns[index].form == TN_AS_OUTPUT && !spec->schema.fields[index].dialect;
}

tn_status tn_csv_parser_init(tn_csv_parser *parser, const tn_csv_file *file,
                             const tn_scan_spec *spec) {
    tn_context *ctx = file->ctx;
    parser->file = file;
    parser->spec = spec;
    parser->passes_over_faults = spec->sample_bytes > 0;
    for (size_t i = 0; file->nulls && file->dialect.bare_nulls && i < spec->schema.count; i++)
        parser->empties_nulls |= is_for_result(spec, i);
    parser->batch_rows = tn_clamp(FIELDS_PER_BATCH / file->column_count, 1, ctx->batch_rows);
    for (const char *byte = " \t\r\n"; *byte; byte++)
        parser->may_start_no_row[(uint8_t)*byte] = true;
    parser->may_start_no_row[(uint8_t)file->dialect.delimiter] = true;
    parser->ends = TN_NEW(ctx, &parser->arena, uint32_t,
                          parser->batch_rows * file->column_count + TN_CSV_LIST_SLACK);
    parser->odd_fields = TN_NEW(ctx, &parser->arena, bool, file->column_count);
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
    tn_buffer_free(parser->file->ctx, &parser->rejected.bytes);
    free_padded(parser);
    *parser = (tn_csv_parser){0};
}

static tn_text cells_at(const tn_csv_parser *parser, const char *bytes, size_t row, size_t first,
                        size_t cells) {
    const uint32_t *ends = parser->ends + row * parser->file->column_count + first;
    uint32_t start = first ? ends[-1] + 1 : parser->starts[row];
    return (tn_text){bytes + start, ends[cells - 1] - start};
}

/* As cells_at for every row. With `inspect`, tells whether any cell is other than its own value. */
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

static tn_status decode_values(tn_csv_parser *parser, size_t column, tn_text *values,
                               size_t count) {
    const char delimiter = parser->file->dialect.delimiter;
    for (size_t row = 0; row < count; row++) {
        tn_text *value = &values[row];
        if (value->size && (uint8_t)*value->data > '"' &&
            (uint8_t)value->data[value->size - 1] > ' ')
            continue;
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
        tn_text cell = cells_at(parser, bytes, row, column, 1);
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
            tn_text cell = cells_at(parser, bytes, row, field, 1);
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
                cells_at(parser, block->bytes, row, 0, parser->file->column_count).size;
        break;
    }
    return TN_OK;
}

/* Whether the output wants an empty field for this spelling of NULL. */
static bool is_left_out(const tn_csv_parser *parser, tn_text cell) {
    const tn_csv_file *file = parser->file;
    return parser->empties_nulls &&
           tn_csv_field_is_among(tn_csv_field_read_trimmed(cell, file->dialect.delimiter),
                                 file->nulls);
}

/* Writes a row's raw columns anew, requoting its odd fields. */
static tn_status rewrite_row(tn_csv_parser *parser, const char *bytes, size_t row) {
    const tn_csv_dialect dialect = parser->file->dialect;
    for (size_t index = 0; index < parser->spec->schema.count; index++) {
        tn_scan_column column = parser->spec->columns[index];
        if (!is_for_result(parser->spec, index) ||
            !memchr(parser->odd_fields + column.first, true, column.cells))
            continue;
        tn_text *value = (tn_text *)parser->vectors.columns[index].values + row;
        size_t room = tn_csv_written_size_max(value->size + column.cells);
        char *start = tn_arena_bytes(parser->file->ctx, &parser->rewritten, room), *to = start;
        if (!start) return TN_FAILED;
        for (size_t field = column.first; field < column.first + column.cells; field++) {
            tn_text cell = cells_at(parser, bytes, row, field, 1);
            if (!parser->odd_fields[field])
                to = tn_copy(to, cell);
            else if (!is_left_out(parser, cell))
                to = tn_csv_field_write(to, tn_csv_field_read(cell, dialect.delimiter),
                                        dialect.output_delimiter);
            *to++ = dialect.output_delimiter;
        }
        *value = (tn_text){start, (size_t)(to - start) - 1};
        parser->rewritten.used -= room - value->size;
    }
    return TN_OK;
}

static tn_status drop_quotes(tn_csv_parser *parser, const char *bytes, size_t row,
                             const tn_csv_needless_quotes *quotes) {
    for (size_t index = 0; quotes->count && index < parser->spec->schema.count; index++) {
        if (!is_for_result(parser->spec, index)) continue;
        tn_text *value = (tn_text *)parser->vectors.columns[index].values + row;
        char *to = tn_arena_bytes(parser->file->ctx, &parser->rewritten, value->size);
        if (!to) return TN_FAILED;
        *value = (tn_text){to, (size_t)(tn_csv_copy_requoted(to, bytes, *value, quotes) - to)};
    }
    return TN_OK;
}

static void mark_nulls_odd(tn_csv_parser *parser, const char *bytes, size_t row) {
    for (size_t index = 0; index < parser->spec->schema.count; index++) {
        tn_scan_column column = parser->spec->columns[index];
        if (!is_for_result(parser->spec, index)) continue;
        for (size_t field = column.first; field < column.first + column.cells; field++)
            parser->odd_fields[field] |=
                is_left_out(parser, cells_at(parser, bytes, row, field, 1));
    }
}

static tn_status mend_odd_rows(tn_csv_parser *parser, const tn_csv_block *block, size_t count) {
    const tn_csv_file *file = parser->file;
    const tn_csv_marks *marks = tn_csv_block_marks(block);
    const size_t width = file->column_count, last = parser->ends[count * width - 1];
    const bool only_requotes =
        file->dialect.delimiter != file->dialect.output_delimiter && !parser->empties_nulls;
    size_t odd = 0;
    for (size_t row = 0; row < count; row++) {
        const uint32_t *ends = parser->ends + row * width;
        if (odd <= parser->starts[row])
            odd = tn_csv_find(marks, TN_CSV_ODD, parser->starts[row], last);
        if (odd >= ends[width - 1] && !parser->empties_nulls) continue;
        tn_csv_needless_quotes quotes;
        if (only_requotes &&
            tn_csv_find_needless_quotes(block->bytes, marks, parser->starts[row], ends[width - 1],
                                        file->dialect.output_delimiter, &quotes)) {
            TN_TRY(drop_quotes(parser, block->bytes, row, &quotes));
            continue;
        }
        for (size_t field = 0; field < width; field++) {
            parser->odd_fields[field] = odd < ends[field];
            if (!parser->odd_fields[field]) continue;
            tn_text cell = cells_at(parser, block->bytes, row, field, 1);
            if (tn_csv_field_read(cell, file->dialect.delimiter).broken &&
                !parser->passes_over_faults)
                return tn_csv_fail_broken(file, tn_csv_line_at(file, block, parser->starts[row]),
                                          cell);
            odd = tn_csv_find(marks, TN_CSV_ODD, ends[field], last);
        }
        if (parser->empties_nulls) mark_nulls_odd(parser, block->bytes, row);
        TN_TRY(rewrite_row(parser, block->bytes, row));
    }
    return TN_OK;
}

static void change_delimiters(const tn_csv_parser *parser, char *bytes, size_t count) {
    const size_t width = parser->file->column_count;
    const char delimiter = parser->file->dialect.output_delimiter;
    const uint32_t *ends = parser->ends;
    for (size_t row = 0; row < count; row++, ends += width)
        for (size_t field = 0; field + 1 < width; field++) bytes[ends[field]] = delimiter;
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
    const tn_csv_dialect dialect = parser->file->dialect;
    TN_TRY(fill_columns(parser, block, count, false));
    if (dialect.delimiter != dialect.output_delimiter)
        change_delimiters(parser, block->bytes, count);
    if (block->summary.has_odd || parser->empties_nulls)
        TN_TRY(mend_odd_rows(parser, block, count));
    return TN_OK;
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
