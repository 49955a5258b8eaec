#include "io/csv/block.h"

#include "base/text.h"

#define GUESS_WINDOW (4 * TN_KIB)

tn_status tn_csv_block_index(const tn_csv_file *file, tn_csv_block *block, char *bytes,
                             size_t size) {
    block->summary = (tn_csv_summary){0};
    TN_TRY(tn_buffer_reserve(file->ctx, &block->marks, tn_csv_marks_size(size)));
    block->bytes = bytes;
    block->size = size;
    block->summary = file->scanner->index((tn_text){bytes, size}, file->dialect,
                                          (tn_csv_marks *)block->marks.data);
    return TN_OK;
}

/* A stretch lies at an arbitrary place in its share of the file. Were the places regular, those of
 * two sorted inputs would coincide. They depend on the size alone, so that plans repeat. */
tn_status tn_csv_block_sample(const tn_csv_file *file, tn_csv_block *block, tn_buffer *bytes,
                              size_t number, size_t count, size_t size) {
    uint64_t share = (file->input.size - file->data_offset) / count;
    size = tn_min(size, share);
    uint64_t arbitrary = (file->input.size + number) * 0x9e3779b97f4a7c15;
    uint64_t offset = file->data_offset + number * share + (arbitrary >> 16) % (share - size + 1);
    /* Rows that were added later, and so differ from the rest, are at the end. */
    if (number && number + 1 == count) offset = file->input.size - size;
    TN_TRY(tn_buffer_reserve(file->ctx, bytes, size));
    TN_TRY(tn_input_read_at(file->ctx, &file->input, bytes->data, size, offset));
    size_t start =
        offset == file->data_offset
            ? 0
            : tn_csv_guess_record_start((tn_text){bytes->data, size}, file->dialect.delimiter);
    return tn_csv_block_index(file, block, bytes->data + start, size - start);
}

uint64_t tn_csv_block_line(const tn_csv_block *block, size_t at) {
    bool after_cr = at > 0 && block->bytes[at - 1] == '\r';
    return block->line + tn_csv_count_line_ends((tn_text){block->bytes, at}) + after_cr;
}

bool tn_csv_is_no_row(const char *bytes, char delimiter) {
    while (*bytes == delimiter || tn_csv_is_blank(*bytes, delimiter)) bytes++;
    return tn_csv_is_line_end(*bytes);
}

static size_t after_line_end(tn_text text, size_t from) {
    for (size_t at = from; at + 1 < text.size; at++)
        if (tn_csv_is_line_end(text.data[at]))
            return at + 1 + (text.data[at] == '\r' && text.data[at + 1] == '\n');
    return 0;
}

size_t tn_csv_guess_record_start(tn_text text, char delimiter) {
    size_t start = after_line_end(text, 0);
    for (size_t from = start; start && from < start + GUESS_WINDOW;) {
        const char *quote = memchr(text.data + from, '"', tn_min(text.size - from, GUESS_WINDOW));
        if (!quote || quote + 1 == text.data + text.size) break;
        if (quote[-1] == delimiter || tn_csv_is_line_end(quote[-1])) break; /* it opens a field */
        from = (size_t)(quote - text.data) + 1;
        if (quote[1] == delimiter || tn_csv_is_line_end(quote[1])) /* the line end was quoted */
            return after_line_end(text, from);
        from += quote[1] == '"';
    }
    return start;
}

tn_status tn_csv_fail_too_long(const tn_csv_file *file, uint64_t line, bool in_quotes) {
    size_t limit = file->ctx->limits.record_size;
    return tn_fail_at(file->ctx, file->input.name, line,
                      "this record is longer than %s, the limit%s%s", tn_size_text(limit).text,
                      limit < TN_MAX_RECORD ? " at 1/32 of --memory" : "",
                      in_quotes ? "; is a quote in it never closed?" : "");
}

tn_status tn_csv_fail_unclosed(const tn_csv_file *file, uint64_t line) {
    return tn_fail_at(file->ctx, file->input.name, line, "a quote in this record is never closed");
}

tn_status tn_csv_fail_broken(const tn_csv_file *file, uint64_t line, tn_text field) {
    return tn_fail_at(file->ctx, file->input.name, line,
                      "text follows a closing quote in the field %s; a quote is left unclosed, or "
                      "one within quotes is not doubled",
                      tn_excerpt(field).text);
}
