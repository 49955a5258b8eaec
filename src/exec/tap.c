#include "exec/tap.h"

#include "exec/sort/position.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_origin origin; /* of rows that have no other */
    size_t morsel;
    uint64_t rows; /* of the morsel, before the batch */
    bool is_stopped;
    tn_column *columns, *shown;
    uint64_t *positions;
} tapping_worker;

typedef struct {
    tn_tap *tap;
    size_t *places; /* of its columns in the batches */
} outlet;

typedef struct {
    tn_sink sink;
    tn_sink *next; /* may be NULL */
    tn_context *ctx;
    tn_arena arena;
    outlet *outlets;
    size_t outlet_count, width, morsels;
    bool *is_made_up; /* by column; NULL if none is */
    tapping_worker *workers;
} tapping;

static void number_rows(const tn_origin *origin, size_t count, uint64_t *numbers) {
    const tapping_worker *own = (const tapping_worker *)origin;
    for (size_t row = 0; row < count; row++) numbers[row] = own->rows + row;
}

static void begin(tn_sink *sink, unsigned worker) {
    tapping *self = (tapping *)sink;
    self->workers[worker].morsel = self->morsels++;
    self->workers[worker].rows = 0;
    if (self->next) tn_sink_begin(self->next, worker);
}

static const tn_column *with_offsets(const tapping *self, tapping_worker *own,
                                     const tn_batch *batch) {
    for (size_t row = 0; row < batch->count; row++)
        own->positions[row] = tn_position_of(own->morsel, own->rows + row);
    for (size_t i = 0; i < self->width; i++)
        own->columns[i] =
            self->is_made_up[i] ? (tn_column){.values = own->positions} : batch->columns[i];
    return own->columns;
}

static tn_status put_off_stop(tapping_worker *own, tn_status status) {
    own->is_stopped |= status == TN_STOP;
    return status == TN_STOP ? TN_OK : status;
}

/* Taps see whole morsels, so that a later scan knows where to go on. */
static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tapping *self = (tapping *)sink;
    tapping_worker *own = &self->workers[worker];
    tn_batch all = *batch;
    if (self->is_made_up) all.columns = with_offsets(self, own, batch);
    const tn_batch shown = {all.count, own->shown,
                            .origin = all.origin ? all.origin : &own->origin};
    for (const outlet *one = self->outlets; one < self->outlets + self->outlet_count; one++) {
        if (own->morsel < one->tap->morsels_seen) continue;
        for (size_t i = 0; i < one->tap->count; i++) own->shown[i] = all.columns[one->places[i]];
        TN_TRY(put_off_stop(own, one->tap->see(one->tap, worker, own->morsel, &shown)));
    }
    own->rows += batch->count;
    if (!self->next || own->is_stopped) return TN_OK;
    return put_off_stop(own, self->next->push(self->next, worker, &all));
}

static tn_status end(tn_sink *sink, unsigned worker) {
    tapping *self = (tapping *)sink;
    tn_status status = self->next ? tn_sink_end(self->next, worker) : TN_OK;
    return status == TN_OK && self->workers[worker].is_stopped ? TN_STOP : status;
}

#define NEW(type, count) TN_NEW(self->ctx, &self->arena, type, count)

/* Has an outlet for each of the taps before `last` that has not finished. `*wanted` is how many
 * columns they want in all. */
static tn_status open_outlets(tapping *self, tn_tap *taps, const tn_tap *last, size_t *wanted) {
    size_t count = 0;
    for (const tn_tap *tap = taps; tap != last; tap = tap->next) count++;
    if (!(self->outlets = NEW(outlet, count))) return TN_FAILED;
    for (tn_tap *tap = taps; tap != last; tap = tap->next) {
        if (tap->has_finished) continue;
        outlet *added = &self->outlets[self->outlet_count++];
        *added = (outlet){tap, NEW(size_t, tap->count)};
        if (!added->places) return TN_FAILED;
        *wanted += tap->count;
    }
    return TN_OK;
}

static tn_status start(tapping *self, size_t wanted) {
    self->sink = (tn_sink){.begin = begin, .push = push, .end = end};
    if (!(self->workers = NEW(tapping_worker, self->ctx->limits.threads))) return TN_FAILED;
    for (unsigned i = 0; i < self->ctx->limits.threads; i++) {
        tapping_worker *own = &self->workers[i];
        own->origin.find_lines = number_rows;
        if (!(own->shown = NEW(tn_column, wanted))) return TN_FAILED;
        if (self->is_made_up && (!(own->columns = NEW(tn_column, self->width)) ||
                                 !(own->positions = NEW(uint64_t, TN_BATCH_ROWS))))
            return TN_FAILED;
    }
    for (size_t i = 0; i < self->outlet_count; i++) {
        tn_tap *tap = self->outlets[i].tap;
        if (!tap->has_started && tap->start) TN_TRY(tap->start(tap));
        tap->has_started = true;
    }
    return TN_OK;
}

