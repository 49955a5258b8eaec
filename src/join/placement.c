#include "join/placement.h"

#include "exec/sort/position.h"

#include <math.h>
#include <stdlib.h>

/* An entry is a tag, then a row's values. The tag is the left row's index, under a bit for each
 * value that is NULL. */
#define INDEX_BITS 24
#define MOST_VALUES (32 - INDEX_BITS)
#define TAG_SIZE sizeof(uint32_t)

#define RUN_ROWS (32 * TN_KIB)
#define RANGE_ROWS (64 * TN_KIB)
#define MOST_RANGES 1024
#define RUNS_PER_BLOCK 16
#define RUNS_AHEAD 4
#define PADDED UINT64_MAX /* in place of a right morsel */

typedef struct run run;
struct run {
    run *earlier;
    tn_buffer block;         /* if this is the first run in it */
    uint64_t morsel, number; /* its place in the right's order */
    char *entries;
    uint32_t starts[]; /* by range, and then the end */
};

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer unfiled; /* entries of one right morsel */
    size_t count;
    uint64_t morsel;
    run *latest;
    char *free;
    size_t free_bytes;
    size_t range; /* that it drains */
    tn_buffer room;
    tn_vectors vectors;
} lane;

struct tn_placement {
    tn_source source;
    tn_context *ctx;
    tn_schema schema;
    uint64_t morsel_rows; /* of the left */
    size_t entry_size, run_rows, block_size;
    size_t ranges, next_range;
    unsigned range_bits;
    size_t memory;
    atomic_size_t bytes, run_count;
    atomic_bool is_full;
    bool is_settled;
    const run **runs; /* in order, once it drains */
    lane *lanes;
    tn_arena arena; /* holds this too */
};

static size_t entry_size_for(size_t values) { return TAG_SIZE + values * sizeof(int64_t); }

bool tn_placement_suits(const tn_join_spec *spec, double left_rows, size_t memory) {
    if (!tn_rules_of(spec->kind).pairs || spec->takes_first || spec->gives_weight ||
        spec->gives_sides || spec->column_count > MOST_VALUES ||
        !spec->inputs[TN_RIGHT]->repeatable || left_rows > 1 << INDEX_BITS)
        return false;
    for (const tn_join_column *one = spec->columns; one < spec->columns + spec->column_count; one++)
        if (tn_value_size(spec->inputs[one->side]->schema.fields[one->column].type) !=
            sizeof(int64_t))
            return false;
    /* Half is for the rows. Any left row may need padding, and each worker starts some blocks. */
    const double rows =
        spec->pairs + left_rows + spec->inputs[TN_LEFT]->ctx->limits.threads * 4.0 * TN_BATCH_ROWS;
    return 4 * rows * (double)entry_size_for(spec->column_count) < (double)memory;
}

tn_placement *tn_placement_new(const tn_join_spec *spec, tn_schema schema, tn_input_extent left,
                               size_t memory) {
    tn_context *ctx = spec->inputs[TN_LEFT]->ctx;
    const size_t threads = ctx->limits.threads, indexes = tn_max(left.morsels * left.most_rows, 1);
    const size_t rows = (size_t)fmin(fmax(spec->pairs, spec->inputs[TN_RIGHT]->estimate.rows),
                                     (double)memory / 4 / (double)entry_size_for(schema.count));
    tn_arena arena = {0};
    tn_placement *self = TN_NEW(ctx, &arena, tn_placement, 1);
    lane *lanes = TN_NEW(ctx, &arena, lane, threads);
    if (!self || !lanes) return tn_arena_free(ctx, &arena), NULL;
    *self = (tn_placement){.ctx = ctx,
                           .schema = schema,
                           .morsel_rows = left.most_rows,
                           .entry_size = entry_size_for(schema.count),
                           .run_rows = tn_clamp(rows / threads / 8, TN_BATCH_ROWS, RUN_ROWS),
                           .memory = memory,
                           .lanes = lanes,
                           .arena = arena};
    self->block_size = tn_min(rows / threads / 4, RUNS_PER_BLOCK * RUN_ROWS) * self->entry_size;
    const size_t wanted =
        tn_clamp(tn_max(rows, indexes) / RANGE_ROWS * 2,
                 rows < 8 * TN_BATCH_ROWS ? 1 : tn_min(8 * threads, MOST_RANGES), MOST_RANGES);
    while ((self->ranges = ((indexes - 1) >> self->range_bits) + 1) > wanted) self->range_bits++;
    return self;
}

void tn_placement_free(tn_placement *self) {
    if (!self) return;
    for (lane *own = self->lanes; own < self->lanes + self->ctx->limits.threads; own++) {
        for (run *one = own->latest, *earlier; one; one = earlier) {
            earlier = one->earlier;
            tn_buffer_free(self->ctx, &one->block);
        }
        tn_buffer_free(self->ctx, &own->unfiled);
        tn_buffer_free(self->ctx, &own->room);
    }
    tn_arena_free(self->ctx, &self->arena);
}

