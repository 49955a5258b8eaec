#include "io/csv/chunks.h"

void tn_csv_chunker_init(tn_csv_chunker *chunker, tn_csv_file *file, size_t chunk_size) {
    *chunker = (tn_csv_chunker){
        .file = file,
        .chunk_size = chunk_size,
        .next_offset = file->data_offset,
        .rest_offset = file->data_offset,
        .rest_line = file->data_line,
    };
}

void tn_csv_chunker_destroy(tn_csv_chunker *chunker) {
    tn_buffer_free(chunker->file->ctx, &chunker->rest);
}

tn_status tn_csv_chunk_claim(tn_csv_chunker *chunker, tn_csv_chunk *chunk, bool *claimed) {
    tn_context *ctx = chunker->file->ctx;
    tn_input *input = &chunker->file->input;
    *claimed = false;
    if (chunker->all_claimed) return TN_OK;
    TN_TRY(tn_buffer_reserve(ctx, &chunk->bytes, chunker->chunk_size + 1));
    chunk->offset = chunker->next_offset;
    if (input->seekable) {
        chunk->size = tn_min(chunker->chunk_size, input->size - chunk->offset);
        chunk->is_last = chunk->offset + chunk->size == input->size;
    } else {
        TN_TRY(chunker->ahead ? tn_read_ahead_take(chunker->ahead, &chunk->bytes, &chunk->size)
                              : tn_input_read(ctx, input, chunk->bytes.data, chunker->chunk_size,
                                              &chunk->size));
        chunk->is_last = chunk->size < chunker->chunk_size;
    }
    chunk->number = chunker->claimed++;
    chunker->next_offset += chunk->size;
    chunker->all_claimed = chunk->is_last;
    *claimed = true;
    return TN_OK;
}

/* The part that needs no other chunk. `*guess` stays 0 if there is no body. */
static tn_status index_body(const tn_csv_chunker *chunker, tn_csv_chunk *chunk, size_t *guess) {
    const tn_csv_file *file = chunker->file;
    char *bytes = chunk->bytes.data;
    if (file->input.seekable)
        TN_TRY(tn_input_read_at(file->ctx, &file->input, bytes, chunk->size, chunk->offset));
    if (chunk->is_last && (!chunk->size || bytes[chunk->size - 1] != '\n'))
        bytes[chunk->size++] = '\n';
    *guess = tn_csv_guess_record_start((tn_text){bytes, chunk->size}, file->dialect.delimiter,
                                       chunker->has_guessed_wrong);
    if (!*guess) return TN_OK;
    return tn_csv_block_index(file, &chunk->body, bytes + *guess, chunk->size - *guess);
}

static tn_status extend_rest(tn_csv_chunker *chunker, const char *bytes, size_t size) {
    TN_TRY(tn_buffer_grow(chunker->file->ctx, &chunker->rest, chunker->rest_size + size + 1,
                          chunker->rest_size));
    memcpy(chunker->rest.data + chunker->rest_size, bytes, size);
    chunker->rest_size += size;
    return TN_OK;
}

/* Indexes the rest and the chunk's first `guess` bytes, and keeps them if they end a record. */
static tn_status prove_guess(tn_csv_chunker *chunker, tn_csv_chunk *chunk, size_t guess,
                             bool *proved) {
    size_t rest_size = chunker->rest_size;
    TN_TRY(extend_rest(chunker, chunk->bytes.data, guess));
    size_t size = chunker->rest_size;
    if (chunk->bytes.data[guess - 1] == '\r') chunker->rest.data[size++] = '\n';
    TN_TRY(tn_csv_block_index(chunker->file, &chunk->seam, chunker->rest.data, size));
    *proved = chunk->seam.summary.whole_size == size;
    if (*proved) return TN_OK;
    chunker->rest_size = rest_size;
    chunker->has_guessed_wrong = true;
    return TN_OK;
}

/* Makes what follows the records of `last`, the chunk's last block, the new rest. */
static tn_status leave_rest(tn_csv_chunker *chunker, tn_csv_chunk *chunk,
                            const tn_csv_block *last) {
    tn_buffer spare = chunk->seam_bytes;
    chunk->seam_bytes = chunker->rest;
    chunker->rest = spare;
    size_t whole = last->summary.whole_size;
    tn_text rest = {last->bytes + whole, last->size - whole};
    chunker->rest_size = chunker->rest_searched = 0;
    chunker->rest_offset = last->offset + whole;
    chunker->rest_line = last->line + last->summary.line_ends - tn_csv_count_line_ends(rest);
    return extend_rest(chunker, rest.data, rest.size);
}

