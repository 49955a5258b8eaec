/* Each sampled row is a point in a plane, with an axis for either inequality, and the pairs that
 * pass are counted while the points are sorted. So all pairs of the samples count, in n log n. */
#include "plan/cost/range_sample.h"

#include "data/key.h"
#include "exec/sort/sort_key.h"
#include "expr/bound.h"
#include "plan/cost/sample.h"

#include <math.h>

#define LEAST_ROWS 512
#define MOST_ROWS 8192
#define KEPT_BYTES 64 /* of a bound */
#define JITTER 16     /* rows this near may be out of order in an input that rises */

enum { BY_KEY = 2, AXES }; /* the others are those of the inequalities, by their low sides */

typedef struct {
    uint64_t at[AXES];
    tn_side side;
    bool was_passed;
} point;

typedef struct {
    double table_rows;
    size_t rows, seen, stretches; /* those seen include the ones that cannot match */
    uint64_t *hashes;
    tn_text *bounds; /* by inequality and row; empty for NULL */
} side_sample;

struct tn_range_sample {
    tn_sink sink;
    tn_context *ctx;
    tn_arena arena;
    const tn_inequality *inequalities;
    size_t count, room; /* of inequalities; for rows, on either side */
    side_sample sides[2], *filling;
    tn_schema keys;
    tn_key_encoder encoder;
    point *points; /* and as many spare ones */
};

static void begin(tn_sink *sink, unsigned worker) {
    (void)worker;
    ((tn_range_sample *)sink)->filling->stretches++;
}

static tn_status keep_row(tn_range_sample *self, const tn_batch *batch, size_t row) {
    side_sample *side = self->filling;
    side->hashes[side->rows] = self->encoder.keys.hashes[row];
    for (size_t i = 0; i < self->count; i++) {
        tn_text bound = ((const tn_text *)batch->columns[self->keys.count + i].values)[row];
        bound.size = tn_min(bound.size, KEPT_BYTES);
        char *copy = tn_arena_bytes(self->ctx, &self->arena, bound.size);
        if (!copy) return TN_FAILED;
        bound.data = memcpy(copy, bound.data, bound.size);
        side->bounds[i * self->room + side->rows] = bound;
    }
    side->rows++;
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    tn_range_sample *self = (tn_range_sample *)sink;
    TN_TRY(
        tn_keys_encode(self->ctx, &self->encoder, self->keys, batch->columns, batch->count, false));
    for (size_t row = 0; row < batch->count; row++, self->filling->seen++) {
        if (self->filling->rows == self->room) return TN_STOP;
        if (self->encoder.keys.classes[row] != TN_KEY_NULL) TN_TRY(keep_row(self, batch, row));
    }
    return TN_OK;
}

static tn_status sample_side(tn_range_sample *self, tn_side side, const tn_relation *scan,
                             tn_exprs keys) {
    tn_context *ctx = self->ctx;
    side_sample *own = self->filling = &self->sides[side];
    *own =
        (side_sample){scan->table->rows, .hashes = TN_NEW(ctx, &self->arena, uint64_t, self->room),
                      .bounds = TN_NEW(ctx, &self->arena, tn_text, self->count * self->room)};
    tn_exprs values = {0};
    TN_TRY(tn_exprs_add_all(ctx, &values, keys));
    const tn_expr *null = tn_expr_constant(ctx, tn_type_of_kind(TN_SQL_TEXT), NULL);
    for (size_t i = 0; i < self->count; i++) {
        const tn_expr *operand = tn_operand_from(self->inequalities[i], side);
        TN_TRY(tn_exprs_add(ctx, &values,
                            tn_expr_attempt(ctx, tn_expr_bound(ctx, operand, TN_NO_NUDGE), null)));
    }
    const double row_size = scan->table->bytes / fmax(scan->table->rows, 1);
    const tn_operator *op =
        tn_sample_of(ctx, scan, values, NULL, (size_t)(row_size * (double)self->room / 2));
    if (!own->hashes || !own->bounds || !op) return TN_FAILED;
    self->keys = (tn_schema){keys.count, op->schema.fields};
    return op->run(op, &self->sink) != TN_FAILED && own->seen ? TN_OK : TN_FAILED;
}

