#include "io/arrow/input.h"

#include "io/arrow/gather.h"
#include "io/arrow/schema.h"
#include "io/arrow/table.h"

#include <math.h>
#include <stdlib.h>

#define SHORT_STREAM TN_MIB
#define CHUNK_OVERHEAD 256 /* bytes, for each column */
#define ASSUMED_STREAM_BYTES (128 * TN_MIB)

#define MORSELS_PER_WORKER 3 /* each becomes an array, which has its price for the reader too */
#define MOST_MORSELS_PER_WORKER                                                                    \
    256 /* for the sake of a large result, which may be overestimated                              \
         */
#define LEAST_MORSEL_ROWS 4096
#define LEAST_TRIAL_MORSEL_ROWS (24 * TN_KIB) /* fewer are joined before a thread has started */
#define SAMPLE_STRETCHES 64

struct tn_arrow_input {
    tn_context *ctx;
    tn_arena arena; /* holds this too */
    const char *name;
    struct ArrowArrayStream stream; /* released at its end */
    tn_arrow_type rows;
    tn_arrow_held *held;  /* all the chunks, or else the first few */
    double *sizes, bytes; /* of those: by column, and in all */
    bool is_whole, is_spent;
};

typedef struct {
    tn_table table;
    tn_arrow_input *input;
    size_t morsel_rows;
} input_table;

static tn_status pull(tn_arrow_input *input, struct ArrowArray *chunk) {
    *chunk = (struct ArrowArray){0};
    if (!input->stream.release) return TN_OK;
    TN_TRY(tn_arrow_pull(input->ctx, input->name, &input->stream, &input->rows, chunk));
    if (!chunk->release) input->stream.release(&input->stream), input->stream.release = NULL;
    return TN_OK;
}

/* Whether a chunk is the last shows only when the next is asked for, so two are always taken. */
static tn_status hold(tn_arrow_input *input, double most_bytes) {
    const tn_arrow_type *rows = &input->rows;
    while (!input->is_whole && (input->held->count < 2 || input->bytes <= most_bytes)) {
        struct ArrowArray chunk;
        TN_TRY(pull(input, &chunk));
        if ((input->is_whole = !chunk.release)) break;
        TN_TRY(tn_arrow_held_add(input->ctx, input->held, &chunk));
        for (size_t i = 0; i < rows->child_count; i++) {
            const struct ArrowArray *array = chunk.children[i];
            double size = (double)tn_arrow_size(&rows->children[i], array) *
                          ((double)chunk.length / (double)array->length);
            input->sizes[i] += size;
            input->bytes += size + CHUNK_OVERHEAD;
        }
    }
    return TN_OK;
}

static tn_status begin(tn_arrow_input *input, const char *name, bool in_memory) {
    tn_context *ctx = input->ctx;
    if (!(input->name = tn_arena_string(ctx, &input->arena, tn_text_of(name)))) return TN_FAILED;
    struct ArrowSchema schema;
    int code = input->stream.get_schema(&input->stream, &schema);
    if (code) return tn_fail_stream(ctx, name, &input->stream, code);
    tn_status status = tn_arrow_import_schema(ctx, &input->arena, name, &schema, &input->rows);
    schema.release(&schema);
    TN_TRY(status);
    if (!(input->sizes = TN_NEW(ctx, &input->arena, double, input->rows.child_count)) ||
        !(input->held = tn_arrow_held_new(ctx)))
        return TN_FAILED;
    return in_memory ? hold(input, INFINITY) : TN_OK;
}

tn_status tn_arrow_input_new(tn_context *ctx, const char *name, struct ArrowArrayStream *stream,
                             bool in_memory, tn_arrow_input **input) {
    *input = NULL;
    if (!stream->release) return tn_fail_misuse(ctx, "the stream %s has been released", name);
    tn_arena arena = {0};
    tn_arrow_input *self = TN_NEW(ctx, &arena, tn_arrow_input, 1);
    if (!self) return stream->release(stream), TN_FAILED;
    *self = (tn_arrow_input){ctx, arena, .stream = *stream};
    stream->release = NULL;
    if (begin(self, name, in_memory) != TN_OK) return tn_arrow_input_free(self), TN_FAILED;
    *input = self;
    return TN_OK;
}

