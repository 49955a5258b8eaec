#include "join/placement.h"

#include "join/placed_cells.h"

#include <math.h>
#include <stdlib.h>

/* A run has a tag for each row, and apart from those the rows' strings. A tag is the string's size,
 * above the left row's index within its range. */
#define MOST_RANGE_BITS 14
#define LONGEST_STRING (UINT32_MAX >> MOST_RANGE_BITS)
#define TAG_SIZE sizeof(uint32_t)

/* A run is grouped, and a range put in place, within the cache. */
#define RUN_BYTES (640 * TN_KIB)
#define RANGE_BYTES (1280 * TN_KIB)
#define MOST_RANGES 1024
#define RUNS_PER_BLOCK 16
#define RUNS_AHEAD 4
#define PADDED UINT64_MAX /* in place of a right morsel */

/* Shares of the memory. Runs may fill as much as is left for the sorter that takes over from them.
 */
#define EXPECTED_SHARE 4 /* for the rows that are expected */
#define UNFILED_SHARE 16 /* for a batch of each worker */
#define DRAIN_SHARE 4

/* An amount of rows, or a place among them. */
typedef struct {
    uint32_t rows, bytes;
} span;

typedef struct run run;
struct run {
    run *earlier;
    tn_buffer block;        /* if this is the first run in it */
    uint64_t morsel, first; /* its place in the right's order: after so many of the morsel's rows */
    uint32_t *tags;
    char *strings;
    span starts[]; /* of each range, and then their end */
};

typedef struct {
    uint32_t index, size;
} unfiled_row;

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer rows; /* these three are of rows that are not yet filed */
    tn_buffer strings;
    span unfiled;
    uint64_t morsel, morsel_rows; /* the right's that they are of, and how many of it are filed */
    uint64_t *filed;              /* rows, by range */
    run *latest;
    char *free;
    size_t free_bytes;
    size_t range; /* that it drains */
    tn_buffer room;
    tn_placed_decoder decoder;
} lane;

struct tn_placement {
    tn_source source;
    tn_context *ctx;
    tn_sorter *sorter;
    tn_placed_cells cells;
    span run_size;
    size_t block_size;
    size_t ranges, next_range;
    unsigned range_bits;
    size_t memory;
    atomic_size_t bytes, run_count;
    atomic_bool is_full;
    const run **runs; /* in order, once it drains */
    lane *lanes;
    tn_arena arena; /* holds this too */
};

bool tn_placement_suits(const tn_join_spec *spec, double left_rows, size_t memory) {
    const tn_operator *right = spec->inputs[TN_RIGHT];
    const double size = tn_placed_size(spec);
    if (!tn_rules_of(spec->kind).pairs || spec->takes_first || spec->gives_weight ||
        left_rows > MOST_RANGES << MOST_RANGE_BITS || !(size > 0) || size > LONGEST_STRING / 4.0)
        return false;
    /* A stream's pairs cannot be sampled. Any left row may need padding, and each worker starts
     * some blocks. */
    const double rows = fmax(spec->pairs, right->repeatable ? 0 : right->estimate.rows) +
                        right->ctx->limits.threads * 4.0 * TN_BATCH_ROWS,
                 per_left_row = tn_places_numbers(spec) ? size : sizeof(tn_row *);
    return rows * (TAG_SIZE + size) + left_rows * (TAG_SIZE + per_left_row) <
           (double)memory / EXPECTED_SHARE;
}

/* Unless the result is tiny, each worker gets several runs, blocks and ranges. */
static void choose_sizes(tn_placement *self, const tn_join_spec *spec, tn_input_extent left) {
    const size_t threads = self->ctx->limits.threads,
                 indexes = tn_max(left.morsels * left.most_rows, 1);
    const size_t size = TAG_SIZE + (size_t)tn_placed_size(spec), batch_size = size * TN_BATCH_ROWS;
    const size_t rows = (size_t)fmin(fmax(spec->pairs, spec->inputs[TN_RIGHT]->estimate.rows),
                                     (double)self->memory / EXPECTED_SHARE / (double)size),
                 bytes = rows * size;
    self->run_size.bytes = (uint32_t)tn_clamp(bytes / threads / 8, batch_size, RUN_BYTES);
    self->run_size.rows = (uint32_t)tn_max(self->run_size.bytes / 16, TN_BATCH_ROWS);
    self->block_size = tn_min(bytes / threads / 4, RUNS_PER_BLOCK * RUN_BYTES);
    const size_t wanted =
        tn_clamp((bytes + rows * sizeof(tn_placed_row)) / RANGE_BYTES,
                 bytes < 8 * tn_min(batch_size, 16 * TN_KIB) ? 1 : 8 * threads, MOST_RANGES);
    while ((self->ranges = ((indexes - 1) >> self->range_bits) + 1) > wanted &&
           self->range_bits < MOST_RANGE_BITS)
        self->range_bits++;
}

