/* Intervals are costly to find in a block, and long ones lie in far blocks. So one descent serves a
 * few neighbouring outer rows: it copies all that any of them needs to a window. */
#include "join/merge/streaming.h"
#include "join/range/descent.h"
#include "join/range/probes.h"
#include "join/range/seekers.h"
#include "join/range/sizing.h"

#define NEIGHBOURS 32
#define MAX_WINDOW (256 * TN_KIB)
#define MOST_LOAD_WASTE (8 * TN_READS_PER_SORT)

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_descent descent;
    tn_offers offers;
    tn_seekers seekers;
    tn_run_reader *seeker; /* that of the latest row's key */
    tn_normal_keys normal; /* of rows that stream */
    tn_buffer window;      /* copies of rows from its start, and their entries from its end */
} probing_worker;

typedef struct {
    tn_stage stage;
    tn_sweep *sweep;
    tn_range_columns columns;
    tn_key_form form;
    const tn_sorted_run *run;
    tn_block_reaches block_reaches;
    size_t window_size, usual_room;
    size_t load_waste; /* of reading a block: as of sorting half its rows */
    probing_worker *workers;
    tn_arena arena;
} probing;

static size_t outer_tail(tn_range_columns columns) {
    return columns.ceiling != TN_NO_COLUMN ? columns.ceiling : columns.floor;
}

static TN_ALWAYS_INLINE tn_range_limits limits_of(tn_range_columns columns, const tn_batch *batch,
                                                  tn_text key, size_t row) {
    const tn_text *ceilings = tn_bounds_in(batch, columns.ceiling);
    const tn_text *floors = tn_bounds_in(batch, columns.floor);
    return (tn_range_limits){tn_key_head(key, tn_bounds_in(batch, outer_tail(columns))[row]),
                             ceilings ? tn_as_high(ceilings[row]) : tn_above_all_bounds(),
                             floors ? floors[row] : (tn_text){0}};
}

static tn_status descend(probing_worker *own, tn_range_limits limits) {
    TN_TRY(tn_descent_start(&own->descent, own->seeker, limits));
    while (tn_offers_are_wanted(&own->offers)) {
        tn_range_row next;
        TN_TRY(tn_descent_next(&own->descent, &next));
        if (!next.row) break;
        TN_TRY(tn_offer(&own->offers, next.row));
    }
    return TN_OK;
}

typedef struct {
    tn_row *row;
    tn_text tail, reach;
    tn_text furthest; /* of the reaches up to this one */
} window_row;

typedef struct {
    window_row *first, *end; /* by rising tail; NULL if they did not fit */
} window;

static window_row copy_row(char *to, tn_range_row from) {
    const char *start = (const char *)from.row;
    return (window_row){memcpy(to, start, from.row->size),
                        {to + (from.tail.data - start), from.tail.size},
                        .reach =
                            tn_as_high((tn_text){to + (from.reach.data - start), from.reach.size})};
}

static void find_furthest(window rows) {
    tn_text furthest = {0};
    for (window_row *one = rows.first; one < rows.end; one++)
        one->furthest = furthest =
            tn_compare_bytes(one->reach, furthest) > 0 ? one->reach : furthest;
}

static tn_status fill_window(const probing *self, probing_worker *own, tn_range_limits limits,
                             window *rows) {
    TN_TRY(tn_offers_flush(&own->offers));
    TN_TRY(tn_buffer_reserve(self->sweep->ctx, &own->window, self->window_size));
    TN_TRY(tn_descent_start(&own->descent, own->seeker, limits));
    char *unused = own->window.data;
    rows->first = rows->end = (window_row *)unused + self->window_size / sizeof(window_row);
    for (;;) {
        tn_range_row next;
        TN_TRY(tn_descent_next(&own->descent, &next));
        if (!next.row) {
            find_furthest(*rows);
            return TN_OK;
        }
        size_t size = tn_row_stride(next.row->size);
        if (size + sizeof(window_row) > (size_t)((char *)rows->first - unused)) break;
        *--rows->first = copy_row(unused, next);
        unused += size;
    }
    *rows = (window){0};
    return TN_OK;
}