/* The part that is done in chunk order. */
static tn_status stitch(tn_csv_chunker *chunker, tn_csv_chunk *chunk, size_t guess) {
    const tn_csv_file *file = chunker->file;
    tn_csv_block *seam = &chunk->seam, *body = &chunk->body, *last = body;
    size_t limit = file->ctx->limits.record_size, total = chunker->rest_size + chunk->size;
    seam->offset = chunker->rest_offset;
    seam->line = chunker->rest_line;

    /* A long record is searched again only when it has doubled, which keeps the time linear. */
    bool due = chunk->is_last || total >= 2 * chunker->rest_searched || total > limit;
    bool proved = false;
    if (due && guess) TN_TRY(prove_guess(chunker, chunk, guess, &proved));
    if (proved) {
        body->offset = chunk->offset + guess;
        body->line = seam->line + seam->summary.line_ends;
    } else {
        body->summary.whole_size = 0;
        last = seam;
        TN_TRY(extend_rest(chunker, chunk->bytes.data, chunk->size));
        if (!due) return TN_OK;
        TN_TRY(tn_csv_block_index(file, seam, chunker->rest.data, total));
    }

    size_t first_size = tn_csv_find(tn_csv_block_marks(seam), TN_CSV_ENDS, 0, seam->size);
    if (first_size > limit) {
        seam->summary.whole_size = body->summary.whole_size = 0;
        return tn_csv_fail_too_long(file, seam->line,
                                    first_size == seam->size && seam->summary.ends_in_quotes);
    }
    if (seam->summary.whole_size)
        TN_TRY(leave_rest(chunker, chunk, last));
    else
        chunker->rest_searched = total;
    return chunk->is_last && chunker->rest_size ? tn_csv_fail_unclosed(file, chunker->rest_line)
                                                : TN_OK;
}

tn_status tn_csv_chunk_cut(tn_csv_chunker *chunker, tn_csv_chunk *chunk) {
    const tn_limits *limits = &chunker->file->ctx->limits;
    chunk->seam.summary.whole_size = chunk->body.summary.whole_size = 0;
    size_t guess = 0;
    tn_status status = index_body(chunker, chunk, &guess);

    tn_counter_await(&chunker->turn, chunk->number);
    if (chunker->broken) status = TN_FAILED;
    uint64_t line = chunker->rest_line;
    if (status == TN_OK) status = stitch(chunker, chunk, guess);
    chunker->broken = status != TN_OK;
    if (chunker->broken && chunker->rest_line == line) /* nothing was proved */
        chunk->seam.summary.whole_size = chunk->body.summary.whole_size = 0;

    /* The budget has room for one long record at a time, so the others wait until it is through. */
    chunk->holds_turn = chunk->seam.summary.whole_size > tn_ordinary_record_size(limits);
    if (!chunk->holds_turn) tn_counter_raise(&chunker->turn);
    return status;
}

void tn_csv_chunk_give_up(tn_csv_chunker *chunker, const tn_csv_chunk *chunk) {
    tn_counter_await(&chunker->turn, chunk->number);
    chunker->broken = true;
    tn_counter_raise(&chunker->turn);
}

static void free_seam(tn_context *ctx, tn_csv_chunk *chunk) {
    tn_buffer_free(ctx, &chunk->seam_bytes);
    tn_buffer_free(ctx, &chunk->seam.marks);
}

void tn_csv_chunk_release(tn_csv_chunker *chunker, tn_csv_chunk *chunk) {
    tn_context *ctx = chunker->file->ctx;
    if (chunk->holds_turn || chunk->seam.marks.capacity > ctx->limits.output_size)
        free_seam(ctx, chunk);
    if (chunk->holds_turn) tn_counter_raise(&chunker->turn);
}

void tn_csv_chunk_free(tn_context *ctx, tn_csv_chunk *chunk) {
    free_seam(ctx, chunk);
    tn_buffer_free(ctx, &chunk->bytes);
    tn_buffer_free(ctx, &chunk->body.marks);
}
