/* The pages and the cost of a whole join by each algorithm, step by step as it would run. */
#include "btree/tree.h"
#include "exec/sort/sizing.h"
#include "exec/store/row_tape.h"
#include "join/range/directory.h"
#include "join/range/sizing.h"
#include "plan/cost/cost.h"
#include "plan/cost/rates.h"

#include <math.h>

#define TREE_ENTRY_BYTES 46 /* while it is sorted, without its key */
#define INDEXED_BYTES 25    /* of a row, for each signature */
#define SAFE_FILL 0.75      /* of the memory, by an estimate that must not prove too low */
#define RUN_FOOTPRINT 1.1   /* of a sorted run in memory, for each byte of its rows */

static double pages_of(double bytes) { return bytes / TN_PAGE_BYTES; }

/* How many times each row is written and read back, on average. */
static double hash_trips(const tn_join_spec *spec, tn_side build_side, bool grace) {
    const tn_context *ctx = spec->inputs[build_side]->ctx;
    tn_load load = tn_expected_load(spec, build_side),
            other = tn_expected_load(spec, tn_other(build_side));
    size_t memory = tn_hash_memory(spec->memory, load, spec->ordered);
    double trips = 0, share = 1;
    for (bool first = true; trips < 8; first = false) {
        tn_round_layout layout = tn_round_layout_for(ctx, memory, load, first);
        if (layout.fits && !(grace && first)) break;
        double partitions = (double)layout.shape.partitions,
               open = partitions * (double)layout.shape.block_size * ctx->limits.threads;
        if (!(grace && first))
            share *= share_beyond(fmax((double)layout.limit - open, 0), tn_load_footprint(load));
        trips += share * tn_block_use_of(layout.shape.block_size, tn_load_row_size(load)).traffic;
        if (first && tn_load_footprint(other) < tn_load_footprint(load)) load = other;
        load = (tn_load){load.rows / fmax(partitions, 2), load.bytes / fmax(partitions, 2), false};
    }
    return trips;
}

/* A sweep's inputs, and what it takes. */
typedef struct {
    const tn_join_spec *spec;
    tn_join_setting setting;
    tn_side side; /* the outer */
    tn_load outer, inner;
    double outer_scan, inner_scan, memory, pairs;
    double narrowness; /* of the outer input */
    bool needs_all_matches, has_residual, in_order;
    tn_candidate *sum;
} sweep;

static void charge(const sweep *self, double bytes, double cost) {
    self->sum->pages += pages_of(bytes);
    self->sum->cost += cost;
}

static void charge_sort(const sweep *self, tn_load load, double memory) {
    double trips = tn_expected_trips(self->spec->inputs[TN_LEFT]->ctx, load.rows,
                                     tn_load_row_size(load), (size_t)memory);
    charge(self, 2 * trips * load.bytes,
           cost_of(key_sort, load.rows, load.bytes) +
               trips * cost_of(spill, load.rows, load.bytes));
}

/* A row that is sorted has its position, and its key in a form that orders it. */
static tn_load sorted_load(const sweep *self, tn_side side) {
    const tn_schema keys = tn_join_keys(self->spec, side),
                    payload = tn_join_payload(self->spec, side);
    const double rows = self->spec->inputs[side]->estimate.rows;
    const double size = (double)tn_row_layout_of(payload, true).fixed_size +
                        tn_schema_width(payload) + tn_schema_width(keys) + (double)keys.count + 3;
    return (tn_load){rows, rows * size, false};
}

/* A nested loop's rows carry their keys as columns, for the condition. */
static tn_load looped_load(const sweep *self, tn_side side) {
    const tn_operator *input = self->spec->inputs[side];
    double size = (double)tn_row_layout_of(input->schema, self->spec->ordered).fixed_size +
                  tn_schema_width(input->schema);
    /* A cell's width counts its delimiter, which a value does not keep. */
    for (size_t i = 0; i < input->schema.count; i++)
        size -= input->schema.fields[i].type == TN_TEXT;
    return (tn_load){input->estimate.rows, input->estimate.rows * size, false};
}

