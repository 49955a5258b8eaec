/* Each worker keeps its place among the events of each key, and seeks from there. That is right for
 * left rows in any order, and quick if they rise. */
#include "join/range/columns.h"
#include "join/range/timeline.h"

#define WINDOW 4        /* events that are counted without a branch */
#define NEAR 48         /* events, which are gone through one window after another */
#define SHORTEST_RUN 16 /* rows with one partner, on average, for which runs pay */

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_vectors partners;
    uint32_t *places; /* by group: how many of its events the latest row was not before */
    bool has_runs;    /* as the latest batch had */
} probing_worker;

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    const tn_timeline *timeline;
    size_t ceiling;
    probing_worker *workers;
} probing;

/* Gallops to either side of `place`, and halves what that has enclosed. */
static size_t seek_far(const tn_event *events, size_t count, size_t place, uint64_t time) {
    size_t low = place, high = place;
    for (size_t step = WINDOW; low && events[low - 1].time > time; step *= 4) {
        high = low - 1;
        low -= tn_min(step, low);
    }
    for (size_t step = 4 * WINDOW; high < count && events[high].time <= time; step *= 4) {
        low = high + 1;
        high = tn_min(high + step, count);
    }
    for (size_t size = high - low; size;) {
        const size_t half = size / 2, goes_up = -(size_t)(events[low + half].time <= time);
        low += (half + 1) & goes_up;
        size = half - (~size & 1 & goes_up);
    }
    return low;
}

/* How many of the events are not after `time`. */
static TN_ALWAYS_INLINE size_t seek(const tn_event *events, size_t count, size_t place,
                                    uint64_t time) {
    if (place && events[place - 1].time > time) return seek_far(events, count, place, time);
    for (const size_t end = tn_min(place + NEAR, count); place + WINDOW <= end;) {
        size_t passed = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < WINDOW; i++) passed += events[place + i].time <= time;
        if (passed < WINDOW) return place + passed;
        place += WINDOW;
    }
    return seek_far(events, count, place, time);
}

/* For a left with many rows to each event: the rows after one that has sought take the same. */
static size_t match_in_runs(const tn_timeline *timeline, size_t place, const tn_text *ceilings,
                            size_t count, int64_t *restrict values, bool *restrict is_matched) {
    const tn_event *events = (const tn_event *)timeline->events.data;
    const size_t size = timeline->count;
    for (size_t row = 0; row < count;) {
        if (ceilings[row].size) place = seek(events, size, place, tn_time_of(ceilings[row]));
        if (!(is_matched[row] = ceilings[row].size && place)) {
            values[row++] = 0;
            continue;
        }
        const tn_event last = events[place - 1];
        const uint64_t span = (place < size ? events[place].time : UINT64_MAX) - last.time;
        do {
            is_matched[row] = true;
            values[row++] = last.value;
        } while (row < count && ceilings[row].size && tn_time_of(ceilings[row]) - last.time < span);
    }
    return place;
}

/* For a full batch without NULLs. Each seek waits for the last, so several parts go in step. */
static size_t match_in_lanes(const tn_timeline *timeline, size_t place, const tn_text *ceilings,
                             int64_t *restrict values, bool *restrict is_matched) {
    enum { LANES = 4, LANE_ROWS = TN_BATCH_ROWS / LANES };
    const tn_event *events = (const tn_event *)timeline->events.data;
    const size_t size = timeline->count;
    size_t places[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        places[lane] = place =
            seek_far(events, size, place, tn_time_of(ceilings[lane * LANE_ROWS]));
    const size_t ahead = (place - *places) * LANES / (LANES - 1) * sizeof *events;
    for (size_t step = 0; step < LANE_ROWS; step++) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            const size_t row = lane * LANE_ROWS + step;
            places[lane] = place = seek(events, size, places[lane], tn_time_of(ceilings[row]));
            __builtin_prefetch((const void *)((uintptr_t)&events[place] + ahead));
            values[row] = (is_matched[row] = place) ? events[place - 1].value : 0;
        }
    }
    return place;
}

static void match_without_keys(const probing *self, probing_worker *own, const tn_batch *batch,
                               int64_t *values, bool *is_matched) {
    const tn_text *ceilings = tn_bounds_in(batch, self->ceiling);
    const size_t before = *own->places;
    const size_t after =
        own->has_runs || batch->count < TN_BATCH_ROWS || batch->columns[self->ceiling].validity
            ? match_in_runs(self->timeline, before, ceilings, batch->count, values, is_matched)
            : match_in_lanes(self->timeline, before, ceilings, values, is_matched);
    own->has_runs = after - before < batch->count / SHORTEST_RUN;
    *own->places = (uint32_t)after;
}

