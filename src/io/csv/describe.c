#include "io/csv/describe.h"

#define RECORDS_KEPT 300
#define RECORDS_MEASURED 100

/* The first rows of a large file may be unlike the rest, so it is looked into at several places. */
#define SAMPLED_FROM TN_MIB
#define STRETCHES 16
#define STRETCH_SIZE (4 * TN_KIB)
#define RECORDS_PER_STRETCH 2
#define ROWS_BY_CHANCE 4 /* how far the stretches' count may be off when rows are long */

static tn_status name_columns(const tn_csv_file *file, const tn_csv_block *block,
                              const tn_csv_record *line, tn_table_column *columns) {
    tn_context *ctx = file->ctx;
    if (memchr(block->bytes + line->start, '\0', line->end - line->start))
        return tn_fail(ctx, "%s: the header holds NUL bytes, so this is binary or UTF-16, not CSV",
                       file->input.name);
    for (size_t at = line->start, column = 0; column < line->fields; column++) {
        tn_csv_field field = tn_csv_next_name(file, block, line, &at);
        if (field.broken)
            return tn_csv_fail_broken(file, tn_csv_block_line(block, line->start), field.text);
        char *name = tn_arena_bytes(ctx, &ctx->arena, field.text.size + 1);
        if (!name) return TN_FAILED;
        *tn_csv_field_value(name, field) = '\0';
        columns[column] = (tn_table_column){.name = name, .type = TN_TEXT};
    }
    return TN_OK;
}

static tn_status number_columns(tn_context *ctx, size_t count, tn_table_column *columns) {
    for (size_t column = 0; column < count; column++)
        if (!(columns[column].name = tn_arena_printf(ctx, &ctx->arena, "column%zu", column + 1)))
            return TN_FAILED;
    return TN_OK;
}

static tn_status keep_value(const tn_csv_file *file, tn_text bytes, tn_table_column *column) {
    tn_csv_field field = tn_csv_field_read_trimmed(bytes, file->dialect.delimiter);
    if (!field.text.size || tn_csv_field_is_among(field, file->nulls)) return TN_OK;
    char *value = tn_arena_bytes(file->ctx, &file->ctx->arena, field.text.size);
    if (!value) return TN_FAILED;
    ((tn_text *)column->first_values)[column->first_count++] =
        (tn_text){value, (size_t)(tn_csv_field_value(value, field) - value)};
    return TN_OK;
}

/* Past the first row it stays within the first peek, so a file and a pipe give the same values. */
static tn_status keep_first_values(const tn_csv_file *file, const tn_csv_block *block,
                                   const tn_csv_record *header, tn_table_column *columns) {
    size_t most = tn_clamp(TN_CSV_FIRST_PEEK / header->fields, 1, RECORDS_KEPT);
    tn_text *values = TN_NEW(file->ctx, &file->ctx->arena, tn_text, most * header->fields);
    if (!values) return TN_FAILED;
    for (size_t column = 0; column < header->fields; column++)
        columns[column].first_values = values + column * most;
    tn_csv_record line = tn_csv_record_at(file, block, header->next);
    for (size_t seen = 0; line.fields == header->fields && seen < most; seen++) {
        if (seen && line.next >= TN_CSV_FIRST_PEEK) break;
        for (size_t at = line.start, column = 0; column < line.fields; column++)
            TN_TRY(keep_value(file, tn_csv_next_field(block, &line, &at), &columns[column]));
        line = tn_csv_record_at(file, block, line.next);
    }
    return TN_OK;
}

/* Adds the sizes of some rows' fields to the columns' widths. With `as_shares` each row adds 1 in
 * all, which suits rows that were found by their place in the file, and so by their size. */
