#include "io/csv/header.h"

#include "io/csv/field.h"

#include <ctype.h>
#include <strings.h>

#define FIRST_PEEK (32 * TN_KIB)
#define RECORDS_SEARCHED 100
#define RECORDS_KEPT 300
#define LEAST_ROWS_UNDER_TITLE 2

typedef struct {
    size_t start, end; /* without its line end */
    size_t next;       /* where the record after it starts */
    size_t fields, filled;
} record;

/* The header as it would be with one delimiter. */
typedef struct {
    char delimiter;
    record header; /* without fields if there is no whole record */
    bool has_keys;
    bool agrees;         /* the record after it has as many fields */
    bool under_title;    /* found without keys */
    size_t first_start;  /* of the first record, which may be a title */
    size_t doubtful_key; /* if not 0, the start of a later record that has the keys */
} candidate;

static tn_csv_field field_at(const tn_csv_file *file, const tn_csv_block *block, const record *in,
                             size_t *at) {
    size_t end = tn_csv_find(tn_csv_block_marks(block), TN_CSV_SEPARATORS, *at, in->end);
    tn_text bytes = {block->bytes + *at, end - *at};
    *at = end + 1;
    return tn_csv_field_read(bytes, file->dialect.delimiter);
}

/* The first record from `at` on that is not blank; one without fields if there is none. */
static record record_at(const tn_csv_file *file, const tn_csv_block *block, size_t at) {
    for (size_t size = block->summary.whole_size; at < size;) {
        size_t end = tn_csv_find(tn_csv_block_marks(block), TN_CSV_ENDS, at, size);
        record found = {.start = at, .end = end, .next = end + 1};
        at = found.next;
        if (tn_csv_is_no_row(block->bytes + found.start, file->dialect.delimiter)) continue;
        found.end -= block->bytes[end - 1] == '\r';
        for (size_t from = found.start; from <= found.end; found.fields++)
            found.filled += tn_csv_trim(field_at(file, block, &found, &from).text, 0).size > 0;
        return found;
    }
    return (record){0};
}

static bool holds_keys(const tn_csv_file *file, const tn_csv_block *block, const record *line,
                       const tn_csv_options *options) {
    for (size_t key = 0; key < options->key_count; key++) {
        bool held = false;
        for (size_t at = line->start; !held && at <= line->end;) {
            tn_text name = tn_csv_trim(field_at(file, block, line, &at).text, 0);
            held = name.size == strlen(options->keys[key]) &&
                   strncasecmp(name.data, options->keys[key], name.size) == 0;
        }
        if (!held) return false;
    }
    return true;
}

static bool holds_only_names(const tn_csv_file *file, const tn_csv_block *block,
                             const record *line) {
    for (size_t at = line->start; at <= line->end;) {
        tn_text name = tn_csv_trim(field_at(file, block, line, &at).text, 0);
        if (!name.size || isdigit((unsigned char)*name.data)) return false;
    }
    return true;
}

/* Beyond doubt, a title has a single cell to a line, and stands above several names and rows that
 * all agree with them. One of two cells is not enough: that may be a header that lacks a name. */
static void pass_over_title(const tn_csv_file *file, const tn_csv_block *block, candidate *found) {
    record header = found->header;
    for (int seen = 0; header.filled == 1 && header.fields != 2 && seen < RECORDS_SEARCHED; seen++)
        header = record_at(file, block, header.next);
    if (header.start == found->header.start || header.fields < 2 ||
        !holds_only_names(file, block, &header))
        return;
    int rows = 0;
    for (record row = record_at(file, block, header.next); row.fields && rows < RECORDS_SEARCHED;
         row = record_at(file, block, row.next), rows++)
        if (row.fields != header.fields) return;
    found->under_title = rows >= LEAST_ROWS_UNDER_TITLE;
    if (found->under_title) found->header = header;
}

static candidate consider(const tn_csv_file *file, const tn_csv_block *block,
                          const tn_csv_options *options) {
    record line = record_at(file, block, 0);
    candidate found = {
        .delimiter = file->dialect.delimiter, .header = line, .first_start = line.start};
    size_t most_filled_above = 0;
    for (int seen = 0; line.fields && seen < RECORDS_SEARCHED; seen++) {
        if (options->no_header || holds_keys(file, block, &line, options)) {
            found.has_keys = seen == 0 || line.filled > most_filled_above;
            if (found.has_keys) found.header = line;
            if (!found.has_keys) found.doubtful_key = line.start;
            break;
        }
        most_filled_above = tn_max(most_filled_above, line.filled);
        line = record_at(file, block, line.next);
    }
    if (options->finds_title && !options->no_header) pass_over_title(file, block, &found);
    size_t next_fields = record_at(file, block, found.header.next).fields;
    found.agrees = found.header.fields > 1 && (!next_fields || next_fields == found.header.fields);
    return found;
}

