/* Intervals are costly to find in a block, and long ones lie in far blocks. So one descent serves a
 * few neighbouring outer rows: it copies all that any of them needs to a window. */
#include "join/range/descent.h"
#include "join/range/probes.h"

#define NEIGHBOURS 32
#define MAX_WINDOW (256 * TN_KIB)

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_descent descent;
    tn_offers offers;
    tn_buffer window; /* copies of rows from its start, and their entries from its end */
} probing_worker;

typedef struct {
    tn_stage stage;
    tn_sweep *sweep;
    tn_range_columns columns;
    tn_block_reaches block_reaches;
    size_t window_size;
    probing_worker *workers;
    tn_arena arena;
} probing;

static size_t outer_tail(tn_range_columns columns) {
    return columns.ceiling != TN_NO_COLUMN ? columns.ceiling : columns.floor;
}

static tn_range_limits limits_of(tn_range_columns columns, const tn_batch *batch, size_t row) {
    const tn_text *ceilings = tn_bounds_in(batch, columns.ceiling);
    const tn_text *floors = tn_bounds_in(batch, columns.floor);
    return (tn_range_limits){
        tn_key_head(batch->keys->bytes[row], tn_bounds_in(batch, outer_tail(columns))[row]),
        ceilings ? tn_as_high(ceilings[row]) : tn_above_all_bounds(),
        floors ? floors[row] : (tn_text){0}};
}

static tn_status descend(probing_worker *own, tn_range_limits limits) {
    TN_TRY(tn_descent_start(&own->descent, limits));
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
    TN_TRY(tn_descent_start(&own->descent, limits));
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
static size_t take_neighbours(const probing *self, const tn_batch *batch, size_t first,
                              tn_range_limits *all) {
    size_t end = first + 1;
    for (; end < tn_min(batch->count, first + NEIGHBOURS); end++) {
        if (!tn_begins_with(batch->keys->bytes[end], all->head)) break;
        if (tn_has_null_limit(self->columns, batch, end)) continue;
        tn_range_limits next = limits_of(self->columns, batch, end);
        if (tn_compare_bytes(next.ceiling, all->ceiling) > 0) all->ceiling = next.ceiling;
        if (tn_compare_bytes(next.floor, all->floor) < 0) all->floor = next.floor;
    }
    return end;
}

static tn_status probe(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const probing *self = (probing *)sink;
    probing_worker *own = &self->workers[worker];
    tn_offers_begin(&own->offers, self->sweep, self->columns, worker, batch);
    window rows = {0};
    for (size_t row = 0, served = 0; row < batch->count; row++) {
        if (!tn_key_may_match(batch->keys->bytes[row])) break;
        if (tn_has_null_limit(self->columns, batch, row)) continue;
        tn_range_limits limits = limits_of(self->columns, batch, row), all = limits;
        if (tn_has_intervals(self->columns) && row >= served) {
            served = take_neighbours(self, batch, row, &all);
            rows = (window){0};
            if (served > row + 1) TN_TRY(fill_window(self, own, all, &rows));
        }
        tn_offers_turn_to(&own->offers, row);
        TN_TRY(rows.first ? search_window(&own->offers, rows, limits) : descend(own, limits));
    }
    return tn_offers_end(&own->offers);
}

static tn_status run_probes(probing *self, const tn_sorted_run *run, size_t memory) {
    tn_sweep *sweep = self->sweep;
    const unsigned threads = sweep->ctx->limits.threads;
    const tn_block_reaches *block_reaches = NULL;
    if (tn_has_intervals(self->columns)) {
        TN_TRY(tn_block_reaches_build(&self->block_reaches, sweep, run, memory / 16));
        block_reaches = &self->block_reaches;
        self->window_size = tn_min(memory / 8 / threads, MAX_WINDOW);
    }
    self->workers = TN_NEW(sweep->ctx, &self->arena, probing_worker, threads);
    if (!self->workers) return TN_FAILED;
    for (probing_worker *own = self->workers; own < self->workers + threads; own++)
        TN_TRY(
            tn_descent_init(&own->descent, &self->arena, sweep, run, block_reaches, &own->offers));
    TN_TRY(tn_sweep_start_emitting(sweep, false));
    self->stage = tn_order_stage(&sweep->emitter->order, probe);
    tn_key_sorting how = {sweep->outer, outer_tail(self->columns), memory / 4 * 3};
    return tn_sort_by_key(sweep, how, &self->stage.sink);
}

tn_status tn_probe_spilled(tn_sweep *sweep, tn_range_columns columns, const tn_sorted_run *run,
                           size_t memory) {
    tn_context *ctx = sweep->ctx;
    probing self = {.sweep = sweep, .columns = columns};
    tn_status status = run_probes(&self, run, memory);
    for (unsigned i = 0; self.workers && i < ctx->limits.threads; i++) {
        tn_descent_free(&self.workers[i].descent);
        tn_buffer_free(ctx, &self.workers[i].window);
    }
    tn_block_reaches_free(&self.block_reaches);
    tn_arena_free(ctx, &self.arena);
    return status;
}