static void match_by_keys(const probing *self, probing_worker *own, const tn_batch *batch,
                          int64_t *restrict values, bool *restrict is_matched) {
    const tn_key_groups *groups = &self->timeline->groups;
    const tn_text *ceilings = tn_bounds_in(batch, self->ceiling);
    const tn_key_group *found[TN_BATCH_ROWS];
    tn_key_groups_find(groups, batch->keys, batch->count, found);
    for (size_t row = 0; row < batch->count; row++) {
        const tn_stretch rows = found[row]->rows;
        const tn_event *events = (const tn_event *)self->timeline->events.data + rows.first;
        size_t place = 0;
        if (rows.end && ceilings[row].size) {
            uint32_t *latest = &own->places[found[row] - groups->groups];
            place = seek(events, rows.end - rows.first, *latest, tn_time_of(ceilings[row]));
            *latest = (uint32_t)place;
            __builtin_prefetch((const void *)((uintptr_t)&events[place] + 2 * TN_CACHE_LINE));
        }
        values[row] = (is_matched[row] = place) ? events[place - 1].value : 0;
    }
}

static tn_status probe(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const probing *self = (probing *)sink;
    const tn_sweep *sweep = self->sweep;
    probing_worker *own = &self->workers[worker];
    int64_t *values = tn_vectors_fill(&own->partners, 0);
    bool is_matched[TN_BATCH_ROWS + 8];
    if (self->timeline->groups.count)
        match_by_keys(self, own, batch, values, is_matched);
    else
        match_without_keys(self, own, batch, values, is_matched);
    memset(is_matched + batch->count, false, 8);
    tn_selection all, matched;
    tn_batch partners = {.count = batch->count, .columns = own->partners.columns};
    if (sweep->rules.alone[TN_LEFT] == TN_UNMATCHED_ALONE ||
        !memchr(is_matched, false, batch->count)) {
        tn_vectors_set_validity(&own->partners, 0, is_matched, batch->count);
        return tn_emit_side_by_side(sweep->emitter, worker, batch, NULL, &partners);
    }
    tn_select_all(&all, batch->count);
    tn_select_flagged(&matched, &all, is_matched);
    for (size_t i = 0; i < matched.count; i++) values[i] = values[matched.rows[i]];
    partners.count = matched.count;
    return tn_emit_side_by_side(sweep->emitter, worker, batch, matched.rows, &partners);
}

static tn_status probe_all(tn_sweep *sweep, const tn_timeline *timeline, tn_arena *arena) {
    tn_context *ctx = sweep->ctx;
    TN_TRY(tn_sweep_start_emitting(sweep, true));
    probing self = {tn_order_stage(&sweep->emitter->order, probe), sweep, timeline,
                    tn_range_columns_of(sweep).ceiling,
                    TN_NEW(ctx, arena, probing_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    for (probing_worker *own = self.workers; own < self.workers + ctx->limits.threads; own++) {
        TN_TRY(tn_vectors_init(ctx, arena, &own->partners, sweep->emitter->shown[TN_RIGHT].schema));
        if (!(own->places = TN_NEW(ctx, arena, uint32_t, timeline->groups.count + 1)))
            return TN_FAILED;
    }
    return sweep->inputs[TN_LEFT]->run(sweep->inputs[TN_LEFT], &self.stage.sink);
}

/* Whether all that the join asks for is the right's one integer beside each left row. */
static bool suits(const tn_sweep *sweep) {
    const tn_join_spec *spec = &sweep->join->spec;
    const tn_schema shown = sweep->emitter->shown[TN_RIGHT].schema;
    return sweep->join->has_rising_times && sweep->outer == TN_LEFT && sweep->rules.pairs &&
           !spec->beyond_bounds && tn_range_columns_of(sweep).floor == TN_NO_COLUMN &&
           !tn_keeps_untaken_rows(spec) && !spec->gives_sides && !spec->gives_weight &&
           spec->inputs[TN_RIGHT]->repeatable && shown.count == 1 && shown.fields->type == TN_INT64;
}

tn_status tn_sweep_timeline(tn_sweep *sweep, bool *is_done) {
    if (!(*is_done = suits(sweep))) return TN_OK;
    tn_timeline timeline = {0};
    tn_arena arena = {0};
    tn_status status = tn_timeline_make(&timeline, sweep, is_done);
    if (status == TN_OK && *is_done) status = probe_all(sweep, &timeline, &arena);
    tn_arena_free(sweep->ctx, &arena);
    tn_timeline_free(sweep->ctx, &timeline);
    return status;
}
