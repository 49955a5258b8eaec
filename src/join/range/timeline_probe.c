/* Each worker keeps its place among the events of each key, and seeks from there. That is right for
 * left rows in any order, and quick if they rise. */
#include "join/range/columns.h"
#include "join/range/timeline.h"

#define WINDOW 4       /* events that are counted without a branch */
#define WIDE_WINDOW 32 /* where left rows are several events apart */
#define NEAR 12        /* windows, which are gone through one after another */
#define STRETCH 64     /* rows that are tested at once for lying in one piece */
#define LANES 4
#define LANE_ROWS (TN_BATCH_ROWS / LANES)
#define SHORTEST_RUN 16 /* rows with one partner, on average, for which runs pay */

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_vectors partners;
    uint32_t *places; /* by group: how many of its events the latest row was not before */
    size_t piece;     /* of bare times, which that place is in */
    bool has_runs;    /* as the latest batch had */
} probing_worker;

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    const tn_timeline *timeline;
    size_t ceiling;
    probing_worker *workers;
} probing;

/* Events, or a piece of bare times, whose values count up. Their size tells which. */
typedef tn_bare_piece line;

static TN_ALWAYS_INLINE line line_of(const tn_timeline *timeline, size_t first, size_t end) {
    return (line){(const tn_event *)timeline->events.data + first, end - first, sizeof(tn_event),
                  0};
}

static TN_ALWAYS_INLINE int64_t time_at(line events, size_t place) {
    return events.size == sizeof(tn_event) ? ((const tn_event *)events.values)[place].time
                                           : tn_bare_time(events, place);
}

static TN_ALWAYS_INLINE int64_t value_at(line events, size_t place) {
    return events.size == sizeof(tn_event) ? ((const tn_event *)events.values)[place].value
                                           : events.first_offset + (int64_t)place;
}

static TN_ALWAYS_INLINE void fetch(line events, size_t place) {
    __builtin_prefetch((const void *)((uintptr_t)events.values + place * events.size));
}

/* Gallops to either side of `place`, and halves what that has enclosed. */
static TN_ALWAYS_INLINE size_t gallop(line events, size_t place, int64_t time) {
    size_t low = place, high = place;
    for (size_t step = WINDOW; low && time_at(events, low - 1) > time; step *= 4) {
        high = low - 1;
        low -= tn_min(step, low);
    }
    for (size_t step = 4 * WINDOW; high < events.count && time_at(events, high) <= time;
         step *= 4) {
        low = high + 1;
        high = tn_min(high + step, events.count);
    }
    for (size_t size = high - low; size;) {
        const size_t half = size / 2, goes_up = -(size_t)(time_at(events, low + half) <= time);
        low += (half + 1) & goes_up;
        size = half - (~size & 1 & goes_up);
    }
    return low;
}

static __attribute__((noinline)) size_t seek_far(const void *values, size_t count, size_t size,
                                                 size_t place, int64_t time) {
    switch (size) {
    case sizeof(int32_t): return gallop((line){values, count, sizeof(int32_t), 0}, place, time);
    case sizeof(int64_t): return gallop((line){values, count, sizeof(int64_t), 0}, place, time);
    default: return gallop((line){values, count, sizeof(tn_event), 0}, place, time);
    }
}

/* How many of the events are not after `time`. Those within `reach` of `place`, which is WINDOW or
 * a power of two above it, are searched without a branch. */
static TN_ALWAYS_INLINE size_t seek(line events, size_t place, int64_t time, size_t reach) {
    if (!place || time_at(events, place - 1) <= time) {
        for (size_t end = tn_min(place + NEAR * reach, events.count); place + reach <= end;
             place += reach) {
            if (time_at(events, place + reach - 1) <= time) continue;
#pragma GCC unroll 8
            for (size_t half = reach / 2; half >= WINDOW; half /= 2)
                place += half & -(size_t)(time_at(events, place + half - 1) <= time);
            size_t passed = 0;
#pragma GCC unroll 4
            for (size_t i = 0; i < WINDOW - 1; i++) passed += time_at(events, place + i) <= time;
            return place + passed;
        }
    }
    return seek_far(events.values, events.count, events.size, place, time);
}

