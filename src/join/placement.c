#include "join/placement.h"

#include "join/placed_cells.h"

#include <math.h>
#include <stdlib.h>

/* An entry is a tag, then a row's values or its cells. The tag is the left row's index, under a bit
 * for each value that is NULL, or one that says that the cells are padding. */
#define INDEX_BITS 24
#define MOST_VALUES (32 - INDEX_BITS)
#define TAG_SIZE sizeof(uint32_t)
#define PADDING_BIT (1U << INDEX_BITS)
#define ANY_SIZE 0 /* in place of an entry's size, if it has cells */

#define RUN_BYTES (640 * TN_KIB)
#define RANGE_BYTES (640 * TN_KIB)
#define RANGE_INDEXES (32 * TN_KIB)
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
    uint32_t starts[]; /* of each range's bytes, and then their end */
};

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer unfiled; /* entries of one right morsel */
    size_t size;
    uint64_t morsel;
    uint64_t *filed; /* rows, by range */
    run *latest;
    char *free;
    size_t free_bytes;
    size_t range; /* that it drains */
    tn_buffer room;
    tn_vectors vectors;
    tn_row_decoder *left; /* for entries with cells */
} lane;

struct tn_placement {
    tn_source source;
    tn_context *ctx;
    tn_schema schema;
    uint64_t morsel_rows; /* of the left */
    const tn_row_layout *left_layout;
    tn_placed_cells cells;
    size_t entry_size, run_size, block_size;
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

static bool has_only_numbers(const tn_join_spec *spec) {
    for (const tn_join_column *one = spec->columns; one < spec->columns + spec->column_count; one++)
        if (tn_value_size(spec->inputs[one->side]->schema.fields[one->column].type) !=
            sizeof(int64_t))
            return false;
    return !spec->gives_sides && spec->column_count <= MOST_VALUES;
}

double tn_placement_text_size(const tn_join_spec *spec) {
    return has_only_numbers(spec) ? 0 : tn_placed_cells_size(spec);
}

static double mean_entry_size(const tn_join_spec *spec) {
    return has_only_numbers(spec) ? (double)entry_size_for(spec->column_count)
                                  : TAG_SIZE + tn_placed_cells_size(spec);
}

bool tn_placement_suits(const tn_join_spec *spec, double left_rows, size_t memory) {
    if (!tn_rules_of(spec->kind).pairs || spec->takes_first || spec->gives_weight ||
        !spec->inputs[TN_RIGHT]->repeatable || left_rows > 1 << INDEX_BITS ||
        !(has_only_numbers(spec) || tn_placed_cells_size(spec) > 0))
        return false;
    /* Half is for the rows. Any left row may need padding, and each worker starts some blocks. */
    const double rows =
        spec->pairs + spec->inputs[TN_LEFT]->ctx->limits.threads * 4.0 * TN_BATCH_ROWS;
    const double size = mean_entry_size(spec),
                 per_left_row = has_only_numbers(spec) ? size : TAG_SIZE + 1 + sizeof(tn_row *);
    return 4 * (rows * size + left_rows * per_left_row) < (double)memory;
}

static tn_status prepare(tn_placement *self, const tn_join_spec *spec, const tn_row_store *stored,
                         size_t indexes) {
    tn_context *ctx = self->ctx;
    for (lane *own = self->lanes; own < self->lanes + ctx->limits.threads; own++)
        if (!(own->filed = TN_NEW(ctx, &self->arena, uint64_t, self->ranges))) return TN_FAILED;
    if (self->entry_size != ANY_SIZE) return TN_OK;
    self->bytes = indexes * sizeof(tn_row *);
    return tn_placed_cells_init(&self->cells, &self->arena, spec, stored, self->morsel_rows,
                                indexes);
}

tn_placement *tn_placement_new(const tn_join_spec *spec, tn_schema schema, tn_input_extent left,
                               const tn_row_store *stored, size_t memory) {
    tn_context *ctx = stored->ctx;
    const size_t threads = ctx->limits.threads, indexes = tn_max(left.morsels * left.most_rows, 1);
    const double size = mean_entry_size(spec);
    const size_t batch_size = (size_t)size * TN_BATCH_ROWS,
                 bytes =
                     (size_t)fmin(fmax(spec->pairs, spec->inputs[TN_RIGHT]->estimate.rows) * size,
                                  (double)memory / 4);
    tn_arena arena = {0};
    tn_placement *self = TN_NEW(ctx, &arena, tn_placement, 1);
    lane *lanes = TN_NEW(ctx, &arena, lane, threads);
    if (!self || !lanes) return tn_arena_free(ctx, &arena), NULL;
    *self = (tn_placement){.ctx = ctx,
                           .schema = schema,
                           .morsel_rows = left.most_rows,
                           .left_layout = stored->settings.layout,
                           .entry_size =
                               has_only_numbers(spec) ? entry_size_for(schema.count) : ANY_SIZE,
                           .run_size = tn_clamp(bytes / threads / 8, batch_size, RUN_BYTES),
                           .block_size = tn_min(bytes / threads / 4, RUNS_PER_BLOCK * RUN_BYTES),
                           .memory = memory,
                           .lanes = lanes,
                           .arena = arena};
    const size_t wanted =
        tn_clamp(tn_max(bytes / RANGE_BYTES, indexes / RANGE_INDEXES),
                 bytes < 8 * tn_min(batch_size, 16 * TN_KIB) ? 1 : 8 * threads, MOST_RANGES);
    while ((self->ranges = ((indexes - 1) >> self->range_bits) + 1) > wanted) self->range_bits++;
    if (prepare(self, spec, stored, indexes) == TN_OK) return self;
    tn_placement_free(self);
    return NULL;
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
    tn_buffer_free(self->ctx, &self->cells.left_rows);
    tn_arena_free(self->ctx, &self->arena);
}

/* `size` is the placement's entry_size, here and below, as a constant if possible. */
static TN_ALWAYS_INLINE size_t size_of(const char *entry, size_t size) {
    if (size != ANY_SIZE) return size;
    const tn_text cells = tn_get_sized(entry + TAG_SIZE);
    return (size_t)(cells.data - entry) + cells.size;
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
    const char *first = own->unfiled.data, *end = first + own->size;
    const unsigned bits = self->range_bits;
    char *entries = to->entries;
    uint64_t totals[MOST_RANGES]; /* rows, above bytes */
    uint32_t places[MOST_RANGES + 1];
    memset(totals, 0, self->ranges * sizeof *totals);
    for (const char *entry = first; entry < end; entry += size_of(entry, size))
        totals[index_of(entry) >> bits] += (uint64_t)1 << 32 | size_of(entry, size);
    places[0] = 0;
    for (size_t range = 0; range < self->ranges; range++) {
        own->filed[range] += totals[range] >> 32;
        places[range + 1] = places[range] + (uint32_t)totals[range];
    }
    memcpy(to->starts, places, (self->ranges + 1) * sizeof *places);
    for (const char *entry = first; entry < end;) {
        const size_t bytes = size_of(entry, size);
        uint32_t *place = &places[index_of(entry) >> bits];
        memcpy(entries + *place, entry, bytes);
        *place += (uint32_t)bytes;
        entry += bytes;
    }
}

static tn_status file_run(tn_placement *self, lane *own) {
    if (!own->size) return TN_OK;
    const size_t head = sizeof(run) + (self->ranges + 1) * sizeof(uint32_t),
                 size = tn_round_up(head + own->size, _Alignof(run));
    tn_buffer block = {0};
    if (size > own->free_bytes) {
        const size_t bytes = tn_max(size, self->block_size);
        if (atomic_fetch_add(&self->bytes, bytes) + bytes > self->memory / 2 && !self->is_settled) {
            self->is_full = true;
            own->size = 0;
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
    if (self->entry_size == entry_size_for(2)) /* two row numbers */
        group_by_range(self, own, fresh, entry_size_for(2));
    else if (self->entry_size == ANY_SIZE)
        group_by_range(self, own, fresh, ANY_SIZE);
    else
        group_by_range(self, own, fresh, self->entry_size);
    own->size = 0;
    return TN_OK;
}

static tn_status add_numbers(tn_placement *self, lane *own, uint32_t *tags, const tn_batch *batch) {
    const size_t count = batch->count, size = self->entry_size;
    if (own->size + count * size > self->run_size) TN_TRY(file_run(self, own));
    char *entries = own->unfiled.data + own->size;
    own->size += count * size;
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

/* A row that no run has room for counts as one too many. */
static tn_status add_cells(tn_placement *self, lane *own, const uint32_t *tags,
                           const tn_batch *batch) {
    const tn_placed_cells cells = self->cells;
    const bool is_padded = own->morsel == PADDED;
    size_t sizes[TN_BATCH_ROWS];
    if (is_padded)
        memset(sizes, 0, sizeof sizes);
    else
        tn_placed_cells_measure(&cells, batch, sizes);
    char *const start = own->unfiled.data, *to = start + own->size;
    const char *limit = start + self->run_size - TAG_SIZE - tn_size_bytes(SIZE_MAX);
    for (size_t row = 0, count = batch->count; row < count; row++) {
        if (TN_UNLIKELY((ptrdiff_t)sizes[row] > limit - to)) {
            own->size = (size_t)(to - start);
            TN_TRY(file_run(self, own));
            to = start;
            if ((ptrdiff_t)sizes[row] > limit - to) self->is_full = true;
            if (self->is_full) return TN_OK;
        }
        tn_store32(to, tags[row] | (is_padded ? PADDING_BIT : 0));
        to = tn_put_size(to + TAG_SIZE, sizes[row]);
        if (!is_padded) to = tn_placed_cells_encode(&cells, to, batch, row);
    }
    own->size = (size_t)(to - start);
    return TN_OK;
}

tn_status tn_placement_add(tn_placement *self, unsigned worker, const uint64_t *positions,
                           const tn_batch *batch) {
    if (self->is_full) return TN_OK;
    lane *own = &self->lanes[worker];
    const uint64_t morsel = batch->positions ? *batch->positions >> TN_ROW_BITS : PADDED;
    if (morsel != own->morsel) TN_TRY(file_run(self, own));
    own->morsel = morsel;
    TN_TRY(tn_buffer_reserve(self->ctx, &own->unfiled, self->run_size));
    uint32_t tags[TN_BATCH_ROWS];
    for (size_t row = 0, count = batch->count; row < count; row++)
        tags[row] = tn_placed_index(positions[row], self->morsel_rows);
    return self->entry_size == ANY_SIZE ? add_cells(self, own, tags, batch)
                                        : add_numbers(self, own, tags, batch);
}

static tn_status file_all(tn_placement *self) {
    for (unsigned i = 0; i < self->ctx->limits.threads; i++)
        TN_TRY(file_run(self, &self->lanes[i]));
    return TN_OK;
}

static size_t rows_in(const tn_placement *self, size_t range) {
    size_t rows = 0;
    for (unsigned i = 0; i < self->ctx->limits.threads; i++) rows += self->lanes[i].filed[range];
    return rows;
}

/* To drain a range takes an address for each entry, and a count for each left row. */
static size_t room_for(const tn_placement *self, size_t rows) {
    return rows * sizeof(char *) + (sizeof(uint32_t) << self->range_bits);
}

tn_status tn_placement_settle(tn_placement *self, bool *fits) {
    TN_TRY(file_all(self));
    size_t largest = 0;
    for (size_t i = 0; i < self->ranges; i++) largest = tn_max(largest, rows_in(self, i));
    largest += (size_t)1 << self->range_bits; /* padded rows */
    const size_t workers = self->memory / 8 / room_for(self, largest);
    self->source.workers = tn_min(tn_min(workers, self->ranges), self->ctx->limits.threads);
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

static TN_ALWAYS_INLINE void place_range(const tn_placement *self, size_t range,
                                         const char **placed, uint32_t *places, size_t size) {
    const size_t width = (size_t)1 << self->range_bits, run_count = self->run_count;
    memset(places, 0, width * sizeof *places);
    for (size_t i = 0; i < run_count; i++) {
        const run *one = self->runs[i], *later = self->runs[tn_min(i + RUNS_AHEAD, run_count - 1)];
        for (size_t at = later->starts[range]; at < later->starts[range + 1]; at += TN_CACHE_LINE)
            __builtin_prefetch(later->entries + at);
        const char *end = one->entries + one->starts[range + 1];
        for (const char *entry = one->entries + one->starts[range]; entry < end;
             entry += size_of(entry, size))
            places[index_of(entry) & (width - 1)]++;
    }
    accumulate(places, width);
    for (size_t i = 0; i < run_count; i++) {
        const run *one = self->runs[i];
        const char *end = one->entries + one->starts[range + 1];
        for (const char *entry = one->entries + one->starts[range]; entry < end;
             entry += size_of(entry, size))
            placed[places[index_of(entry) & (width - 1)]++] = entry;
    }
}

static void decode_cells(const tn_placement *self, lane *own, const char *const *entries,
                         size_t count) {
    uint32_t indexes[TN_BATCH_ROWS];
    tn_text strings[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++) {
        indexes[row] = index_of(entries[row]);
        strings[row] = tn_get_sized(entries[row] + TAG_SIZE);
        if (tn_load32(entries[row]) & PADDING_BIT) strings[row].data = NULL;
    }
    tn_placed_cells_decode(&self->cells, own->left, indexes, strings, count, &own->vectors);
}

static void decode_numbers(tn_vectors *vectors, const char *const *entries, size_t count) {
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
    const size_t rows = rows_in(self, own->range);
    if (!rows) return TN_OK;
    TN_TRY(tn_buffer_reserve(ctx, &own->room, room_for(self, rows)));
    const char **placed = (const char **)own->room.data;
    if (self->entry_size == ANY_SIZE)
        place_range(self, own->range, placed, (uint32_t *)(placed + rows), ANY_SIZE);
    else
        place_range(self, own->range, placed, (uint32_t *)(placed + rows), self->entry_size);
    for (size_t done = 0; done < rows; done += ctx->batch_rows) {
        const size_t count = tn_min(ctx->batch_rows, rows - done);
        TN_TRY(tn_check_cancelled(ctx));
        if (self->entry_size == ANY_SIZE)
            decode_cells(self, own, placed + done, count);
        else
            decode_numbers(&own->vectors, placed + done, count);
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
    }
    for (lane *own = self->lanes; own < self->lanes + self->source.workers; own++) {
        TN_TRY(tn_vectors_init(ctx, &self->arena, &own->vectors, self->schema));
        if (self->entry_size != ANY_SIZE) continue;
        if (!(own->left = TN_NEW(ctx, &self->arena, tn_row_decoder, 1))) return TN_FAILED;
        TN_TRY(tn_row_decoder_init(ctx, &self->arena, own->left, self->left_layout));
    }
    qsort(self->runs, self->run_count, sizeof(const run *), compare_runs);
    for (size_t i = 0; i < self->ranges; i++) stats->rows += rows_in(self, i);
    stats->peak_memory = tn_max(stats->peak_memory, self->bytes);
    self->source.claim = claim;
    self->source.produce = produce;
    return tn_pump(ctx, &self->source, sink);
}
