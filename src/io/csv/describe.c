#include "io/csv/describe.h"

#include "io/csv/columns.h"

/* What a stream is taken to hold while its end is out of sight. */
#define ASSUMED_STREAM_BYTES (128 * TN_MIB)

#define RECORDS_MEASURED 100

/* The first rows of a large file may be unlike the rest, so it is looked into at several places. */
#define SAMPLED_FROM TN_MIB
#define STRETCHES 16
#define STRETCH_SIZE (4 * TN_KIB)
#define RECORDS_PER_STRETCH 2
#define ROWS_BY_CHANCE 4 /* how far the stretches' count may be off when rows are long */

static tn_status keep_value(const tn_csv_file *file, tn_arena *arena, tn_text bytes,
                            tn_table_column *column) {
    tn_csv_field field = tn_csv_field_read_trimmed(bytes, file->dialect.delimiter);
    if (!field.text.size || tn_csv_field_is_among(field, file->nulls)) return TN_OK;
    char *value = tn_arena_bytes(file->ctx, arena, field.text.size);
    if (!value) return TN_FAILED;
    ((tn_text *)column->first_values)[column->first_count++] =
        (tn_text){value, (size_t)(tn_csv_field_value(value, field) - value)};
    return TN_OK;
}

static bool may_be_row(const tn_csv_file *file, const tn_csv_record *line) {
    return file->is_ragged
               ? line->filled <= file->named_count
               : line->fields >= file->named_count && line->fields <= file->column_count;
}

/* Past the first row it stays within the first peek, so a file and a pipe give the same values. */
static tn_status keep_first_values(const tn_csv_file *file, const tn_csv_header *header,
                                   tn_arena *arena, tn_table_column *columns) {
    const tn_csv_block *block = &header->block;
    const size_t count = file->named_count;
    size_t most = tn_clamp(TN_CSV_FIRST_PEEK / count, 1, TN_CSV_FIRST_VALUES);
    tn_text *values = TN_NEW(file->ctx, arena, tn_text, most * count);
    if (!values) return TN_FAILED;
    for (size_t column = 0; column < count; column++)
        columns[column].first_values = values + column * most;
    tn_csv_record line = tn_csv_record_at(file, block, header->line.next);
    for (size_t seen = 0; line.fields && seen < most; seen++) {
        if (seen && line.next >= TN_CSV_FIRST_PEEK) break;
        size_t cells = may_be_row(file, &line) ? tn_min(line.fields, count) : 0;
        for (size_t at = line.start, column = 0; column < cells; column++)
            TN_TRY(keep_value(file, arena, tn_csv_next_field(block, &line, &at), &columns[column]));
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
        if (!line.fields) return;
        size_t cells = may_be_row(file, &line) ? tn_min(line.fields, file->named_count) : 0;
        double weight = as_shares ? 1 / (double)(line.end - line.start + 1) : 1;
        for (size_t at = line.start, column = 0; column < cells; column++)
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
    return (file->is_ragged ? ends : tn_min(ends, separators / file->named_count)) + lost_its_start;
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

/* A stretch from within a long quoted cell would pass for many short rows. */
static bool has_long_rows_of_many_lines(const tn_csv_block *first, double row_size) {
    return row_size > (double)STRETCH_SIZE / 2 &&
           2 * (double)first->size < row_size * (double)first->summary.line_ends;
}

static tn_status measure_rows(const tn_csv_file *file, const tn_csv_header *header,
                              tn_csv_description *found) {
    found->row_size = first_rows_size(file, &header->block, header->line.next);
    const bool is_sampled = file->input.seekable &&
                            file->input.size - file->data_offset > SAMPLED_FROM &&
                            !has_long_rows_of_many_lines(&header->block, found->row_size);
    add_widths(file, &header->block, header->line.next, is_sampled, found->columns);
    if (is_sampled) TN_TRY(sample_rows(file, found));
    double total = 0;
    for (size_t i = 0; i < file->named_count; i++) total += found->columns[i].width;
    for (size_t i = 0; total > 0 && i < file->named_count; i++)
        found->columns[i].width *= found->row_size / total;
    return TN_OK;
}

bool tn_csv_expected_size(const tn_csv_file *file, size_t *bytes) {
    size_t size = (size_t)tn_input_expected_size(&file->input);
    bool is_known = size || file->input.head_is_all;
    *bytes = is_known ? size - tn_min(file->data_offset, size) : ASSUMED_STREAM_BYTES;
    return is_known;
}

tn_status tn_csv_describe(const tn_csv_file *file, const tn_csv_options *options,
                          const tn_csv_header *header, tn_arena *arena, tn_csv_description *found) {
    tn_csv_names names;
    TN_TRY(tn_csv_name_columns(file, options, header, arena, &names));
    *found = (tn_csv_description){.columns = TN_NEW(file->ctx, arena, tn_table_column, names.count),
                                  .column_count = names.count};
    if (!found->columns) return TN_FAILED;
    for (size_t i = 0; i < names.count; i++)
        found->columns[i] = (tn_table_column){.name = names.items[i], .type = TN_TEXT};
    /* They are all that the planner can learn of a stream's order. */
    if (options->keeps_first_values || !file->input.seekable)
        TN_TRY(keep_first_values(file, header, arena, found->columns));
    found->size_is_known = tn_csv_expected_size(file, &found->bytes);
    return measure_rows(file, header, found);
}