static tn_status prepare(tn_placement *self, const tn_join_spec *spec, tn_input_extent left,
                         const tn_row_store *stored) {
    tn_context *ctx = self->ctx;
    choose_sizes(self, spec, left);
    for (lane *own = self->lanes; own < self->lanes + ctx->limits.threads; own++)
        if (!(own->filed = TN_NEW(ctx, &self->arena, uint64_t, self->ranges))) return TN_FAILED;
    TN_TRY(tn_placed_cells_init(&self->cells, &self->arena, spec, stored, left));
    self->bytes = self->cells.left_rows.capacity;
    return TN_OK;
}

tn_placement *tn_placement_new(const tn_join_spec *spec, tn_sorter *sorter, tn_input_extent left,
                               const tn_row_store *stored, size_t memory) {
    tn_context *ctx = stored->ctx;
    tn_arena arena = {0};
    tn_placement *self = TN_NEW(ctx, &arena, tn_placement, 1);
    lane *lanes = TN_NEW(ctx, &arena, lane, ctx->limits.threads);
    if (!self || !lanes) return tn_arena_free(ctx, &arena), NULL;
    *self = (tn_placement){
        .ctx = ctx, .sorter = sorter, .memory = memory, .lanes = lanes, .arena = arena};
    if (prepare(self, spec, left, stored) == TN_OK) return self;
    tn_placement_free(self);
    return NULL;
}

static void drop_latest_run(tn_context *ctx, lane *own) {
    run *latest = own->latest;
    own->latest = latest->earlier;
    tn_buffer_free(ctx, &latest->block);
}

static void free_buffers(tn_context *ctx, lane *own) {
    tn_buffer_free(ctx, &own->rows);
    tn_buffer_free(ctx, &own->strings);
    tn_buffer_free(ctx, &own->room);
}

void tn_placement_free(tn_placement *self) {
    if (!self) return;
    for (lane *own = self->lanes; own < self->lanes + self->ctx->limits.threads; own++) {
        while (own->latest) drop_latest_run(self->ctx, own);
        free_buffers(self->ctx, own);
        tn_arena_free(self->ctx, &own->decoder.arena);
    }
    tn_buffer_free(self->ctx, &self->cells.left_rows);
    tn_arena_free(self->ctx, &self->arena);
}

/* Filing. */

/* The strings are copied in their new order, so that each copy may run past its end. */
static TN_VECTORISED void group_by_range(const tn_placement *self, const lane *own, run *to) {
    const unfiled_row *rows = (const unfiled_row *)own->rows.data;
    const size_t count = own->unfiled.rows;
    const unsigned bits = self->range_bits;
    uint32_t *restrict tags = to->tags, *restrict offsets = (uint32_t *)own->room.data;
    uint64_t totals[MOST_RANGES]; /* rows, above bytes */
    uint32_t places[MOST_RANGES];
    memset(totals, 0, self->ranges * sizeof *totals);
    for (size_t i = 0; i < count; i++)
        totals[rows[i].index >> bits] += (uint64_t)1 << 32 | rows[i].size;
    uint64_t sum = 0;
    for (size_t range = 0; range < self->ranges; sum += totals[range++]) {
        to->starts[range] = (span){places[range] = (uint32_t)(sum >> 32), (uint32_t)sum};
        own->filed[range] += totals[range] >> 32;
    }
    to->starts[self->ranges] = own->unfiled;
    for (uint32_t i = 0, offset = 0; i < count; i++) {
        const unfiled_row row = rows[i];
        const uint32_t place = places[row.index >> bits]++;
        tags[place] = row.size << MOST_RANGE_BITS | (row.index & ((1U << bits) - 1));
        offsets[place] = offset;
        offset += row.size;
    }
    const char *strings = own->strings.data;
    char *next = to->strings;
    for (size_t i = 0; i < count; i++)
        next = tn_copy(next, (tn_text){strings + offsets[i], tags[i] >> MOST_RANGE_BITS});
}