static bool is_better(const candidate *a, const candidate *b) {
    if (a->under_title != b->under_title) return a->under_title ? !b->agrees : a->agrees;
    if (a->has_keys != b->has_keys) return a->has_keys;
    if (a->has_keys && a->header.start != b->header.start) return a->header.start < b->header.start;
    if (a->agrees != b->agrees) return a->agrees;
    return a->header.fields > b->header.fields;
}

static tn_status index_with(tn_csv_file *file, tn_csv_block *block, char delimiter) {
    file->dialect = (tn_csv_dialect){.delimiter = delimiter, .output_delimiter = delimiter};
    return tn_csv_block_index(file, block, block->bytes, block->size);
}

/* Leaves the block indexed with the best candidate's delimiter. */
static tn_status choose(tn_csv_file *file, tn_csv_block *block, const tn_csv_options *options,
                        candidate *best) {
    const char *extension = strrchr(file->input.name, '.');
    const char *delimiters = options->delimiter ? (char[]){options->delimiter, '\0'}
                             : extension && strcasecmp(extension, ".tsv") == 0 ? "\t,;|"
                                                                               : ",\t;|";
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        bool first = delimiter == delimiters;
        if (!first && !memchr(block->bytes, *delimiter, block->size)) continue;
        TN_TRY(index_with(file, block, *delimiter));
        candidate found = consider(file, block, options);
        if (first || is_better(&found, best)) *best = found;
    }
    return file->dialect.delimiter == best->delimiter ? TN_OK
                                                      : index_with(file, block, best->delimiter);
}

static tn_status refuse_other_formats(const tn_csv_file *file) {
    static const struct {
        const char *magic, *advice;
    } formats[] = {
        {"\x1f\x8b", "gzip-compressed; pipe it in with zcat"},
        {"\x28\xb5\x2f\xfd", "zstd-compressed; pipe it in with zstdcat"},
        {"PK\x03\x04", "a workbook or zip archive; save the table as CSV"},
        {"\xd0\xcf\x11\xe0", "a workbook; save the table as CSV"},
        {"PAR1\x15", "Parquet; convert it to CSV"},
        {"\xff\xfe", "UTF-16 text; pipe it in with iconv -f UTF-16 -t UTF-8"},
        {"\xfe\xff", "UTF-16 text; pipe it in with iconv -f UTF-16 -t UTF-8"},
    };
    const tn_input *input = &file->input;
    for (size_t i = 0; i < TN_COUNT(formats); i++) {
        size_t size = strlen(formats[i].magic);
        if (input->head_size >= size && memcmp(input->head.data, formats[i].magic, size) == 0)
            return tn_fail(file->ctx, "%s: this file is %s", input->name, formats[i].advice);
    }
    return TN_OK;
}

/* Points the block at the head, after a byte-order mark and the lines to skip. */
static void view_head(const tn_input *input, size_t skip, tn_csv_block *block) {
    char *head = input->head.data;
    size_t size = input->head_size;
    size_t at = size >= 3 && memcmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (block->line = 1; block->line <= skip && at < size; at++)
        block->line +=
            head[at] == '\n' || (head[at] == '\r' && at + 1 < size && head[at + 1] != '\n');
    if (input->head_is_all) head[size++] = '\n';
    block->bytes = head + at;
    block->size = size - at;
    block->offset = at;
}

static tn_status find_header(tn_csv_file *file, const tn_csv_options *options, tn_csv_block *block,
                             candidate *best) {
    tn_context *ctx = file->ctx;
    tn_input *input = &file->input;
    /* More of a stream is read ahead, so that a small one is known to be small. */
    size_t size = input->seekable ? FIRST_PEEK : ctx->limits.memory / 64;
    for (size = tn_min(size, TN_MIB);; size = tn_min(2 * size, ctx->limits.record_size)) {
        TN_TRY(tn_input_peek(ctx, input, size));
        TN_TRY(refuse_other_formats(file));
        view_head(input, options->skip, block);
        TN_TRY(choose(file, block, options, best));
        bool at_limit = size >= ctx->limits.record_size;
        bool has_row = record_at(file, block, best->header.next).fields > 0;
        if (best->header.fields && (has_row || input->head_is_all || at_limit)) return TN_OK;
        if (!input->head_is_all && !at_limit) continue;

        uint64_t line = tn_csv_block_line(block, block->summary.whole_size);
        if (!input->head_is_all)
            return tn_csv_fail_too_long(file, line, block->summary.ends_in_quotes);
        if (block->summary.ends_in_quotes) return tn_csv_fail_unclosed(file, line);
        return tn_fail(ctx, "%s: the file is empty%s, so it has no %s", input->name,
                       options->skip ? " after the skipped lines" : "",
                       options->no_header ? "columns" : "header");
    }
}