/* For a left with many rows to each event: the rows after one that has sought take the same. */
static TN_ALWAYS_INLINE size_t match_in_runs(line events, size_t place, const int64_t *times,
                                             size_t count, int64_t *restrict values,
                                             bool *restrict is_matched) {
    for (size_t row = 0; row < count;) {
        if (!(place = seek(events, place, times[row], WINDOW))) {
            is_matched[row] = false;
            values[row++] = 0;
            continue;
        }
        const int64_t value = value_at(events, place - 1);
        const uint64_t since = (uint64_t)time_at(events, place - 1),
                       span =
                           (uint64_t)(place < events.count ? time_at(events, place) : INT64_MAX) -
                           since;
        do values[row++] = value;
        while (row < count && (uint64_t)times[row] - since < span);
    }
    return place;
}

static TN_ALWAYS_INLINE void step_lanes(line events, size_t *places, size_t ahead, size_t reach,
                                        const int64_t *times, int64_t *restrict values,
                                        bool *restrict is_matched) {
    for (size_t step = 0; step < LANE_ROWS; step++) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            const size_t row = lane * LANE_ROWS + step,
                         place = places[lane] = seek(events, places[lane], times[row], reach);
            fetch(events, place + ahead);
            values[row] = (is_matched[row] = place) ? value_at(events, place - 1) : 0;
        }
    }
}