static tn_status file_run(tn_placement *self, lane *own) {
    if (!own->unfiled.rows) return TN_OK;
    const size_t head = sizeof(run) + (self->ranges + 1) * sizeof(span),
                 tags = own->unfiled.rows * TAG_SIZE,
                 size = tn_round_up(head + tags + own->unfiled.bytes, _Alignof(run));
    TN_TRY(tn_buffer_reserve(self->ctx, &own->room, self->run_size.rows * sizeof(uint32_t)));
    tn_buffer block = {0};
    if (size > own->free_bytes) {
        const size_t bytes = tn_max(size, self->block_size);
        if (atomic_fetch_add(&self->bytes, bytes) + bytes > tn_placement_sort_memory(self->memory))
            self->is_full = true;
        TN_TRY(tn_buffer_reserve(self->ctx, &block, bytes));
        own->free = block.data;
        own->free_bytes = bytes;
    }
    run *fresh = (run *)own->free;
    *fresh = (run){own->latest,
                   block,
                   own->morsel,
                   own->morsel_rows,
                   (uint32_t *)(own->free + head),
                   own->free + head + tags};
    own->latest = fresh;
    own->free += size;
    own->free_bytes -= size;
    self->run_count++;
    group_by_range(self, own, fresh);
    if ((own->morsel_rows += own->unfiled.rows) > INT32_MAX) self->is_full = true;
    own->unfiled = (span){0};
    return TN_OK;
}

/* Takes all of a batch, or else none of it, and then the placement is full. */
static tn_status hold(tn_placement *self, lane *own, const uint64_t *positions,
                      const tn_batch *batch, bool *is_held) {
    const size_t count = batch->count;
    size_t sizes[TN_BATCH_ROWS], bytes = 0, any_size = 0;
    tn_placed_cells_measure(&self->cells, batch, sizes);
    for (size_t row = 0; row < count; row++) bytes += sizes[row], any_size |= sizes[row];
    *is_held = any_size <= LONGEST_STRING &&
               bytes <= self->memory / UNFILED_SHARE / self->ctx->limits.threads;
    if (!*is_held) {
        self->is_full = true;
        return TN_OK;
    }

    const uint64_t morsel = batch->positions ? *batch->positions >> TN_ROW_BITS : PADDED;
    if (morsel != own->morsel || own->unfiled.rows + count > self->run_size.rows ||
        own->unfiled.bytes + bytes > own->strings.capacity)
        TN_TRY(file_run(self, own));
    if (morsel != own->morsel) own->morsel_rows = 0;
    own->morsel = morsel;
    TN_TRY(tn_buffer_reserve(self->ctx, &own->rows, self->run_size.rows * sizeof(unfiled_row)));
    TN_TRY(tn_buffer_reserve(self->ctx, &own->strings, tn_max(bytes, self->run_size.bytes)));
    unfiled_row *rows = (unfiled_row *)own->rows.data + own->unfiled.rows;
    const uint64_t morsel_rows = self->cells.morsel_rows;
    for (size_t row = 0; row < count; row++)
        rows[row] =
            (unfiled_row){tn_placed_index(positions[row], morsel_rows), (uint32_t)sizes[row]};
    tn_placed_cells_encode(&self->cells, batch, own->strings.data + own->unfiled.bytes);
    own->unfiled.rows += (uint32_t)count;
    own->unfiled.bytes += (uint32_t)bytes;
    return TN_OK;
}

/* Giving way to the sorter. Held rows have no right positions, and need only stay before those of
 * their morsel that come later. So in the sorter each morsel counts as two. */