static void charge_merge(sweep *self) {
    const tn_load outer = self->outer, inner = self->inner;
    charge(self, outer.bytes + inner.bytes, self->outer_scan + self->inner_scan);
    charge(self, 0, cost_of(merge, outer.rows + inner.rows, outer.bytes + inner.bytes));
    const double parts = (double)self->spec->key_count,
                 keying = cost_of(self->setting.gives_order ? order_key : key_part,
                                  self->setting.gives_order || parts > 1 ? parts : 0, 0);
    charge(self, 0, (outer.rows + inner.rows) * keying);
    const bool streams = self->setting.seems_sorted[self->side];
    if (streams && self->setting.gives_order)
        charge(self, outer.bytes, self->outer_scan + outer.rows * keying);
    if (streams && self->setting.seems_sorted[tn_other(self->side)]) {
        /* A pass checks the order, as one did above. */
        charge(self, inner.bytes, self->inner_scan + inner.rows * keying);
        return;
    }
    tn_load run = sorted_load(self, tn_other(self->side));
    double on_disk = share_beyond(self->memory * 7 / 16, run.bytes);
    if (!self->setting.seems_sorted[tn_other(self->side)]) charge_sort(self, run, self->memory / 2);
    charge(self, 2 * on_disk * run.bytes,
           cost_of(store, run.rows, run.bytes) + on_disk * cost_of(spill, run.rows, run.bytes));
    if (streams) return;
    self->in_order = false;
    charge_sort(self, sorted_load(self, self->side),
                self->memory * 15 / 16 - fmin(RUN_FOOTPRINT * run.bytes, self->memory / 2));
}

/* A row has its bounds as columns, and when it is sorted one of them in its key too. */
static tn_load with_bounds(const sweep *self, tn_side side, bool is_sorted) {
    const tn_bounds_seen bounds = self->setting.bounds[side];
    tn_load load = is_sorted ? sorted_load(self, side) : tn_expected_load(self->spec, side);
    load.bytes +=
        load.rows * ((double)bounds.columns * (bounds.size + 2) + is_sorted * bounds.size);
    return load;
}

bool tn_range_may_stream(const tn_join_spec *spec, const tn_bounds_seen bounds[2], tn_side side) {
    if (!bounds[side].rise || !spec->key_count) return bounds[side].rise;
    /* Neighbouring rows of different keys cannot share a search of intervals. */
    const tn_side inner = tn_other(side);
    if (bounds[inner].columns > 1 && !spec->as_of) return false;
    const tn_context *ctx = spec->inputs[side]->ctx;
    const size_t memory = tn_sweep_memory(spec),
                 block = tn_streamed_block_size(ctx, memory, spec->inputs[inner]->estimate.rows,
                                                tn_join_row_size(spec, inner));
    return bounds[side].keys * (double)(block * ctx->limits.threads * TN_SEEKER_SHARE) <=
           (double)memory;
}

static void charge_range(sweep *self) {
    const tn_side inner_side = tn_other(self->side);
    const tn_load outer = with_bounds(self, self->side, false),
                  inner = with_bounds(self, inner_side, false);
    charge(self, outer.bytes + inner.bytes,
           self->outer_scan + self->inner_scan + cost_of(seek, outer.rows, 0) +
               cost_of(store, inner.rows, inner.bytes));
    const double room =
        self->memory + (self->side == TN_LEFT ? (double)tn_sweep_order_memory(self->spec) : 0);
    const double needed = inner.bytes + inner.rows * TN_DIRECTORY_ROW_BYTES;
    if (needed <= room * 15 / 16) {
        charge(self, 0, cost_of(key_sort, inner.rows, 0));
        return;
    }
    if (needed <= room * TN_HOPELESS) /* it is tried, and spilled */
        charge(self, 2 * inner.bytes, cost_of(spill, inner.rows, inner.bytes));
    const tn_load run = with_bounds(self, inner_side, true);
    const bool streams = tn_range_may_stream(self->spec, self->setting.bounds, self->side);
    const bool is_sorted = self->setting.bounds[inner_side].rise && !self->spec->key_count &&
                           self->spec->inputs[inner_side]->repeatable;
    if (!is_sorted) charge_sort(self, run, self->memory * 3 / 4);
    /* It is written and read, and intervals are read once more for their reaches. Rows that stream
     * with a key step back a block whenever they fall between two. */
    double passes = 1 + (double)self->setting.bounds[inner_side].columns;
    if (streams && self->spec->key_count) passes += outer.rows / fmax(inner.rows, 1);
    charge(self, passes * run.bytes, cost_of(spill, run.rows, run.bytes));
    self->in_order = streams && (self->spec->as_of || !self->needs_all_matches);
    if (!streams) charge_sort(self, with_bounds(self, self->side, true), self->memory * 5 / 8);
}