static tn_status name_columns(const tn_csv_file *file, const tn_csv_block *block,
                              const record *line, tn_table_column *columns) {
    tn_context *ctx = file->ctx;
    if (memchr(block->bytes + line->start, '\0', line->end - line->start))
        return tn_fail(ctx, "%s: the header holds NUL bytes, so this is binary or UTF-16, not CSV",
                       file->input.name);
    for (size_t at = line->start, column = 0; column < line->fields; column++) {
        tn_csv_field field = field_at(file, block, line, &at);
        if (field.broken)
            return tn_csv_fail_broken(file, tn_csv_block_line(block, line->start), field.text);
        field.text = tn_csv_trim(field.text, 0);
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

static tn_status keep_value(const tn_csv_file *file, tn_csv_field field, tn_table_column *column) {
    if (!field.quoted) field.text = tn_csv_trim(field.text, file->dialect.delimiter);
    if (!field.text.size) return TN_OK;
    char *value = tn_arena_bytes(file->ctx, &file->ctx->arena, field.text.size);
    if (!value) return TN_FAILED;
    ((tn_text *)column->first_values)[column->first_count++] =
        (tn_text){value, (size_t)(tn_csv_field_value(value, field) - value)};
    return TN_OK;
}

/* Past the first row it stays within the first peek, so a file and a pipe give the same values. */
static tn_status keep_first_values(const tn_csv_file *file, const tn_csv_block *block,
                                   const record *header, tn_table_column *columns) {
    size_t most = tn_clamp(FIRST_PEEK / header->fields, 1, RECORDS_KEPT);
    tn_text *values = TN_NEW(file->ctx, &file->ctx->arena, tn_text, most * header->fields);
    if (!values) return TN_FAILED;
    for (size_t column = 0; column < header->fields; column++)
        columns[column].first_values = values + column * most;
    record line = record_at(file, block, header->next);
    for (size_t seen = 0; line.fields == header->fields && seen < most; seen++) {
        if (seen && block->offset + line.next >= FIRST_PEEK) break;
        for (size_t at = line.start, column = 0; column < line.fields; column++)
            TN_TRY(keep_value(file, field_at(file, block, &line, &at), &columns[column]));
        line = record_at(file, block, line.next);
    }
    return TN_OK;
}

/* Returns the mean size of a row, and shares it among the columns as the first rows do. */
static double measure_rows(const tn_csv_file *file, const tn_csv_block *block, const record *header,
                           tn_table_column *columns) {
    size_t size = block->summary.whole_size, rows = 0, measured = 0;
    for (size_t at = header->next; at < size; rows++)
        at = tn_csv_find(tn_csv_block_marks(block), TN_CSV_ENDS, at, size) + 1;
    rows -= rows && file->input.head_is_all && tn_csv_is_line_end(block->bytes[size - 2]);
    double row_size = (double)tn_max(size - header->next, 1) / (double)tn_max(rows, 1);

    record line = record_at(file, block, header->next);
    for (int seen = 0; line.fields == header->fields && seen < RECORDS_SEARCHED; seen++) {
        for (size_t at = line.start, column = 0; column < line.fields; column++) {
            size_t start = at;
            field_at(file, block, &line, &at);
            columns[column].width += (double)(at - start);
            measured += at - start;
        }
        line = record_at(file, block, line.next);
    }
    for (size_t column = 0; column < header->fields; column++)
        columns[column].width *= row_size / (double)tn_max(measured, 1);
    return row_size;
}

static tn_status read_header(tn_csv_file *file, const tn_csv_options *options, tn_csv_block *block,
                             tn_csv_header *header) {
    candidate best = {0};
    TN_TRY(find_header(file, options, block, &best));
    const record *line = &best.header;
    header->columns = TN_NEW(file->ctx, &file->ctx->arena, tn_table_column, line->fields);
    if (!header->columns) return TN_FAILED;
    TN_TRY(name_columns(file, block, line, header->columns));
    if (options->no_header) {
        best.header.next = line->start;
        TN_TRY(number_columns(file->ctx, line->fields, header->columns));
    }
    if (options->keeps_first_values) TN_TRY(keep_first_values(file, block, line, header->columns));
    header->row_size = measure_rows(file, block, line, header->columns);
    header->findings = (tn_csv_findings){
        .delimiter = best.delimiter,
        .header_line = tn_csv_block_line(block, line->start),
        .has_title = line->start != best.first_start,
        .doubtful_header_line = best.doubtful_key ? tn_csv_block_line(block, best.doubtful_key) : 0,
    };
    file->column_count = line->fields;
    file->data_offset = tn_min(block->offset + line->next, file->input.head_size);
    file->data_line = tn_csv_block_line(block, line->next);
    tn_input_start_at(file->ctx, &file->input, file->data_offset);
    return TN_OK;
}

tn_status tn_csv_read_header(tn_csv_file *file, const tn_csv_options *options,
                             tn_csv_header *header) {
    tn_csv_block block = {0};
    tn_status status = read_header(file, options, &block, header);
    tn_buffer_free(file->ctx, &block.marks);
    return status;
}