static TN_ALWAYS_INLINE tn_placed_row row_of(uint32_t tag, uint32_t first_index, bool is_padded,
                                             const char **next_string) {
    const uint32_t size = tag >> MOST_RANGE_BITS;
    *next_string += size;
    return (tn_placed_row){*next_string - size, first_index + tag % (1U << MOST_RANGE_BITS),
                           is_padded ? TN_PADDED_SIZE : size};
}

static tn_status sort_run(tn_placement *self, unsigned worker, const run *one) {
    const size_t total = one->starts[self->ranges].rows;
    const char *string = one->strings;
    for (size_t done = 0, range = 0; done < total;) {
        const size_t count = tn_min(self->ctx->batch_rows, total - done);
        tn_placed_row rows[TN_BATCH_ROWS];
        uint64_t lefts[TN_BATCH_ROWS], rights[TN_BATCH_ROWS];
        for (size_t row = 0; row < count; row++, done++) {
            while (done == one->starts[range + 1].rows) range++;
            rows[row] = row_of(one->tags[done], (uint32_t)range << self->range_bits,
                               one->morsel == PADDED, &string);
            lefts[row] = tn_placed_position(rows[row].index, self->cells.morsel_rows);
            rights[row] = tn_position_of(2 * one->morsel, one->first + done);
        }
        tn_batch batch =
            tn_placed_cells_decode(&self->cells, &self->lanes[worker].decoder, rows, count);
        batch.positions = rights;
        TN_TRY(tn_sorter_add_led(self->sorter, worker, lefts, batch));
    }
    return TN_OK;
}

static tn_status make_decoder(tn_placement *self, lane *own) {
    return tn_placed_decoder_init(&self->cells, &own->decoder,
                                  self->sorter->store.settings.layout->schema);
}

static tn_status sort_held_rows(tn_placement *self, unsigned worker) {
    lane *own = &self->lanes[worker];
    TN_TRY(file_run(self, own));
    free_buffers(self->ctx, own);
    if (own->latest) TN_TRY(make_decoder(self, own));
    for (; own->latest; drop_latest_run(self->ctx, own))
        TN_TRY(sort_run(self, worker, own->latest));
    return TN_OK;
}

tn_status tn_placement_add(tn_placement *self, unsigned worker, const uint64_t *positions,
                           const tn_batch *batch) {
    bool is_held = false;
    if (!self->is_full) TN_TRY(hold(self, &self->lanes[worker], positions, batch, &is_held));
    if (is_held) return TN_OK;
    TN_TRY(sort_held_rows(self, worker));
    uint64_t rights[TN_BATCH_ROWS];
    for (size_t row = 0; batch->positions && row < batch->count; row++)
        rights[row] =
            batch->positions[row] + tn_position_of((batch->positions[row] >> TN_ROW_BITS) + 1, 0);
    return tn_sorter_add_led(
        self->sorter, worker, positions,
        (tn_batch){batch->count, batch->columns, .positions = batch->positions ? rights : NULL});
}

/* Draining. */

static size_t rows_in(const tn_placement *self, size_t range) {
    size_t rows = 0;
    for (unsigned i = 0; i < self->ctx->limits.threads; i++) rows += self->lanes[i].filed[range];
    return rows;
}

/* To drain a range takes a list of its rows, and a count for each left row. */
static size_t room_for(const tn_placement *self, size_t rows) {
    return rows * sizeof(tn_placed_row) + (sizeof(uint32_t) << self->range_bits);
}

tn_status tn_placement_settle(tn_placement *self, bool *fits) {
    const unsigned threads = self->ctx->limits.threads;
    for (lane *own = self->lanes; own < self->lanes + threads; own++) {
        TN_TRY(file_run(self, own));
        free_buffers(self->ctx, own);
    }
    size_t largest = 0;
    for (size_t i = 0; i < self->ranges; i++) largest = tn_max(largest, rows_in(self, i));
    const size_t workers = self->memory / DRAIN_SHARE / room_for(self, largest);
    self->source.workers = tn_min(tn_min(workers, self->ranges), threads);
    *fits = !self->is_full && workers && largest <= UINT32_MAX;
    for (unsigned i = 0; !*fits && i < threads; i++) TN_TRY(sort_held_rows(self, i));
    return TN_OK;
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    tn_placement *self = (tn_placement *)source;
    *claimed = self->next_range < self->ranges;
    self->lanes[worker].range = self->next_range;
    self->next_range += *claimed;
    return TN_OK;
}

