#include "io/csv/columns.h"

#include "io/csv/looks.h"

#define KINDS_OF_CONTROL_IN_NOISE 16
#define LEAST_ROWS_FOR_A_HABIT 2

static tn_status read_names(const tn_csv_file *file, const tn_csv_block *block,
                            const tn_csv_record *line, size_t count, tn_arena *arena,
                            tn_csv_names *names) {
    const char **items = TN_NEW(file->ctx, arena, const char *, count);
    if (!items) return TN_FAILED;
    for (size_t at = line->start, column = 0; column < count; column++) {
        tn_csv_field field = tn_csv_next_name(file, block, line, &at);
        if (field.broken)
            return tn_csv_fail_broken(file, tn_csv_block_line(block, line->start), field.text);
        char *name = tn_arena_bytes(file->ctx, arena, field.text.size + 1);
        if (!name) return TN_FAILED;
        *tn_csv_field_value(name, field) = '\0';
        items[column] = name;
    }
    *names = (tn_csv_names){items, count};
    return TN_OK;
}

tn_status tn_csv_split_names(const tn_csv_file *like, const char *text, tn_csv_names *names) {
    tn_context *ctx = like->ctx;
    const tn_csv_file file = {
        ctx, {.name = "--names"}, like->scanner, .dialect = {',', ',', false}};
    char *bytes = tn_arena_printf(ctx, &ctx->arena, "%s\n", text);
    if (!bytes) return TN_FAILED;
    tn_csv_block block = {.line = 1};
    tn_status status = tn_csv_block_index(&file, &block, bytes, strlen(bytes));
    if (status == TN_OK) {
        tn_csv_record line = tn_csv_record_at(&file, &block, 0);
        status =
            line.fields && line.next == block.size && line.filled == line.fields
                ? read_names(&file, &block, &line, line.fields, &ctx->arena, names)
                : tn_fail_misuse(ctx, "--names takes names with commas between, not \"%s\"", text);
    }
    tn_buffer_free(ctx, &block.marks);
    return status;
}

tn_csv_first_line tn_csv_role_of(const tn_csv_file *file, const tn_csv_options *options,
                                 const tn_csv_block *block, const tn_csv_record *line) {
    const tn_csv_names given = options->given_names;
    if (options->no_header) return TN_CSV_FIRST_ROW;
    if (options->has_header || !given.count) return TN_CSV_HEADER;
    if (line->used != given.count) return TN_CSV_FIRST_ROW;
    bool repeats_names = true;
    for (size_t at = line->start, i = 0; repeats_names && i < given.count; i++)
        repeats_names = tn_csv_field_equals(tn_csv_next_name(file, block, line, &at),
                                            tn_text_of(given.items[i]), true);
    if (repeats_names) return TN_CSV_HEADER;
    bool is_header = !options->skip && tn_csv_holds_only_names(file, block, line) &&
                     tn_csv_heads_figures(file, block, line);
    return is_header ? TN_CSV_OTHER_NAMES : TN_CSV_FIRST_ROW;
}

/* The most fields that the first rows use, from `least` up to `most`. */
static size_t widest_row(const tn_csv_file *file, const tn_csv_header *header, size_t least,
                         size_t most) {
    for (size_t at = header->line.next; least < most;) {
        tn_csv_record row = tn_csv_first_row_at(file, &header->block, at);
        if (!row.fields) break;
        if (row.fields <= most) least = tn_max(least, row.used);
        at = row.next;
    }
    return least;
}

/* Whether the first rows all have one empty field more than the columns. In only some of them, it
 * may be the last cell, pushed along by a delimiter that should have been quoted. */
static bool rows_end_in_delimiter(const tn_csv_file *file, const tn_csv_header *header) {
    size_t rows = 0;
    for (size_t at = header->line.next;; rows++) {
        tn_csv_record row = tn_csv_first_row_at(file, &header->block, at);
        if (!row.fields) return rows >= LEAST_ROWS_FOR_A_HABIT;
        if (row.fields == file->column_count + 1 && row.used <= file->named_count)
            at = row.next;
        else
            return row.fields != file->column_count && rows >= LEAST_ROWS_FOR_A_HABIT;
    }
}