static void charge_loops(sweep *self) {
    const tn_load outer = looped_load(self, self->side),
                  inner = looped_load(self, tn_other(self->side));
    double testing = cost_of(pair_test, outer.rows * inner.rows, 0);
    if (self->setting.algorithm != TN_BLOCK_NESTED_LOOP_ALGORITHM) {
        charge(self, outer.bytes + outer.rows * inner.bytes,
               self->outer_scan + self->inner_scan + cost_of(store, inner.rows, inner.bytes) +
                   testing +
                   cost_of(inner.bytes > self->memory ? spill : test, outer.rows * inner.rows,
                           outer.rows * inner.bytes));
        return;
    }
    const double block = tn_tape_capacity(self->spec->inputs[TN_LEFT]->ctx, tn_load_row_size(outer),
                                          (size_t)self->memory - 2 * TN_PAGE_BYTES);
    const double blocks = fmax(ceil(outer.bytes / block), 1);
    charge(self, outer.bytes + blocks * inner.bytes,
           self->outer_scan + cost_of(store, outer.rows, outer.bytes) + blocks * self->inner_scan +
               testing);
    self->in_order = false;
}

/* The inner rows are indexed if they fit, and otherwise one block of the outer after another. */
static void charge_any_key(sweep *self) {
    const tn_load outer = looped_load(self, self->side),
                  inner = looped_load(self, tn_other(self->side));
    const double tables = (double)self->setting.alternatives, indexing = tables * INDEXED_BYTES;
    const double needed = inner.bytes + inner.rows * indexing;
    /* For first matches it tries every pair instead. That is not risked where keys rule out most.
     */
    if (self->spec->takes_first && self->spec->key_count &&
        (self->inner.is_guess || needed > SAFE_FILL * self->memory)) {
        charge_loops(self);
        return;
    }
    const bool fits = needed <= self->memory;
    const double blocks = fits ? 0 : ceil((outer.bytes + outer.rows * indexing) / self->memory);
    const tn_load held = fits ? inner : outer;
    charge(self, outer.bytes + (1 + blocks) * inner.bytes,
           self->outer_scan + (1 + blocks) * self->inner_scan +
               cost_of(store, tables * held.rows, held.bytes) +
               cost_of(probe_miss, tables * (fits ? outer.rows : blocks * inner.rows), 0));
    self->in_order = fits;
}

/* Where one match is all that counts, rows are read until one passes. */
static double share_fetched(const sweep *self, tn_index_yield yield) {
    if (self->needs_all_matches || yield.rows < 1) return 1;
    return self->has_residual ? fmin(4 * yield.keys / yield.rows, 1) : yield.keys / yield.rows;
}

static void charge_index(sweep *self, const tn_index *index) {
    const tn_load outer = self->outer, inner = self->inner;
    const double key_width = tn_schema_width(tn_join_keys(self->spec, tn_other(self->side)));
    const tn_tree built = tn_tree_estimate(
        inner.rows, fmin(key_width, TN_WHOLE_TEXT * (double)self->spec->key_count));
    const double height = index ? index->height : built.height;
    tn_index_yield yield = index ? self->setting.yield : tn_even_yield(outer.rows, self->pairs);
    const double build_share = index ? index->build_share : 1;
    if (build_share > 0) {
        const tn_candidate before = *self->sum;
        charge(self, inner.bytes + (double)built.pages * TN_PAGE_BYTES, self->inner_scan);
        charge_sort(self, (tn_load){inner.rows, inner.rows * (TREE_ENTRY_BYTES + key_width), false},
                    self->memory);
        self->sum->cost = before.cost + build_share * (self->sum->cost - before.cost);
        if (index) self->sum->pages = before.pages; /* they are the table's, not the join's */
    }
    const double width = tn_load_row_size(inner), share = share_fetched(self, yield),
                 found = share * yield.rows;
    /* A file's index is checked first, by a pass that reads every leaf of the keys. */
    const double checks = index && !index->is_temporary;
    const double leaves = (1 + checks) * outer.rows + (share + checks) * yield.leaves;
    const double work =
        cost_of(descent, (1 + checks) * outer.rows, 0) + cost_of(index_page, leaves, 0) +
        cost_of(jump, fmax(share * yield.jumps, yield.keys), share * yield.gap_bytes) +
        cost_of(found_row, found, found * width);
    charge(self,
           outer.bytes + (outer.rows * height + share * yield.leaves + found) * TN_PAGE_BYTES +
               found * width,
           (1 + checks) * self->outer_scan + self->narrowness * work);
    if (index && index->key_count < index->column_count && self->needs_all_matches)
        self->in_order = false;
}

