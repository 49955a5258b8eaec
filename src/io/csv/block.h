/* block.h: a text input, and a stretch of it that starts a record, with its index. */
#ifndef TN_CSV_BLOCK_H
#define TN_CSV_BLOCK_H

#include "io/csv/field.h"
#include "io/csv/repeat.h"
#include "io/input.h"

typedef struct {
    tn_context *ctx;
    tn_input input;
    const tn_csv_scanner *scanner;
    tn_csv_dialect dialect;
    const tn_csv_null *nulls;
    const char *encoding;
    size_t decoding_memory;
    bool is_ragged, keeps_rejects, names_are_given;
    size_t column_count; /* the fields of a regular row */
    size_t named_count;  /* the table's columns; any others come of delimiters that end the lines */
    tn_csv_fingerprint header;
    uint64_t data_offset, data_line; /* where the records after the header start */
} tn_csv_file;

typedef struct {
    char *bytes;
    size_t size; /* only the summary's whole_size of it is records */
    tn_csv_summary summary;
    tn_buffer marks;
    uint64_t offset, line; /* of the first byte, in the input */
} tn_csv_block;

static inline const tn_csv_marks *tn_csv_block_marks(const tn_csv_block *block) {
    return (const tn_csv_marks *)block->marks.data;
}

TN_CHECKED tn_status tn_csv_block_index(const tn_csv_file *file, tn_csv_block *block, char *bytes,
                                        size_t size);

/* Reads and indexes the `number`th of `count` stretches of a seekable file, each of at most `size`
 * bytes, from where a record probably starts. */
TN_CHECKED tn_status tn_csv_block_sample(const tn_csv_file *file, tn_csv_block *block,
                                         tn_buffer *bytes, size_t number, size_t count,
                                         size_t size);

/* The line that the byte `at` is on. Takes a pass over the bytes before it. */
uint64_t tn_csv_block_line(const tn_csv_block *block, size_t at);

/* Whether the record at `bytes`, whose end is indexed, is only blanks and delimiters. */
bool tn_csv_is_no_row(const char *bytes, char delimiter);

/* Where a record probably starts, in bytes cut from anywhere; 0 if there is no line end. Slack
 * follows them. Only with `looks_far` does it notice the end of a long quoted cell. */
size_t tn_csv_guess_record_start(tn_text text, char delimiter, bool looks_far);

/* These fail, naming the line. */
tn_status tn_csv_fail_too_long(const tn_csv_file *file, uint64_t line, bool in_quotes);
tn_status tn_csv_fail_unclosed(const tn_csv_file *file, uint64_t line);
tn_status tn_csv_fail_broken(const tn_csv_file *file, uint64_t line, tn_text field);

#endif
