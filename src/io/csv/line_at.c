#include "io/csv/line_at.h"

#define STEP (16 * TN_KIB)

static uint64_t line_of_record(const tn_csv_file *file, uint64_t offset) {
    char bytes[STEP + TN_SLACK];
    uint64_t line = file->data_line;
    bool after_cr = false; /* which ends a line itself unless an LF comes next */
    for (uint64_t at = file->data_offset; at < offset; at += STEP) {
        size_t size = tn_min(offset - at, STEP);
        if (tn_input_read_at(file->ctx, &file->input, bytes, size, at) != TN_OK) break;
        line += tn_csv_count_line_ends((tn_text){bytes, size}) + (after_cr && *bytes != '\n');
        after_cr = bytes[size - 1] == '\r';
    }
    return line + after_cr;
}

uint64_t tn_csv_line_at(const tn_csv_file *file, const tn_csv_block *block, size_t at) {
    return tn_csv_block_line(block, at) + (block->line ? 0 : line_of_record(file, block->offset));
}