static TN_ALWAYS_INLINE void prefetch(const void *from, const void *to) {
    for (uintptr_t at = (uintptr_t)from & -TN_CACHE_LINE; at < (uintptr_t)to; at += TN_CACHE_LINE)
        __builtin_prefetch((const void *)at);
}

/* Finds where the rows of each left row begin. */
static void count_range(const tn_placement *self, size_t range, uint32_t *restrict places) {
    const size_t width = (size_t)1 << self->range_bits, run_count = self->run_count;
    memset(places, 0, width * sizeof *places);
    for (size_t i = 0; i < run_count; i++) {
        const run *one = self->runs[i], *later = self->runs[tn_min(i + RUNS_AHEAD, run_count - 1)];
        prefetch(later->tags + later->starts[range].rows,
                 later->tags + later->starts[range + 1].rows);
        const uint32_t *end = one->tags + one->starts[range + 1].rows;
        for (const uint32_t *tag = one->tags + one->starts[range].rows; tag < end; tag++)
            places[*tag % (1U << MOST_RANGE_BITS)]++;
    }
    for (uint32_t i = 0, place = 0; i < width; i++) {
        const uint32_t count = places[i];
        places[i] = place;
        place += count;
    }
}

static void place_range(const tn_placement *self, size_t range, uint32_t *restrict places,
                        tn_placed_row *restrict placed) {
    const uint32_t first_index = (uint32_t)range << self->range_bits;
    for (size_t i = 0, run_count = self->run_count; i < run_count; i++) {
        const run *one = self->runs[i];
        const span from = one->starts[range], to = one->starts[range + 1];
        const char *string = one->strings + from.bytes;
        const bool is_padded = one->morsel == PADDED;
        prefetch(string, one->strings + to.bytes);
        for (const uint32_t *tag = one->tags + from.rows, *end = one->tags + to.rows; tag < end;
             tag++)
            placed[places[*tag % (1U << MOST_RANGE_BITS)]++] =
                row_of(*tag, first_index, is_padded, &string);
    }
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    tn_placement *self = (tn_placement *)source;
    tn_context *ctx = self->ctx;
    lane *own = &self->lanes[worker];
    const size_t rows = rows_in(self, own->range);
    if (!rows) return TN_OK;
    TN_TRY(tn_buffer_reserve(ctx, &own->room, room_for(self, rows)));
    tn_placed_row *placed = (tn_placed_row *)own->room.data;
    count_range(self, own->range, (uint32_t *)(placed + rows));
    place_range(self, own->range, (uint32_t *)(placed + rows), placed);
    for (size_t done = 0; done < rows; done += ctx->batch_rows) {
        TN_TRY(tn_check_cancelled(ctx));
        const tn_batch batch = tn_placed_cells_decode(&self->cells, &own->decoder, placed + done,
                                                      tn_min(ctx->batch_rows, rows - done));
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

static int compare_runs(const void *first, const void *second) {
    const run *a = *(const run *const *)first, *b = *(const run *const *)second;
    if (a->morsel != b->morsel) return a->morsel < b->morsel ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

tn_status tn_placement_drain(tn_placement *self, tn_sink *sink, tn_sort_stats *stats) {
    tn_context *ctx = self->ctx;
    const run **next = self->runs = TN_NEW(ctx, &self->arena, const run *, self->run_count + 1);
    if (!next) return TN_FAILED;
    for (lane *own = self->lanes; own < self->lanes + ctx->limits.threads; own++)
        for (const run *one = own->latest; one; one = one->earlier) *next++ = one;
    for (lane *own = self->lanes; own < self->lanes + self->source.workers; own++)
        TN_TRY(make_decoder(self, own));
    qsort(self->runs, self->run_count, sizeof(const run *), compare_runs);
    for (size_t i = 0; i < self->ranges; i++) stats->rows += rows_in(self, i);
    stats->peak_memory = tn_max(stats->peak_memory, self->bytes);
    self->source.claim = claim;
    self->source.produce = produce;
    return tn_pump(ctx, &self->source, sink);
}