tn_index_yield tn_even_yield(double keys, double rows) {
    return (tn_index_yield){.keys = fmin(keys, rows), .rows = rows, .jumps = rows};
}

static void charge_sweep(const tn_join_spec *spec, tn_join_setting setting, tn_side outer,
                         bool has_residual, tn_candidate *sum) {
    tn_side inner = tn_other(outer);
    bool is_first = outer == setting.outer;
    sweep self = {.spec = spec,
                  .setting = setting,
                  .side = outer,
                  .outer = tn_expected_load(spec, outer),
                  .inner = tn_expected_load(spec, inner),
                  .outer_scan = setting.scans[outer],
                  .inner_scan = setting.scans[inner],
                  .memory = (double)tn_sweep_memory(spec),
                  .pairs = spec->pairs,
                  .narrowness = narrowness_of(spec->inputs[outer]),
                  .needs_all_matches = is_first && tn_rules_of(spec->kind).pairs,
                  .has_residual = has_residual,
                  .in_order = true,
                  .sum = sum};
    switch (setting.algorithm) {
    case TN_INDEX_ALGORITHM: charge_index(&self, is_first ? setting.index : NULL); break;
    case TN_MERGE_ALGORITHM: charge_merge(&self); break;
    case TN_RANGE_ALGORITHM: charge_range(&self); break;
    case TN_ANY_KEY_ALGORITHM: charge_any_key(&self); break;
    default: charge_loops(&self);
    }
    if (!is_first) return;
    double rows = tn_join_rows_led_by(spec, TN_LEFT), width = payload_width(spec);
    sum->cost += (self.in_order ? self.narrowness : 1) * cost_of(emit, rows, rows * width);
    if (spec->ordered && !(self.in_order && outer == TN_LEFT))
        sum->cost += tn_sort_cost(rows, width, tn_sweep_order_memory(spec));
}

tn_candidate tn_cost_candidate(const tn_join_spec *spec, tn_join_setting setting) {
    tn_candidate sum = {.algorithm = setting.algorithm, .outer = setting.outer};
    tn_load loads[2] = {tn_expected_load(spec, TN_LEFT), tn_expected_load(spec, TN_RIGHT)};
    double rows = loads[TN_LEFT].rows + loads[TN_RIGHT].rows,
           bytes = loads[TN_LEFT].bytes + loads[TN_RIGHT].bytes;
    tn_side inner = tn_other(setting.outer);

    /* How many pairs pass a residual is unknown, and the same for all, so it must not decide. */
    tn_join_spec plain = *spec;
    if (spec->residual || spec->as_of)
        plain.pairs = fmin(spec->pairs, fmax(loads[TN_LEFT].rows, loads[TN_RIGHT].rows));
    plain.residual = NULL;
    bool tests_equal_keys =
        setting.algorithm <= TN_MERGE_ALGORITHM || setting.algorithm == TN_INDEX_ALGORITHM;
    if (spec->residual) {
        double tested = spec->key_count ? spec->pairs : loads[TN_LEFT].rows * loads[TN_RIGHT].rows;
        if (!tests_equal_keys)
            tested = setting.algorithm == TN_ANY_KEY_ALGORITHM ? setting.candidates : plain.pairs;
        sum.cost = cost_of(pair_test, tested, 0);
    }
    if (setting.algorithm > TN_GRACE_ALGORITHM) {
        charge_sweep(&plain, setting, setting.outer, spec->residual, &sum);
        if (tn_rules_of(spec->kind).alone[inner] != TN_NONE_ALONE)
            charge_sweep(&plain, setting, inner, spec->residual, &sum);
        return sum;
    }
    bool grace = setting.algorithm == TN_GRACE_ALGORITHM;
    tn_join_cost cost = tn_hash_join_cost(&plain, inner);
    sum.cost += setting.scans[TN_LEFT] + setting.scans[TN_RIGHT] + cost.build + cost.rest;
    if (grace) sum.cost += cost_of(spill, rows, bytes);
    sum.pages = pages_of(bytes * (1 + 2 * hash_trips(spec, inner, grace)));
    return sum;
}