void tn_csv_count_columns(tn_csv_file *file, const tn_csv_options *options,
                          const tn_csv_header *header) {
    const size_t fields = header->line.fields, used = header->line.used;
    const size_t given = options->given_names.count;
    if (given) {
        file->named_count = given;
        file->column_count = used <= given && fields > given ? fields : given;
    } else if (options->no_header) {
        file->named_count = file->is_ragged ? widest_row(file, header, fields, SIZE_MAX) : fields;
        file->column_count = file->named_count;
    } else {
        file->named_count = widest_row(file, header, used, fields);
        file->column_count = fields;
    }
    file->column_count += rows_end_in_delimiter(file, header);
}

/* Whether the first bytes are as varied as packed data is, under a line that is not plain names. */
static bool is_noise(const tn_csv_block *block, tn_text line, size_t fields) {
    bool is_plain = fields > 1;
    for (size_t i = 0; i < line.size; i++) is_plain &= line.data[i] >= ' ' && line.data[i] <= '~';
    uint32_t controls = 0;
    for (size_t i = 0; !is_plain && i < tn_min(block->size, TN_KIB); i++)
        if ((unsigned char)block->bytes[i] < ' ') controls |= 1U << block->bytes[i];
    return __builtin_popcount(controls) >= KINDS_OF_CONTROL_IN_NOISE;
}

static tn_status refuse_binary(const tn_csv_file *file, const tn_csv_header *header) {
    const tn_text line = {header->block.bytes + header->line.start,
                          header->line.end - header->line.start};
    size_t zeros[2] = {0};
    for (size_t i = 0; i < line.size; i++) zeros[i % 2] += !line.data[i];
    /* UTF-16 without a byte-order mark has a zero beside each ASCII character. */
    if (!zeros[0] != !zeros[1] && 4 * (zeros[0] + zeros[1]) > line.size && !file->encoding)
        return tn_fail(file->ctx, "%s: this file looks like UTF-16 text; give --encoding utf-16%s",
                       file->input.name, zeros[0] ? "be" : "le");
    if (!zeros[0] && !zeros[1] && !is_noise(&header->block, line, header->line.fields))
        return TN_OK;
    return tn_fail(file->ctx,
                   "%s: this file starts with %s, so it is binary, not CSV; export the table as "
                   "CSV, or if it is text, give its --encoding",
                   file->input.name, zeros[0] || zeros[1] ? "NUL bytes" : "control characters");
}

/* Objects, or the bracket that is alone on the first line where they are indented. */
static bool is_json(const tn_csv_header *header) {
    const char *line = header->block.bytes + header->line.start;
    const size_t brackets = strspn(line, "[{ ");
    return (*line == '[' || *line == '{') &&
           (line[brackets] == '"' || tn_csv_is_line_end(line[brackets]));
}

tn_status tn_csv_name_columns(const tn_csv_file *file, const tn_csv_options *options,
                              const tn_csv_header *header, tn_arena *arena, tn_csv_names *names) {
    const tn_csv_record *line = &header->line;
    TN_TRY(refuse_binary(file, header));
    *names = options->given_names;
    if (names->count) return TN_OK;
    if (!options->no_header && is_json(header))
        return tn_fail(file->ctx, "%s: this file looks like JSON; convert it to CSV",
                       file->input.name);
    if (!options->no_header)
        return read_names(file, &header->block, line, file->named_count, arena, names);
    const char **items = TN_NEW(file->ctx, arena, const char *, file->named_count);
    if (!items) return TN_FAILED;
    for (size_t i = 0; i < file->named_count; i++)
        if (!(items[i] = tn_arena_printf(file->ctx, arena, "column%zu", i + 1))) return TN_FAILED;
    *names = (tn_csv_names){items, file->named_count};
    return TN_OK;
}
