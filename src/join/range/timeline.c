/* Workers collect a morsel each, take its place in turn, and copy it there side by side. With keys,
 * the events are then dealt out to their groups. */
#include "join/range/timeline.h"

#include "exec/turns.h"
#include "join/range/columns.h"

/* Shares of the memory. What is left is for the probing workers' places in the groups. */
#define EVENT_SHARE 2
#define MORSEL_SHARE 8 /* which a buffer takes twice while it grows */
#define GROUP_SHARE 16
/* More groups would not stay in the cache, and only the directory fetches ahead. */
#define MOST_GROUP_BYTES (2 * TN_MIB)
#define PROVED_AT_ONCE (256 * TN_KIB) /* rows; fewer are not worth a thread */

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer events, keys;
    size_t count;
} collector;

typedef struct {
    tn_sink sink;
    tn_context *ctx;
    tn_timeline *timeline;
    size_t tail, most_events, most_in_morsel, group_memory;
    int64_t latest_time; /* of the morsels that have their place, if there are no keys */
    bool has_keys;
    atomic_bool has_given_up;
    tn_buffer numbers; /* of the events' groups */
    tn_turns turns;
    collector *workers;
} making;

static tn_status give_up(making *self) {
    self->has_given_up = true;
    return TN_STOP;
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((making *)sink)->turns, worker);
}

static tn_status make_room(making *self, const collector *own, tn_buffer *buffer, size_t count,
                           size_t size) {
    if (buffer->data && count * size <= buffer->capacity) return TN_OK;
    if (count > self->most_in_morsel) return give_up(self);
    return tn_buffer_grow(self->ctx, buffer, tn_min(8 * count, self->most_in_morsel) * size,
                          own->count * size);
}

static tn_status collect(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    making *self = (making *)sink;
    collector *own = &self->workers[worker];
    const size_t count = batch->count;
    const uint8_t *classes = batch->keys->classes;
    if (batch->columns->validity || memchr(classes, TN_KEY_LONG, count)) return give_up(self);
    TN_TRY(make_room(self, own, &own->events, own->count + count, sizeof(tn_event)));
    const tn_text *tails = tn_bounds_in(batch, self->tail);
    const int64_t *values = batch->columns->values;
    tn_event *restrict events = (tn_event *)own->events.data;
    size_t kept = own->count;
    if (self->has_keys) {
        TN_TRY(make_room(self, own, &own->keys, own->count + count, sizeof(tn_hashed_key)));
        tn_hashed_key *restrict keys = (tn_hashed_key *)own->keys.data;
        for (size_t row = 0; row < count; row++) {
            events[kept] = (tn_event){tn_time_of(tails[row]), values[row]};
            keys[kept] = (tn_hashed_key){batch->keys->hashes[row], classes[row]};
            kept += (tails[row].size != 0) & (classes[row] != TN_KEY_NULL);
        }
    } else {
        for (size_t row = 0; row < count; row++) {
            events[kept] = (tn_event){tn_time_of(tails[row]), values[row]};
            kept += tails[row].size != 0;
        }
    }
    own->count = kept;
    return TN_OK;
}

static bool rise(const tn_event *events, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (events[i].time < events[i - 1].time) return false;
    return true;
}

/* In turn. Leaves each group's size as the end of its rows. */
static tn_status take_place(making *self, const collector *own) {
    tn_timeline *timeline = self->timeline;
    if (self->has_given_up || timeline->count + own->count > self->most_events)
        return give_up(self);
    if (!self->has_keys && own->count) {
        const tn_event *events = (const tn_event *)own->events.data;
        if (events->time < self->latest_time) return give_up(self);
        self->latest_time = events[own->count - 1].time;
    }
    for (size_t i = 0; self->has_keys && i < own->count; i++) {
        uint32_t *number = (uint32_t *)self->numbers.data + timeline->count + i;
        TN_TRY(tn_key_groups_add(self->ctx, &timeline->groups,
                                 ((const tn_hashed_key *)own->keys.data)[i], NULL,
                                 self->group_memory, number));
        if (*number == UINT32_MAX) return give_up(self);
        timeline->groups.groups[*number].rows.end++;
    }
    timeline->count += own->count;
    return TN_OK;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    making *self = (making *)sink;
    collector *own = &self->workers[worker];
    if (!self->has_keys && !rise((const tn_event *)own->events.data, own->count))
        self->has_given_up = true;
    tn_turn_await(&self->turns, worker);
    tn_event *place = (tn_event *)self->timeline->events.data + self->timeline->count;
    const tn_status status = take_place(self, own);
    tn_turn_end(&self->turns, worker);
    if (status == TN_OK && own->count) memcpy(place, own->events.data, own->count * sizeof *place);
    own->count = 0;
    return status;
}

static tn_status deal_out(making *self) {
    tn_timeline *timeline = self->timeline;
    tn_key_group *groups = timeline->groups.groups;
    tn_buffer dealt = {0};
    TN_TRY(tn_buffer_reserve(self->ctx, &dealt, (timeline->count + 1) * sizeof(tn_event)));
    for (uint32_t i = 0, first = 0; i < timeline->groups.count; i++) {
        const uint32_t size = groups[i].rows.end;
        groups[i].rows = (tn_stretch){first, first};
        first += size;
    }
    const tn_event *events = (const tn_event *)timeline->events.data;
    const uint32_t *numbers = (const uint32_t *)self->numbers.data;
    for (size_t i = 0, count = timeline->count; i < count; i++) {
        tn_event *to = (tn_event *)dealt.data + groups[numbers[i]].rows.end++;
        __builtin_prefetch((char *)to + TN_CACHE_LINE, 1);
        *to = events[i];
    }
    tn_buffer_free(self->ctx, &timeline->events);
    timeline->events = dealt;
    return TN_OK;
}