/* If each row of the larger input has one partner, samples of this size have sixteen pairs. */
static size_t rows_to_sample(const tn_relation *const scans[2]) {
    double fewer = fmin(scans[TN_LEFT]->table->rows, scans[TN_RIGHT]->table->rows);
    return tn_clamp((size_t)(4 * sqrt(fewer)), LEAST_ROWS, MOST_ROWS);
}

tn_range_sample *tn_range_sample_new(tn_context *ctx, const tn_relation *const scans[2],
                                     const tn_exprs keys[2], const tn_inequality *inequalities,
                                     size_t count) {
    tn_arena arena = {0};
    tn_range_sample *self = TN_NEW(ctx, &arena, tn_range_sample, 1);
    if (self)
        *self = (tn_range_sample){{begin, push, NULL}, ctx,   arena,
                                  inequalities,        count, .room = 2 * rows_to_sample(scans)};
    if (self && sample_side(self, TN_LEFT, scans[TN_LEFT], keys[TN_LEFT]) == TN_OK &&
        sample_side(self, TN_RIGHT, scans[TN_RIGHT], keys[TN_RIGHT]) == TN_OK) {
        size_t rows = self->sides[TN_LEFT].rows + self->sides[TN_RIGHT].rows;
        if ((self->points = TN_NEW(ctx, &self->arena, point, 2 * rows + 1))) return self;
    }
    ctx->error.raised = false; /* any fault is for the run to report */
    tn_range_sample_free(self);
    return NULL;
}

void tn_range_sample_free(tn_range_sample *sample) {
    if (!sample) return;
    tn_key_encoder_free(sample->ctx, &sample->encoder);
    tn_arena_free(sample->ctx, &sample->arena);
}

static const tn_text *bounds_of(const tn_range_sample *self, const tn_inequality *one,
                                tn_side side) {
    return self->sides[side].bounds + (size_t)(one - self->inequalities) * self->room;
}

static size_t shared_start(const tn_range_sample *self, const tn_inequality *one) {
    tn_text start = {0};
    for (tn_side side = TN_LEFT; one && side <= TN_RIGHT; side++) {
        const tn_text *bounds = bounds_of(self, one, side);
        for (size_t row = 0; row < self->sides[side].rows; row++) {
            if (!bounds[row].size) continue;
            if (!start.data) start = bounds[row];
            start.size = tn_shared_size(start, bounds[row], 0);
        }
    }
    return start.size;
}

/* On each axis a pair passes if its point of the low side is below the other. Returns how many. */
static size_t make_points(tn_range_sample *self, const tn_inequality *const chosen[2]) {
    const size_t starts[2] = {shared_start(self, chosen[0]), shared_start(self, chosen[1])};
    size_t count = 0;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        for (size_t row = 0; row < self->sides[side].rows; row++) {
            point *next = &self->points[count];
            *next = (point){.at[BY_KEY] = self->sides[side].hashes[row], .side = side};
            bool has_null = false;
            for (tn_side axis = TN_LEFT; axis <= TN_RIGHT; axis++) {
                next->at[axis] = side != axis;
                if (!chosen[axis]) continue;
                tn_text bound = bounds_of(self, chosen[axis], side)[row];
                has_null |= !bound.size;
                next->at[axis] ^=
                    (tn_word_at(bound, starts[axis]) & ~UINT64_C(1)) | chosen[axis]->is_strict;
            }
            count += !has_null;
        }
    }
    return count;
}

