#include "io/csv/origin.h"

static TN_VECTORISED size_t count_record_ends(const tn_csv_block *block, size_t from, size_t to) {
    size_t count = 0;
    for (; from < to; from = (from | 63) + 1) {
        uint64_t bits = tn_csv_block_marks(block)[from / 64].bits[TN_CSV_ENDS] >> from % 64;
        count += (size_t)__builtin_popcountll(to - from < 64 ? bits << (64 - (to - from)) : bits);
    }
    return count;
}

/* Between the starts of two records. */
static size_t count_lines(const tn_csv_origin *self, size_t from, size_t to) {
    const tn_csv_block *block = self->block;
    if (self->breaks == TN_BREAKS_END_RECORDS || from == to)
        return count_record_ends(block, from, to);
    return tn_csv_count_line_ends((tn_text){block->bytes + from, to - from}) +
           (block->bytes[to - 1] == '\r');
}

static void find_lines(const tn_origin *origin, size_t count, uint64_t *lines) {
    tn_csv_origin *self = (tn_csv_origin *)origin;
    const tn_csv_block *block = self->block;
    const uint32_t *starts = self->parser->starts;
    if (self->breaks == TN_BREAKS_UNKNOWN)
        self->breaks =
            count_record_ends(block, 0, block->summary.whole_size) == block->summary.line_ends
                ? TN_BREAKS_END_RECORDS
                : TN_BREAKS_IN_QUOTES;
    self->lines_before += count_lines(self, self->at, *starts);
    self->at = *starts;
    const uint64_t first = block->line + self->lines_before;
    const bool one_each = count_lines(self, *starts, starts[count - 1]) == count - 1;
    for (size_t row = 0; row < count; row++) lines[row] = first + row;
    for (size_t row = 1; !one_each && row < count; row++)
        lines[row] = lines[row - 1] + count_lines(self, starts[row - 1], starts[row]);
}

tn_csv_origin tn_csv_origin_of(const tn_csv_parser *parser, const tn_csv_block *block) {
    return (tn_csv_origin){{parser->file->input.name, find_lines}, parser, .block = block};
}