void tn_arrow_input_free(tn_arrow_input *input) {
    if (!input) return;
    if (input->held) tn_shared_drop(&input->held->shared);
    if (input->stream.release) input->stream.release(&input->stream);
    tn_arena_free(input->ctx, &input->arena);
}

double tn_arrow_input_rows(const tn_arrow_input *input) {
    return input->is_whole ? (double)input->held->rows : INFINITY;
}

double tn_arrow_input_width(const tn_arrow_input *input) {
    return input->bytes / fmax((double)input->held->rows, 1);
}

typedef struct {
    size_t chunk, row;
    uint64_t passed; /* rows before this one */
} held_place;

typedef struct {
    tn_arrow_scan scan;
    const tn_arrow_held *held;
    size_t morsel_rows, gap; /* rows that a sample passes over after each morsel */
    held_place next;
    struct {
        held_place from;
        size_t count;
    } claims[TN_MAX_THREADS];
} held_scan;

/* Moves on by up to `rows` rows, within a chunk, and returns by how many. */
static size_t advance(const tn_arrow_held *held, held_place *place, size_t rows) {
    size_t length = (size_t)held->chunks[place->chunk].length;
    rows = tn_min(rows, length - place->row);
    place->passed += rows;
    if ((place->row += rows) == length) place->chunk++, place->row = 0;
    return rows;
}

/* A morsel stays within a chunk, so that a result can share its rows, unless chunks are short. */
static tn_status claim_held(tn_source *source, unsigned worker, bool *claimed) {
    held_scan *self = (held_scan *)source;
    const tn_arrow_held *held = self->held;
    if (!(*claimed = self->next.chunk < held->count)) return TN_OK;
    self->claims[worker].from = self->next;
    size_t count = advance(held, &self->next, self->morsel_rows);
    while (self->next.chunk < held->count && !self->next.row &&
           held->chunks[self->next.chunk].length < LEAST_MORSEL_ROWS / 4 &&
           count < self->morsel_rows)
        count += advance(held, &self->next, self->morsel_rows - count);
    self->claims[worker].count = count;
    for (size_t gap = self->gap; gap && self->next.chunk < held->count;)
        gap -= advance(held, &self->next, gap);
    return TN_OK;
}

static tn_status produce_held(tn_source *source, unsigned worker, tn_sink *sink) {
    held_scan *self = (held_scan *)source;
    held_place place = self->claims[worker].from;
    for (size_t left = self->claims[worker].count; left;) {
        tn_arrow_slice slice = {&self->held->chunks[place.chunk], place.row, 0,
                                tn_row_number(place.chunk, place.row), place.passed + 1};
        left -= slice.count = advance(self->held, &place, left);
        TN_TRY(tn_arrow_scan_slice(&self->scan, worker, slice, sink));
    }
    return TN_OK;
}

static tn_status scan_held(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    const input_table *own = (const input_table *)table;
    held_scan *self = tn_arrow_scan_new(own->input->ctx, table, spec, sizeof *self);
    if (!self) return TN_FAILED;
    *source = &self->scan.source;
    (*source)->claim = claim_held;
    (*source)->produce = produce_held;
    self->held = own->input->held;
    const tn_context *ctx = self->scan.ctx;
    self->morsel_rows = tn_max(own->morsel_rows,
                               tn_min(ctx->array_rows, self->held->rows / ctx->limits.threads + 1));
    /* A worker whose turn has not come can park only about one array. */
    const size_t morsels = tn_min(ctx->array_count, MOST_MORSELS_PER_WORKER * ctx->limits.threads);
    if (morsels > table->morsels) {
        self->morsel_rows = tn_min(self->morsel_rows, self->held->rows / morsels + 1);
        (*source)->workers = morsels;
    }
    if (spec->sample_bytes) (*source)->workers = 1;
    if (!spec->sample_bytes || (double)spec->sample_bytes >= table->bytes) return TN_OK;
    size_t stretch = self->held->rows / SAMPLE_STRETCHES + 1;
    self->morsel_rows = (size_t)ceil((double)stretch * (double)spec->sample_bytes / table->bytes);
    self->gap = stretch - self->morsel_rows;
    return TN_OK;
}

