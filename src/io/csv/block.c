#include "io/csv/block.h"

#include "base/match.h"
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
    size_t start = offset == file->data_offset
                       ? 0
                       : tn_csv_guess_record_start((tn_text){bytes->data, size},
                                                   file->dialect.delimiter, true);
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
    for (; from + 1 < text.size; from += 64) {
        const uint64_t ends = tn_match_anywhere(text.data + from, TN_BYTES_EQUAL, '\n') |
                              tn_match_anywhere(text.data + from, TN_BYTES_EQUAL, '\r');
        if (!ends) continue;
        const size_t at = from + (size_t)__builtin_ctzll(ends);
        if (at + 1 >= text.size) break;
        return at + 1 + (text.data[at] == '\r' && text.data[at + 1] == '\n');
    }
    return 0;
}

/* The first quote after the first line end tells whether that was within quotes. Doubled quotes
 * tell nothing. */
size_t tn_csv_guess_record_start(tn_text text, char delimiter, bool looks_far) {
    const size_t start = after_line_end(text, 0),
                 end = looks_far ? text.size : tn_min(start + GUESS_WINDOW, text.size);
    for (size_t from = start; start && from < end;) {
        const char *quote = memchr(text.data + from, '"', end - from);
        if (!quote) break;
        const size_t first = (size_t)(quote - text.data);
        for (from = first; from < text.size && text.data[from] == '"';) from++;
        if ((from - first) % 2 == 0 || from == text.size) continue;
        if (quote[-1] == delimiter || tn_csv_is_line_end(quote[-1])) break; /* it opens a field */
        if (text.data[from] == delimiter || tn_csv_is_line_end(text.data[from]))
            return after_line_end(text, from);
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