/* Downwards, as an as-of join needs. */
static tn_status search_window(tn_offers *offers, window rows, tn_range_limits limits) {
    const window_row *next = rows.first;
    for (size_t size = (size_t)(rows.end - rows.first); size;) {
        const bool is_within = tn_compare_bytes(next[size / 2].tail, limits.ceiling) <= 0;
        next += is_within * (size / 2 + 1);
        size = (size - is_within) / 2;
    }
    while (next > rows.first && tn_offers_are_wanted(offers)) {
        if (tn_compare_bytes((--next)->reach, limits.floor) >= 0)
            TN_TRY(tn_offer(offers, next->row));
        else if (tn_compare_bytes(next->furthest, limits.floor) < 0)
            break;
    }
    return TN_OK;
}

/* Widens a row's limits to those of the next few with its keys, and returns where they end. */
static size_t take_neighbours(const probing *self, const tn_batch *batch, const tn_text *keys,
                              size_t first, tn_range_limits *all) {
    size_t end = first + 1;
    for (; end < tn_min(batch->count, first + NEIGHBOURS); end++) {
        if (!tn_begins_with(keys[end], all->head)) break;
        if (tn_has_null_limit(self->columns, batch, end)) continue;
        tn_range_limits next = limits_of(self->columns, batch, keys[end], end);
        if (tn_compare_bytes(next.ceiling, all->ceiling) > 0) all->ceiling = next.ceiling;
        if (tn_compare_bytes(next.floor, all->floor) < 0) all->floor = next.floor;
    }
    return end;
}

/* There is no room for all seekers to keep a long row. */
static tn_status turn_to_key(const probing *self, probing_worker *own, uint64_t hash) {
    tn_run_reader *last = own->seeker;
    own->seeker = tn_seeker_for(&own->seekers, hash);
    if (last == own->seeker || last->room.capacity <= self->usual_room) return TN_OK;
    TN_TRY(tn_offers_flush(&own->offers));
    tn_run_reader_free(last);
    return TN_OK;
}

/* `keys` are normalised. `hashes` is NULL if they are sorted, when one seeker serves them all. */
static tn_status probe(const probing *self, unsigned worker, const tn_batch *batch,
                       const tn_text *keys, const uint64_t *hashes) {
    probing_worker *own = &self->workers[worker];
    tn_offers_begin(&own->offers, self->sweep, worker, batch, tn_bounds_hold(self->columns, batch));
    window rows = {0};
    for (size_t row = 0, served = 0; row < batch->count; row++) {
        if (!tn_key_may_match(keys[row]) || tn_has_null_limit(self->columns, batch, row)) continue;
        if (hashes) TN_TRY(turn_to_key(self, own, hashes[row]));
        tn_range_limits limits = limits_of(self->columns, batch, keys[row], row), all = limits;
        if (tn_has_intervals(self->columns) && row >= served) {
            served = take_neighbours(self, batch, keys, row, &all);
            rows = (window){0};
            if (served > row + 1) TN_TRY(fill_window(self, own, all, &rows));
        }
        tn_offers_turn_to(&own->offers, row);
        TN_TRY(rows.first ? search_window(&own->offers, rows, limits) : descend(own, limits));
    }
    return tn_offers_end(&own->offers);
}

static tn_status probe_sorted(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    return probe((probing *)sink, worker, batch, batch->keys->bytes, NULL);
}

static tn_status probe_streamed(void *argument, unsigned worker, const tn_batch *batch,
                                uint64_t *waste) {
    const probing *self = argument;
    const tn_sweep *sweep = self->sweep;
    probing_worker *own = &self->workers[worker];
    TN_TRY(tn_keys_normalise(sweep->ctx, &own->normal, &self->form,
                             batch->columns + sweep->inputs[sweep->outer]->schema.count,
                             &batch->columns[outer_tail(self->columns)], batch->count));
    own->descent.loads = 0;
    TN_TRY(probe(self, worker, batch, own->normal.keys,
                 self->form.schema.count ? batch->keys->hashes : NULL));
    *waste = self->load_waste * own->descent.loads;
    return TN_OK;
}