/* A chunk of a stream is let go of once all its morsels are through. */
typedef struct {
    tn_arrow_scan scan;
    tn_arrow_input *input;
    size_t taken; /* of the held chunks */
    tn_arrow_held *current;
    size_t row;
    uint64_t passed;
    struct {
        tn_arrow_held *holder;
        tn_arrow_slice slice;
    } claims[TN_MAX_THREADS];
} stream_scan;

static void let_go(stream_scan *self) {
    if (self->current) tn_shared_drop(&self->current->shared);
    self->current = NULL;
    self->row = 0;
}

/* Leaves `current` NULL at the end. */
static tn_status take_chunk(stream_scan *self) {
    tn_arrow_input *input = self->input;
    struct ArrowArray chunk;
    if (self->taken < input->held->count)
        chunk = tn_arrow_move(&input->held->chunks[self->taken++]);
    else
        TN_TRY(pull(input, &chunk));
    if (!chunk.release) return TN_OK;
    if (!(self->current = tn_arrow_held_new(input->ctx)))
        return tn_arrow_release(&chunk), TN_FAILED;
    return tn_arrow_held_add(input->ctx, self->current, &chunk);
}

static tn_status claim_streamed(tn_source *source, unsigned worker, bool *claimed) {
    stream_scan *self = (stream_scan *)source;
    if (!self->current) TN_TRY(take_chunk(self));
    if (!(*claimed = self->current != NULL)) return TN_OK;
    size_t count = tn_min(self->current->rows - self->row, TN_ARROW_MORSEL_ROWS);
    tn_shared_hold(&self->current->shared);
    self->claims[worker].holder = self->current;
    self->claims[worker].slice =
        (tn_arrow_slice){self->current->chunks, self->row, count, 0, self->passed + 1};
    self->passed += count;
    if ((self->row += count) == self->current->rows) let_go(self);
    return TN_OK;
}

static tn_status produce_streamed(tn_source *source, unsigned worker, tn_sink *sink) {
    stream_scan *self = (stream_scan *)source;
    tn_status status = tn_arrow_scan_slice(&self->scan, worker, self->claims[worker].slice, sink);
    tn_shared_drop(&self->claims[worker].holder->shared);
    return status;
}

static void close_streamed(tn_source *source) {
    let_go((stream_scan *)source);
    tn_arrow_scan_free(source);
}

static tn_status scan_stream(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    stream_scan *self =
        tn_arrow_scan_new(((input_table *)table)->input->ctx, table, spec, sizeof *self);
    if (!self) return TN_FAILED;
    self->input = ((input_table *)table)->input;
    *source = &self->scan.source;
    **source =
        (tn_source){claim_streamed, produce_streamed, close_streamed, .workers = table->morsels};
    return TN_OK;
}