static uint32_t index_of(const char *entry) { return tn_load32(entry) & ((1 << INDEX_BITS) - 1); }

/* Turns counts into the places where their groups begin. */
static void accumulate(uint32_t *counts, size_t groups) {
    for (uint32_t i = 0, place = 0; i < groups; i++) {
        uint32_t count = counts[i];
        counts[i] = place;
        place += count;
    }
}

static TN_ALWAYS_INLINE void group_by_range(const tn_placement *self, const lane *own, run *to,
                                            size_t size) {
    const char *first = own->unfiled.data, *end = first + own->count * size;
    const unsigned bits = self->range_bits;
    char *entries = to->entries;
    uint32_t places[MOST_RANGES + 1];
    memset(places, 0, (self->ranges + 1) * sizeof *places);
    for (const char *entry = first; entry < end; entry += size) places[index_of(entry) >> bits]++;
    accumulate(places, self->ranges + 1);
    memcpy(to->starts, places, (self->ranges + 1) * sizeof *places);
    for (const char *entry = first; entry < end; entry += size)
        memcpy(entries + places[index_of(entry) >> bits]++ * size, entry, size);
}

static tn_status file_run(tn_placement *self, lane *own) {
    if (!own->count) return TN_OK;
    const size_t head = sizeof(run) + (self->ranges + 1) * sizeof(uint32_t),
                 size = tn_round_up(head + own->count * self->entry_size, _Alignof(run));
    tn_buffer block = {0};
    if (size > own->free_bytes) {
        const size_t bytes = tn_max(size, self->block_size);
        if (atomic_fetch_add(&self->bytes, bytes) + bytes > self->memory / 2 && !self->is_settled) {
            self->is_full = true;
            own->count = 0;
            return TN_OK;
        }
        TN_TRY(tn_buffer_reserve(self->ctx, &block, bytes));
        own->free = block.data;
        own->free_bytes = bytes;
    }
    run *fresh = (run *)own->free;
    *fresh = (run){own->latest, block, own->morsel, self->run_count++, own->free + head};
    own->latest = fresh;
    own->free += size;
    own->free_bytes -= size;
    if (self->schema.count == 2) /* two row numbers */
        group_by_range(self, own, fresh, entry_size_for(2));
    else
        group_by_range(self, own, fresh, self->entry_size);
    own->count = 0;
    return TN_OK;
}

tn_status tn_placement_add(tn_placement *self, unsigned worker, const uint64_t *positions,
                           const tn_batch *batch) {
    if (self->is_full) return TN_OK;
    lane *own = &self->lanes[worker];
    const size_t count = batch->count, size = self->entry_size;
    const uint64_t morsel = batch->positions ? *batch->positions >> TN_ROW_BITS : PADDED;
    if (morsel != own->morsel || own->count + count > self->run_rows) TN_TRY(file_run(self, own));
    TN_TRY(tn_buffer_reserve(self->ctx, &own->unfiled, self->run_rows * size));
    char *entries = own->unfiled.data + own->count * size;
    own->morsel = morsel;
    own->count += count;

    uint32_t tags[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++)
        tags[row] =
            (uint32_t)((positions[row] >> TN_ROW_BITS) * self->morsel_rows + positions[row]);
    for (size_t i = 0; i < self->schema.count; i++) {
        const tn_column column = batch->columns[i];
        for (size_t row = 0; row < count; row++)
            memcpy(entries + row * size + entry_size_for(i), (const int64_t *)column.values + row,
                   sizeof(int64_t));
        for (size_t row = 0; column.validity && row < count; row++)
            tags[row] |= (uint32_t)tn_is_null(&column, row) << (INDEX_BITS + i);
    }
    for (size_t row = 0; row < count; row++) memcpy(entries + row * size, &tags[row], TAG_SIZE);
    return TN_OK;
}

static tn_status file_all(tn_placement *self) {
    for (unsigned i = 0; i < self->ctx->limits.threads; i++)
        TN_TRY(file_run(self, &self->lanes[i]));
    return TN_OK;
}

static size_t rows_in(const tn_placement *self, size_t first_range, size_t end) {
    size_t rows = 0;
    for (unsigned i = 0; i < self->ctx->limits.threads; i++)
        for (const run *one = self->lanes[i].latest; one; one = one->earlier)
            rows += one->starts[end] - one->starts[first_range];
    return rows;
}

/* To drain a range takes an address for each entry, and a count for each left row. */
static size_t room_for(const tn_placement *self, size_t rows) {
    return rows * sizeof(char *) + (sizeof(uint32_t) << self->range_bits);
}