static tn_status make(making *self, const tn_operator *input) {
    tn_timeline *timeline = self->timeline;
    const size_t room = self->most_events + 1;
    TN_TRY(tn_buffer_reserve(self->ctx, &timeline->events, room * sizeof(tn_event)));
    if (self->has_keys)
        TN_TRY(tn_buffer_reserve(self->ctx, &self->numbers, room * sizeof(uint32_t)));
    TN_TRY(input->run(input, &self->sink));
    if (!self->has_keys) return TN_OK;
    TN_TRY(deal_out(self));
    for (size_t i = 0; i < timeline->groups.count; i++) {
        const tn_stretch rows = timeline->groups.groups[i].rows;
        if (!rise((const tn_event *)timeline->events.data + rows.first, rows.end - rows.first))
            return give_up(self);
    }
    return TN_OK;
}

tn_status tn_timeline_make(tn_timeline *timeline, const tn_sweep *sweep, bool *is_made) {
    tn_context *ctx = sweep->ctx;
    const tn_operator *input = sweep->inputs[TN_RIGHT];
    const bool has_keys = sweep->join->spec.key_count > 0;
    const size_t threads = ctx->limits.threads;
    const double rows = input->estimate.rows,
                 bytes =
                     rows * (has_keys ? 2 * sizeof(tn_event) + sizeof(uint32_t) : sizeof(tn_event));
    *is_made = rows < INT32_MAX && bytes * EVENT_SHARE <= (double)sweep->memory;
    if (!*is_made) return TN_OK;
    tn_arena arena = {0};
    making self = {
        {begin, collect, end},
        ctx,
        timeline,
        tn_range_columns_of(sweep).tail,
        .most_events = (size_t)rows,
        .most_in_morsel = tn_min((size_t)rows, sweep->memory / MORSEL_SHARE / threads /
                                                   (sizeof(tn_event) + sizeof(tn_hashed_key))),
        .group_memory = tn_min(sweep->memory / GROUP_SHARE / (threads / 32 + 1), MOST_GROUP_BYTES),
        .latest_time = INT64_MIN,
        .has_keys = has_keys,
        .workers = TN_NEW(ctx, &arena, collector, threads),
    };
    if (!self.workers) return TN_FAILED;
    const tn_status status = make(&self, input);
    for (collector *own = self.workers; own < self.workers + threads; own++) {
        tn_buffer_free(ctx, &own->events);
        tn_buffer_free(ctx, &own->keys);
    }
    tn_buffer_free(ctx, &self.numbers);
    tn_arena_free(ctx, &arena);
    if ((*is_made = !self.has_given_up)) tn_sweep_note_memory(sweep, (size_t)bytes);
    return status == TN_STOP && self.has_given_up ? TN_OK : status;
}

void tn_timeline_free(tn_context *ctx, tn_timeline *timeline) {
    tn_buffer_free(ctx, &timeline->events);
    tn_key_groups_free(ctx, &timeline->groups);
}

typedef struct {
    tn_bare_column times;
    size_t parts; /* that the longest piece is proved in */
    atomic_size_t next;
} proof;

/* Whether any of these rows is above the one after it. */
static TN_VECTORISED bool any_falls(tn_bare_piece times, size_t first, size_t end) {
    const int32_t *narrow = times.values;
    const int64_t *wide = times.values;
    uint32_t narrow_falls = 0;
    uint64_t wide_falls = 0;
    if (times.size == sizeof *narrow)
        for (size_t row = first; row < end; row++) narrow_falls |= narrow[row] > narrow[row + 1];
    else
        for (size_t row = first; row < end; row++) wide_falls |= wide[row] > wide[row + 1];
    return narrow_falls || wide_falls;
}

static tn_status prove(void *argument, unsigned worker) {
    (void)worker;
    proof *self = argument;
    for (size_t part; (part = self->next++) < self->parts * self->times.count;) {
        const tn_bare_piece piece = self->times.pieces[part / self->parts];
        const size_t first = part % self->parts * PROVED_AT_ONCE;
        if (any_falls(piece, first, tn_min(first + PROVED_AT_ONCE, piece.count - 1)))
            return TN_STOP;
    }
    return TN_OK;
}

tn_status tn_prove_rising(tn_context *ctx, tn_bare_column times, bool *rises) {
    proof self = {.times = times};
    size_t rows = 0;
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < times.count; i++) {
        const tn_bare_piece piece = times.pieces[i];
        if (!(*rises = latest <= tn_bare_time(piece, 0))) return TN_OK;
        latest = tn_bare_time(piece, piece.count - 1);
        rows += piece.count;
        self.parts = tn_max(self.parts, piece.count / PROVED_AT_ONCE + 1);
    }
    const tn_status status = tn_parallel(ctx, rows / PROVED_AT_ONCE, prove, &self);
    *rises = status == TN_OK;
    return status == TN_STOP ? TN_OK : status;
}