static void add_widths(const tn_csv_file *file, const tn_csv_block *block, size_t from,
                       bool as_shares, tn_table_column *columns) {
    for (int left = as_shares ? RECORDS_PER_STRETCH : RECORDS_MEASURED; left > 0; left--) {
        tn_csv_record line = tn_csv_record_at(file, block, from);
        if (line.fields != file->column_count) return;
        double weight = as_shares ? 1 / (double)(line.end - line.start + 1) : 1;
        for (size_t at = line.start, column = 0; column < line.fields; column++)
            columns[column].width +=
                weight * (double)(tn_csv_next_field(block, &line, &at).size + 1);
        from = line.next;
    }
}

static double first_rows_size(const tn_csv_file *file, const tn_csv_block *block, size_t from) {
    size_t size = block->summary.whole_size, rows = 0;
    for (size_t at = from; at < size; rows++)
        at = tn_csv_find(tn_csv_block_marks(block), TN_CSV_ENDS, at, size) + 1;
    rows -= rows && file->input.head_is_all && tn_csv_is_line_end(block->bytes[size - 2]);
    return (double)tn_max(size - from, 1) / (double)tn_max(rows, 1);
}

/* Lines with too few fields, blank ones or those of a long quoted cell, do not count in full. */
static size_t rows_ending_in(const tn_csv_file *file, const tn_csv_block *stretch) {
    const tn_csv_marks *marks = tn_csv_block_marks(stretch);
    size_t ends = 0, separators = 0;
    for (size_t i = 0; i * 64 < stretch->summary.whole_size; i++) {
        ends += (size_t)__builtin_popcountll(marks[i].bits[TN_CSV_ENDS]);
        separators += (size_t)__builtin_popcountll(marks[i].bits[TN_CSV_SEPARATORS]);
    }
    bool lost_its_start = stretch->size < STRETCH_SIZE;
    return tn_min(ends, separators / file->column_count) + lost_its_start;
}

/* Moves the first rows' size as far as the stretches demand. */
static tn_status sample_rows(const tn_csv_file *file, tn_csv_description *found) {
    tn_csv_block stretch = {0};
    tn_buffer bytes = {0};
    tn_status status = TN_OK;
    double rows = 0, size = STRETCHES * STRETCH_SIZE;
    for (size_t i = 0; i < STRETCHES; i++) {
        status = tn_csv_block_sample(file, &stretch, &bytes, i, STRETCHES, STRETCH_SIZE);
        if (status != TN_OK) break;
        rows += (double)rows_ending_in(file, &stretch);
        add_widths(file, &stretch, 0, true, found->columns);
    }
    tn_buffer_free(file->ctx, &bytes);
    tn_buffer_free(file->ctx, &stretch.marks);
    double expected = size / found->row_size;
    if (expected > rows + ROWS_BY_CHANCE || expected < rows - ROWS_BY_CHANCE)
        found->row_size = size / (rows > 0 ? rows : 1);
    return status;
}

static tn_status measure_rows(const tn_csv_file *file, const tn_csv_header *header,
                              tn_csv_description *found) {
    bool is_large = file->input.seekable && file->input.size - file->data_offset > SAMPLED_FROM;
    found->row_size = first_rows_size(file, &header->block, header->line.next);
    add_widths(file, &header->block, header->line.next, is_large, found->columns);
    if (is_large) TN_TRY(sample_rows(file, found));
    double total = 0;
    for (size_t i = 0; i < file->column_count; i++) total += found->columns[i].width;
    for (size_t i = 0; total > 0 && i < file->column_count; i++)
        found->columns[i].width *= found->row_size / total;
    return TN_OK;
}

tn_status tn_csv_describe(const tn_csv_file *file, const tn_csv_options *options,
                          const tn_csv_header *header, tn_csv_description *found) {
    found->columns = TN_NEW(file->ctx, &file->ctx->arena, tn_table_column, file->column_count);
    if (!found->columns) return TN_FAILED;
    TN_TRY(name_columns(file, &header->block, &header->line, found->columns));
    if (options->no_header) TN_TRY(number_columns(file->ctx, file->column_count, found->columns));
    if (options->keeps_first_values)
        TN_TRY(keep_first_values(file, &header->block, &header->line, found->columns));
    return measure_rows(file, header, found);
}