static tn_status conclude(tapping *self, tn_status status) {
    for (size_t i = 0; status != TN_FAILED && i < self->outlet_count; i++) {
        tn_tap *tap = self->outlets[i].tap;
        tap->morsels_seen = tn_max(tap->morsels_seen, self->morsels);
        tap->has_finished = status == TN_OK;
        if (tap->has_finished && tap->finish) status = tap->finish(tap);
    }
    tn_arena_free(self->ctx, &self->arena);
    return status;
}

/* Adds the column to the list unless it is there. */
static size_t place_of(tn_scan_column wanted, tn_scan_column *columns, size_t *count) {
    for (size_t i = 0; i < *count; i++)
        if (columns[i].form == wanted.form && columns[i].first == wanted.first) return i;
    columns[*count] = wanted;
    return (*count)++;
}

static tn_status make_up_offsets(tapping *self, tn_scan_column *columns) {
    for (size_t i = 0; i < self->width; i++) {
        if (columns[i].form != TN_AS_OFFSET) continue;
        if (!self->is_made_up && !(self->is_made_up = NEW(bool, self->width))) return TN_FAILED;
        self->is_made_up[i] = true;
        columns[i] = (tn_scan_column){TN_AS_VALUE, columns[i].first, 1};
    }
    return TN_OK;
}

/* The taps' columns follow the scan's own. */
static tn_status scan_widely(tapping *self, const tn_scan *scan, tn_tap *taps, const tn_tap *last) {
    size_t wanted = 0;
    TN_TRY(open_outlets(self, taps, last, &wanted));
    const size_t own_count = self->width = scan->spec.schema.count;
    tn_scan_column *columns = NEW(tn_scan_column, own_count + wanted);
    tn_field *fields = NEW(tn_field, own_count + wanted);
    if (!columns || !fields) return TN_FAILED;
    for (size_t i = 0; i < own_count; i++) columns[i] = scan->spec.columns[i];
    for (const outlet *one = self->outlets; one < self->outlets + self->outlet_count; one++)
        for (size_t i = 0; i < one->tap->count; i++)
            one->places[i] = place_of(one->tap->columns[i], columns, &self->width);
    if (!scan->table->open_fetcher && !scan->table->held) TN_TRY(make_up_offsets(self, columns));
    for (size_t i = 0; i < self->width; i++)
        fields[i] = i < own_count && !(self->is_made_up && self->is_made_up[i])
                        ? scan->spec.schema.fields[i]
                        : tn_scan_field(scan->table, columns[i]);
    tn_scan wide = *scan;
    wide.spec.columns = columns;
    wide.spec.sieves = NULL; /* taps see every row */
    wide.spec.schema = (tn_schema){self->width, fields};
    TN_TRY(start(self, wanted));
    return tn_scan_pump(&wide, &self->sink);
}

tn_status tn_scan_past_taps(const tn_scan *scan, tn_tap *taps, tn_sink *sink) {
    tapping self = {.next = sink, .ctx = scan->op.ctx};
    return conclude(&self, scan_widely(&self, scan, taps, NULL));
}

tn_status tn_tap_read(tn_context *ctx, tn_table *table, tn_tap *tap) {
    if (tap->has_finished) return TN_OK;
    tapping self = {.ctx = ctx};
    const tn_scan nothing = {.op.ctx = ctx, .table = table};
    return conclude(&self, scan_widely(&self, &nothing, tap, tap->next));
}

typedef struct {
    tn_operator op;
    const tn_operator *input;
    tn_tap *taps;
} tee;

static tn_status run_past_taps(tapping *self, const tee *op) {
    size_t wanted = 0, place = op->op.schema.count;
    TN_TRY(open_outlets(self, op->taps, NULL, &wanted));
    for (const outlet *one = self->outlets; one < self->outlets + self->outlet_count; one++)
        for (size_t i = 0; i < one->tap->count; i++) one->places[i] = place++;
    TN_TRY(start(self, wanted));
    return op->input->run(op->input, &self->sink);
}

static tn_status run_tee(const tn_operator *op, tn_sink *sink) {
    tapping self = {.next = sink, .ctx = op->ctx};
    return conclude(&self, run_past_taps(&self, (const tee *)op));
}

const tn_operator *tn_tee_new(const tn_operator *input, size_t kept, tn_tap *taps) {
    tee *self = TN_NEW(input->ctx, &input->ctx->arena, tee, 1);
    if (!self) return NULL;
    *self = (tee){*input, input, taps};
    self->op.run = run_tee;
    self->op.schema.count = kept;
    return &self->op;
}