/* A sixteenth of the memory is for the reaches, an eighth for windows. */
static tn_status prepare(probing *self, size_t memory, size_t seeker_memory) {
    tn_sweep *sweep = self->sweep;
    const unsigned threads = sweep->ctx->limits.threads;
    const tn_block_reaches *block_reaches = NULL;
    if (tn_has_intervals(self->columns)) {
        TN_TRY(tn_block_reaches_build(&self->block_reaches, sweep, self->run, memory / 16));
        block_reaches = &self->block_reaches;
        self->window_size = tn_min(memory / 8 / threads, MAX_WINDOW);
    }
    const size_t block_size = tn_sorted_run_block_size(self->run),
                 row_size = (size_t)tn_join_row_size(&sweep->join->spec, tn_other(sweep->outer));
    self->usual_room = block_size + TN_SLACK;
    self->load_waste = tn_clamp(TN_READS_PER_SORT * block_size / row_size / 2, 1, MOST_LOAD_WASTE);
    self->workers = TN_NEW(sweep->ctx, &self->arena, probing_worker, threads);
    if (!self->workers) return TN_FAILED;
    for (probing_worker *own = self->workers; own < self->workers + threads; own++) {
        own->descent = tn_descent_of(sweep, self->run, block_reaches, &own->offers);
        TN_TRY(tn_seekers_init(sweep->ctx, &self->arena, &own->seekers, self->run,
                               seeker_memory / threads));
        own->seeker = tn_seeker_for(&own->seekers, 0);
    }
    return TN_OK;
}

static tn_status probe_all(probing *self, tn_key_sorter *sorter) {
    tn_sweep *sweep = self->sweep;
    const tn_operator *outer = sweep->inputs[sweep->outer];
    if (sweep->join->seems_sorted[sweep->outer]) {
        /* Any order reads each block once. Candidates come downwards, not by position. */
        const tn_streaming how = {probe_streamed, self, tn_one_match_settles(sweep),
                                  tn_sorted_run_blocks(self->run) * self->load_waste,
                                  tn_key_sorter_sink(sorter)};
        bool has_rest;
        TN_TRY(tn_stream_outer(sweep, how, &has_rest));
        if (!has_rest) return TN_OK;
    } else {
        TN_TRY(outer->run(outer, tn_key_sorter_sink(sorter)));
    }
    TN_TRY(tn_sweep_start_emitting(sweep, false));
    self->stage = tn_order_stage(&sweep->emitter->order, probe_sorted);
    return tn_key_sorter_drain(sorter, &self->stage.sink);
}

tn_status tn_probe_spilled(tn_sweep *sweep, tn_range_columns columns, const tn_sorted_run *run,
                           size_t memory) {
    tn_context *ctx = sweep->ctx;
    probing self = {.sweep = sweep,
                    .columns = columns,
                    .form = tn_key_form_of(sweep->join, sweep->outer),
                    .run = run};
    const bool has_many_seekers = sweep->join->seems_sorted[sweep->outer] && self.form.schema.count;
    const size_t seeker_memory =
        has_many_seekers ? tn_min(sweep->memory / TN_SEEKER_SHARE, memory / 2) : 0;
    const tn_key_sorting how = {sweep->outer, outer_tail(columns), memory / 4 * 3 - seeker_memory};
    tn_key_sorter *sorter;
    TN_TRY(tn_key_sorter_new(sweep, how, &sorter));
    tn_status status = prepare(&self, memory, seeker_memory);
    if (status == TN_OK) status = probe_all(&self, sorter);
    tn_key_sorter_free(sorter);
    for (unsigned i = 0; self.workers && i < ctx->limits.threads; i++) {
        tn_descent_free(&self.workers[i].descent);
        tn_seekers_free(&self.workers[i].seekers);
        tn_buffer_free(ctx, &self.workers[i].window);
        tn_buffer_free(ctx, &self.workers[i].normal.bytes);
    }
    tn_block_reaches_free(&self.block_reaches);
    tn_arena_free(ctx, &self.arena);
    return status;
}