tn_status tn_placement_settle(tn_placement *self, bool *fits) {
    TN_TRY(file_all(self));
    size_t largest = 0;
    for (size_t i = 0; i < self->ranges; i++) largest = tn_max(largest, rows_in(self, i, i + 1));
    largest += (size_t)1 << self->range_bits; /* padded rows */
    const size_t workers = self->memory / 8 / room_for(self, largest);
    self->source.workers = tn_min(workers, self->ranges);
    self->is_settled = true;
    *fits = !self->is_full && workers && largest <= UINT32_MAX;
    return TN_OK;
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    tn_placement *self = (tn_placement *)source;
    *claimed = self->next_range < self->ranges;
    self->lanes[worker].range = self->next_range;
    self->next_range += *claimed;
    return TN_OK;
}

static void place_range(const tn_placement *self, size_t range, const char **placed,
                        uint32_t *places) {
    const size_t size = self->entry_size, width = (size_t)1 << self->range_bits,
                 run_count = self->run_count;
    memset(places, 0, width * sizeof *places);
    for (size_t i = 0; i < run_count; i++) {
        const run *one = self->runs[i], *later = self->runs[tn_min(i + RUNS_AHEAD, run_count - 1)];
        for (size_t at = later->starts[range] * size; at < later->starts[range + 1] * size;
             at += TN_CACHE_LINE)
            __builtin_prefetch(later->entries + at);
        for (size_t k = one->starts[range], end = one->starts[range + 1]; k < end; k++)
            places[index_of(one->entries + k * size) & (width - 1)]++;
    }
    accumulate(places, width);
    for (size_t i = 0; i < run_count; i++) {
        const run *one = self->runs[i];
        const char *end = one->entries + one->starts[range + 1] * size;
        for (const char *entry = one->entries + one->starts[range] * size; entry < end;
             entry += size)
            placed[places[index_of(entry) & (width - 1)]++] = entry;
    }
}

static void decode(tn_vectors *vectors, const char *const *entries, size_t count) {
    uint32_t tags = 0;
    for (size_t row = 0; row < count; row++) tags |= tn_load32(entries[row]);
    for (size_t i = 0; i < vectors->schema.count; i++) {
        uint64_t *values = tn_vectors_fill(vectors, i);
        for (size_t row = 0; row < count; row++)
            values[row] = tn_load64(entries[row] + entry_size_for(i));
        for (size_t row = 0; tags >> (INDEX_BITS + i) & 1 && row < count; row++)
            if (tn_load32(entries[row]) >> (INDEX_BITS + i) & 1)
                tn_vectors_set_null(vectors, i, row);
    }
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    tn_placement *self = (tn_placement *)source;
    tn_context *ctx = self->ctx;
    lane *own = &self->lanes[worker];
    const size_t rows = rows_in(self, own->range, own->range + 1);
    TN_TRY(tn_buffer_reserve(ctx, &own->room, room_for(self, rows)));
    const char **placed = (const char **)own->room.data;
    place_range(self, own->range, placed, (uint32_t *)(placed + rows));
    for (size_t done = 0; done < rows; done += ctx->batch_rows) {
        const size_t count = tn_min(ctx->batch_rows, rows - done);
        TN_TRY(tn_check_cancelled(ctx));
        decode(&own->vectors, placed + done, count);
        TN_TRY(
            sink->push(sink, worker, &(tn_batch){.count = count, .columns = own->vectors.columns}));
    }
    return TN_OK;
}

static int compare_runs(const void *first, const void *second) {
    const run *a = *(const run *const *)first, *b = *(const run *const *)second;
    if (a->morsel != b->morsel) return a->morsel < b->morsel ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

tn_status tn_placement_drain(tn_placement *self, tn_sink *sink, tn_sort_stats *stats) {
    tn_context *ctx = self->ctx;
    TN_TRY(file_all(self));
    const run **next = self->runs = TN_NEW(ctx, &self->arena, const run *, self->run_count + 1);
    if (!next) return TN_FAILED;
    for (lane *own = self->lanes; own < self->lanes + ctx->limits.threads; own++) {
        for (const run *one = own->latest; one; one = one->earlier) *next++ = one;
        tn_buffer_free(ctx, &own->unfiled);
        TN_TRY(tn_vectors_init(ctx, &self->arena, &own->vectors, self->schema));
    }
    qsort(self->runs, self->run_count, sizeof(const run *), compare_runs);
    stats->rows += rows_in(self, 0, self->ranges);
    stats->peak_memory = tn_max(stats->peak_memory, self->bytes);
    self->source.claim = claim;
    self->source.produce = produce;
    return tn_pump(ctx, &self->source, sink);
}
