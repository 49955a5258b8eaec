#include "io/csv/cuts.h"

#include "io/csv/block.h"

/* These functions return TN_STOP for a line that is too long. */
typedef struct {
    tn_csv_file file;
    tn_buffer buffer; /* a quote, and then the bytes that were read */
    tn_csv_block block;
} surveyor;

static tn_status read_bytes(surveyor *self, uint64_t offset, size_t size, char **bytes) {
    TN_TRY(tn_buffer_reserve(self->file.ctx, &self->buffer, size + 1));
    *self->buffer.data = '"';
    *bytes = self->buffer.data + 1;
    return tn_input_read_at(self->file.ctx, &self->file.input, *bytes, size, offset);
}

/* Whether a line starts at `at`, which is above 0. */
static bool starts_line(const char *bytes, size_t at) {
    return bytes[at - 1] == '\n' || (bytes[at - 1] == '\r' && bytes[at] != '\n');
}

/* Moves `*place` on to the start of a line, or the file's end. */
static tn_status align(surveyor *self, uint64_t *place) {
    const uint64_t end = self->file.input.size, most = *place + self->file.ctx->limits.record_size;
    while (*place < end) {
        if (*place > most) return TN_STOP;
        const size_t size = tn_min(TN_PAGE, end - *place);
        char *bytes;
        TN_TRY(read_bytes(self, *place - 1, size + 1, &bytes));
        for (size_t at = 1; at <= size; at++, ++*place)
            if (starts_line(bytes, at)) return TN_OK;
    }
    return TN_OK;
}

static tn_status read_lines(surveyor *self, uint64_t from, uint64_t to, char **bytes,
                            size_t *size) {
    const tn_limits *limits = &self->file.ctx->limits;
    for (size_t most = limits->chunk_size; most <= 4 * limits->record_size; most *= 2) {
        TN_TRY(read_bytes(self, from, *size = tn_min(most, to - from), bytes));
        if (from + *size < to)
            while (--*size && !starts_line(*bytes, *size)) continue;
        if (!*size) continue;
        if ((*bytes)[*size - 1] == '\r') (*bytes)[*size - 1] = '\n'; /* it is known to end one */
        return TN_OK;
    }
    return TN_STOP;
}

static tn_status follow_lines(surveyor *self, uint64_t offset, char *bytes, size_t size,
                              tn_csv_stretch *stretch) {
    const tn_csv_block *block = &self->block;
    bool *state = stretch->ends_in_quotes, outcome[2] = {false, true};
    if ((state[0] || state[1]) && memchr(bytes, '"', size)) {
        TN_TRY(tn_csv_block_index(&self->file, &self->block, bytes - 1, size + 1));
        outcome[true] = block->summary.ends_in_quotes;
        if (!stretch->next_record && state[true] && block->summary.whole_size) {
            size_t end = tn_csv_find(tn_csv_block_marks(block), TN_CSV_ENDS, 0, block->size);
            stretch->next_record = offset + end;
            stretch->lines_before = stretch->lines + tn_csv_block_line(block, end + 1);
        }
    }
    TN_TRY(tn_csv_block_index(&self->file, &self->block, bytes, size));
    outcome[false] = block->summary.ends_in_quotes;
    stretch->lines += block->summary.line_ends;
    state[0] = outcome[state[0]], state[1] = outcome[state[1]];
    return TN_OK;
}

static tn_status survey(surveyor *self, uint64_t first, uint64_t from, uint64_t to,
                        tn_csv_stretch *stretch) {
    if (from > first) TN_TRY(align(self, &from));
    if (to > first) TN_TRY(align(self, &to));
    stretch->start = from;
    for (size_t size; from < to; from += size) {
        char *bytes;
        TN_TRY(read_lines(self, from, to, &bytes, &size));
        TN_TRY(follow_lines(self, from, bytes, size, stretch));
    }
    return TN_OK;
}

tn_status tn_csv_survey_stretch(tn_context *ctx, const char *path, char delimiter, uint64_t first,
                                uint64_t from, uint64_t to, tn_csv_stretch *stretch) {
    surveyor self = {.file = {.ctx = ctx,
                              .scanner = tn_csv_scanner_at(0),
                              .dialect = {delimiter, delimiter, false}}};
    *stretch = (tn_csv_stretch){.ends_in_quotes = {false, true}};
    tn_status status = tn_input_reopen(ctx, &self.file.input, path);
    if (status == TN_OK) status = survey(&self, first, from, to, stretch);
    tn_input_close(ctx, &self.file.input);
    tn_buffer_free(ctx, &self.buffer);
    tn_buffer_free(ctx, &self.block.marks);
    stretch->is_too_long = status == TN_STOP;
    return status == TN_STOP ? TN_OK : status;
}