/* For a full batch. Each seek waits for the last, so several parts go in step. */
static TN_ALWAYS_INLINE size_t match_in_lanes(line events, size_t place, const int64_t *times,
                                              int64_t *restrict values, bool *restrict is_matched) {
    size_t places[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        places[lane] = place = seek(events, place, times[lane * LANE_ROWS], WINDOW);
    const size_t ahead = (place - *places) * LANES / (LANES - 1);
    if (ahead < 2 * TN_BATCH_ROWS)
        step_lanes(events, places, ahead, WINDOW, times, values, is_matched);
    else
        step_lanes(events, places, ahead, WIDE_WINDOW, times, values, is_matched);
    return places[LANES - 1];
}

static TN_ALWAYS_INLINE void match_along(line events, probing_worker *own, const int64_t *times,
                                         size_t count, int64_t *values, bool *is_matched) {
    const size_t before = *own->places;
    const size_t after = own->has_runs || count < TN_BATCH_ROWS
                             ? match_in_runs(events, before, times, count, values, is_matched)
                             : match_in_lanes(events, before, times, values, is_matched);
    own->has_runs = after - before < count / SHORTEST_RUN;
    *own->places = (uint32_t)after;
}

/* A NULL is sought as the time before it, which is found at once. */
static const int64_t *times_in(const tn_column *column, size_t count, bool is_bare,
                               int64_t *restrict room) {
    const tn_text *bounds = column->values;
    const int64_t *integers = column->values;
    if (is_bare && !column->validity) return integers;
    int64_t time = 0;
    for (size_t row = 0; row < count; row++) {
        if (is_bare ? !tn_is_null(column, row) : bounds[row].size)
            time = is_bare ? integers[row] : tn_time_of(bounds[row]);
        room[row] = time;
    }
    return room;
}

/* The last piece that begins no later than `time`, or else the first. */
static size_t piece_for(tn_bare_column bare, int64_t time) {
    size_t low = 0;
    for (size_t high = bare.count, middle; (middle = (low + high) / 2) > low;)
        *(tn_bare_time(bare.pieces[middle], 0) <= time ? &low : &high) = middle;
    return low;
}

/* How many of the times, from the first on, belong to a piece. */
static TN_VECTORISED size_t count_in_piece(tn_bare_column bare, size_t piece, const int64_t *times,
                                           size_t count) {
    if (bare.count == 1) return count;
    const int64_t least = piece ? tn_bare_time(bare.pieces[piece], 0) : INT64_MIN,
                  most = piece + 1 < bare.count ? tn_bare_time(bare.pieces[piece + 1], 0) - 1
                                                : INT64_MAX;
    size_t within = 0;
    for (; within + STRETCH <= count; within += STRETCH) {
        uint64_t strays = 0;
        for (size_t i = 0; i < STRETCH; i++)
            strays |= (uint64_t)(times[within + i] < least) | (uint64_t)(times[within + i] > most);
        if (strays) break;
    }
    while (within < count && times[within] >= least && times[within] <= most) within++;
    return within;
}

static void match_in_pieces(tn_bare_column bare, probing_worker *own, const int64_t *times,
                            size_t count, int64_t *values, bool *is_matched) {
    for (size_t row = 0, some; row < count; row += some) {
        const size_t piece = piece_for(bare, times[row]);
        if (piece != own->piece) own->piece = piece, *own->places = 0;
        some = count_in_piece(bare, piece, times + row, count - row);
        const line one = bare.pieces[piece];
        if (one.size == sizeof(int32_t))
            match_along((line){one.values, one.count, sizeof(int32_t), one.first_offset}, own,
                        times + row, some, values + row, is_matched + row);
        else
            match_along((line){one.values, one.count, sizeof(int64_t), one.first_offset}, own,
                        times + row, some, values + row, is_matched + row);
    }
}

static void match_without_keys(const probing *self, probing_worker *own, const tn_batch *batch,
                               int64_t *values, bool *is_matched) {
    const tn_bare_column bare = self->sweep->join->bare_times;
    const tn_column *column = &batch->columns[self->ceiling];
    const size_t count = batch->count;
    int64_t room[TN_BATCH_ROWS];
    const int64_t *times = times_in(column, count, bare.count, room);
    memset(is_matched, true, count);
    if (bare.count)
        match_in_pieces(bare, own, times, count, values, is_matched);
    else
        match_along(line_of(self->timeline, 0, self->timeline->count), own, times, count, values,
                    is_matched);
    for (size_t row = 0; column->validity && row < count; row++)
        if (tn_is_null(column, row)) is_matched[row] = false, values[row] = 0;
}

static void match_by_keys(const probing *self, probing_worker *own, const tn_batch *batch,
                          int64_t *restrict values, bool *restrict is_matched) {
    const tn_key_groups *groups = &self->timeline->groups;
    const tn_text *ceilings = tn_bounds_in(batch, self->ceiling);
    const tn_key_group *found[TN_BATCH_ROWS];
    tn_key_groups_find(groups, batch->keys, batch->count, found);
    for (size_t row = 0; row < batch->count; row++) {
        const tn_stretch rows = found[row]->rows;
        const line events = line_of(self->timeline, rows.first, rows.end);
        size_t place = 0;
        if (rows.end && ceilings[row].size) {
            uint32_t *latest = &own->places[found[row] - groups->groups];
            place = seek(events, *latest, tn_time_of(ceilings[row]), WINDOW);
            *latest = (uint32_t)place;
            fetch(events, place + 2 * TN_CACHE_LINE / sizeof(tn_event));
        }
        values[row] = (is_matched[row] = place) ? value_at(events, place - 1) : 0;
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
    tn_batch partners = {.count = batch->count, .columns = own->partners.columns};
    if (sweep->rules.alone[TN_LEFT] == TN_UNMATCHED_ALONE ||
        !memchr(is_matched, false, batch->count)) {
        tn_vectors_set_validity(&own->partners, 0, is_matched, batch->count);
        return tn_emit_with_partners(sweep->emitter, worker, TN_LEFT, batch, NULL, &partners);
    }
    uint16_t matched[TN_BATCH_ROWS];
    partners.count = tn_list_flagged((const uint8_t *)is_matched, batch->count, matched);
    for (size_t i = 0; i < partners.count; i++) values[i] = values[matched[i]];
    return tn_emit_with_partners(sweep->emitter, worker, TN_LEFT, batch, matched, &partners);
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
    return sweep->join->has_rising_times && sweep->outer == TN_LEFT && tn_timeline_serves(spec) &&
           tn_range_columns_of(sweep).floor == TN_NO_COLUMN && spec->inputs[TN_RIGHT]->repeatable &&
           shown.count == 1 && shown.fields->type == TN_INT64;
}

static tn_status pass_over(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)sink, (void)worker, (void)batch;
    return TN_OK;
}

/* With bare times, the right is run only for checks and for ANALYZE, which want to see its rows. */
static tn_status show_right(const tn_sweep *sweep) {
    const tn_operator *right = sweep->inputs[TN_RIGHT];
    const bool is_watched = sweep->join->timed_table->taps || sweep->join->spec.input_bytes;
    return is_watched ? right->run(right, &(tn_sink){.push = pass_over}) : TN_OK;
}

tn_status tn_sweep_timeline(tn_sweep *sweep, bool *is_done) {
    const bool is_bare = sweep->join->bare_times.count;
    if (!(*is_done = is_bare || suits(sweep))) return TN_OK;
    tn_timeline timeline = {0};
    tn_arena arena = {0};
    tn_status status = is_bare ? show_right(sweep) : tn_timeline_make(&timeline, sweep, is_done);
    if (status == TN_OK && *is_done) status = probe_all(sweep, &timeline, &arena);
    tn_arena_free(sweep->ctx, &arena);
    tn_timeline_free(sweep->ctx, &timeline);
    return status;
}