static tn_status find_bare_column(const tn_table *table, size_t column, tn_bare_column *bare) {
    const tn_arrow_type *type = table->columns[column].arrow;
    const bool is_unscaled =
        type->kind == TN_ARROW_SIGNED || (type->kind == TN_ARROW_DATE && !type->scale) ||
        (type->kind == TN_ARROW_TIMESTAMP && type->scale >= TN_MICROSECOND_DIGITS);
    const tn_arrow_held *held = table->held;
    if (!is_unscaled || type->is_opaque || type->dictionary || type->size < sizeof(int32_t) ||
        !held)
        return TN_OK;
    tn_context *ctx = ((const input_table *)table)->input->ctx;
    tn_bare_piece *pieces = TN_NEW(ctx, &ctx->arena, tn_bare_piece, held->count);
    if (!pieces) return TN_FAILED;
    for (size_t i = 0; i < held->count; i++) {
        const struct ArrowArray *chunk = &held->chunks[i], *array = chunk->children[column];
        const char *values = array->buffers[TN_VALUES_BUFFER];
        if (tn_arrow_validity(array) || (uintptr_t)values % type->size) return TN_OK;
        pieces[i] = (tn_bare_piece){values + (size_t)(chunk->offset + array->offset) * type->size,
                                    (size_t)chunk->length, type->size, tn_row_number(i, 0)};
    }
    *bare = (tn_bare_column){pieces, held->count};
    return TN_OK;
}

static void close_table(tn_table *table) { (void)table; }

/* Of equal size, so that no thread is started for a few rows that are left over. */
static size_t morsel_rows_for(const tn_context *ctx, size_t rows) {
    const size_t least = ctx->deadline ? LEAST_TRIAL_MORSEL_ROWS : LEAST_MORSEL_ROWS;
    const size_t morsels = tn_clamp(rows / least, 1, MORSELS_PER_WORKER * ctx->limits.threads);
    return tn_min(tn_round_up(rows / morsels + 1, TN_BATCH_ROWS), TN_ARROW_MORSEL_ROWS);
}

static tn_status describe(tn_arrow_input *input, input_table *self) {
    tn_context *ctx = input->ctx;
    tn_arrow_held *held = input->held;
    const size_t count = input->rows.child_count;
    double rows = (double)held->rows, *widths = TN_NEW(ctx, &ctx->arena, double, count);
    if (!widths) return TN_FAILED;
    for (size_t i = 0; held->count && i < count; i++) {
        widths[i] = input->sizes[i] / rows;
        TN_TRY(tn_arrow_keep_entries(ctx, &input->arena, (tn_arrow_type *)&input->rows.children[i],
                                     held->chunks->children[i]));
    }
    if (!input->is_whole) rows *= fmax(ASSUMED_STREAM_BYTES / input->bytes, 2);
    self->input = input;
    self->morsel_rows = morsel_rows_for(ctx, (size_t)rows);
    bool can_gather =
        input->is_whole && held->longest <= UINT32_MAX &&
        held->count * tn_gatherer_chunk_bytes(&input->rows) <= tn_spare_memory(&ctx->limits) / 16;
    self->table = (tn_table){
        .name = input->name,
        .rows = rows,
        .morsels = (size_t)rows / self->morsel_rows + 1,
        .size_is_known = input->is_whole,
        .seekable = input->is_whole,
        .can_be_sampled = input->is_whole,
        .held = can_gather ? held : NULL,
        .open_scan = input->is_whole ? scan_held : scan_stream,
        .find_bare_column = find_bare_column,
        .close = close_table,
    };
    return tn_arrow_describe(ctx, &input->rows, widths, &self->table);
}

tn_status tn_arrow_input_open(tn_arrow_input *input, tn_table **table) {
    tn_context *ctx = input->ctx;
    *table = NULL;
    if (input->is_spent)
        return tn_fail_misuse(
            ctx,
            "%s is a stream, and can be read only once; to use it again, keep its "
            "rows with CREATE TABLE AS",
            input->name);
    input->is_spent = true; /* also if it fails */
    TN_TRY(hold(input, SHORT_STREAM));
    input->is_spent = !input->is_whole;
    input_table *self = TN_NEW(ctx, &ctx->arena, input_table, 1);
    if (!self) return TN_FAILED;
    TN_TRY(describe(input, self));
    *table = &self->table;
    return TN_OK;
}