/* A stable merge sort. Returns how many times a right point went past a left one. */
static uint64_t sort_along(size_t axis, point *points, point *spare, size_t count) {
    if (count < 2) return 0;
    const size_t half = count / 2;
    uint64_t passed = sort_along(axis, points, spare, half) +
                      sort_along(axis, points + half, spare, count - half);
    const bool counts = axis == TN_RIGHT; /* the last sort */
    bool has_gone_past = false;
    size_t lefts = 0;
    for (size_t i = 0; i < half; i++) lefts += (spare[i] = points[i]).side == TN_LEFT;
    for (size_t first = 0, second = half, to = 0; first < half; to++) {
        const bool overtakes = second < count && points[second].at[axis] < spare[first].at[axis];
        points[to] = *(overtakes ? &points[second] : &spare[first]);
        passed += lefts * (overtakes & (points[to].side == TN_RIGHT));
        has_gone_past |= overtakes & (points[to].side == TN_RIGHT);
        points[to].was_passed |= counts & has_gone_past & !overtakes & (points[to].side == TN_LEFT);
        lefts -= !overtakes & (points[to].side == TN_LEFT);
        second += overtakes;
        first += !overtakes;
    }
    return passed;
}

static uint64_t count_pairs(point *points, size_t count, bool has_keys) {
    sort_along(TN_LEFT, points, points + count, count);
    if (has_keys) sort_along(BY_KEY, points, points + count, count);
    uint64_t pairs = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && points[end].at[BY_KEY] == points[first].at[BY_KEY]) end++;
        pairs += sort_along(TN_RIGHT, points + first, points + count, end - first);
    }
    return pairs;
}

bool tn_range_sample_rises(const tn_range_sample *sample, const tn_inequality *one, tn_side side) {
    const tn_text *bounds = bounds_of(sample, one, side);
    size_t falls = 0;
    for (size_t row = JITTER; row < sample->sides[side].rows; row++)
        falls += bounds[row].size && tn_compare_bytes(bounds[row - JITTER], bounds[row]) > 0;
    return falls + JITTER / 8 < sample->sides[side].rows / 8;
}

double tn_range_sample_size(const tn_range_sample *sample, const tn_inequality *one, tn_side side) {
    const tn_text *bounds = bounds_of(sample, one, side);
    size_t size = 0;
    for (size_t row = 0; row < sample->sides[side].rows; row++) size += bounds[row].size;
    return (double)size / fmax((double)sample->sides[side].rows, 1);
}

/* By linear counting: from the share of a bitmap that their hashes leave empty. */
double tn_range_sample_keys(const tn_range_sample *sample, tn_side side) {
    enum { SLOTS = 2 * MOST_ROWS + 1 }; /* more than the rows */
    bool is_hit[SLOTS] = {0};
    double empty = SLOTS;
    for (size_t row = 0; row < sample->sides[side].rows; row++) {
        bool *slot = &is_hit[sample->sides[side].hashes[row] % SLOTS];
        empty -= !*slot;
        *slot = true;
    }
    return SLOTS * log(SLOTS / empty);
}

double tn_range_sample_share(tn_range_sample *sample, const tn_inequality *const chosen[2]) {
    const side_sample *left = &sample->sides[TN_LEFT], *right = &sample->sides[TN_RIGHT];
    const size_t count = make_points(sample, chosen);
    const double found = (double)count_pairs(sample->points, count, sample->keys.count > 0);
    const double seen = (double)left->seen * (double)right->seen;
    const double one_each = 1 / fmax(fmin(left->table_rows, right->table_rows), 1);
    if (found < 1) return fmin(0.5 / seen, one_each);

    /* A sample is stretches of rows, and those of two sorted files meet by design or not at all.
     * But a row's few partners then lie in one stretch, so the sample has them all. */
    double matched = 0;
    for (size_t i = 0; i < count; i++) matched += sample->points[i].was_passed;
    const double stretch = (double)right->seen / (double)right->stretches;
    if (chosen[TN_LEFT] && chosen[TN_RIGHT] && found / matched < stretch / 2 &&
        tn_range_sample_rises(sample, *chosen, TN_LEFT) &&
        tn_range_sample_rises(sample, *chosen, TN_RIGHT))
        return fmin(found / matched / right->table_rows, found / seen);
    return found / seen;
}
