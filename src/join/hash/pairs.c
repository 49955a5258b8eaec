#include "join/hash/pairs.h"

#include "join/hash/bundling.h"
#include "join/hash/trace.h"

typedef struct {
    tn_round *parent;
    size_t partition;
    tn_load loads[2];
    tn_thinned *thinned;
} pair;

static tn_block_cursor cursor_of(const pair *self, tn_side side) {
    if (side == TN_RIGHT && self->thinned->keys.count)
        return tn_blocks_of(&self->thinned->store, 0);
    return tn_blocks_of(&self->parent->stores[side], self->partition);
}

static tn_round_settings settings_for(const pair *self, tn_side build_side, tn_join_rules rules) {
    tn_round_settings settings = self->parent->settings;
    settings.rules = rules;
    settings.build_side = build_side;
    settings.depth++;
    settings.load = self->loads[build_side];
    settings.spills_all = false;
    return settings;
}

/* Builds from as much of `build_rows` as the round takes, and probes with all of the other side. */
static tn_status run_round(const pair *self, tn_round *round, tn_block_cursor *build_rows) {
    const tn_round_settings *settings = &round->settings;
    tn_store_reader reader = tn_store_reader_of(build_rows, settings->memory);
    if (settings->is_piece) reader.halt = &tn_round_build_store(round)->is_full;
    TN_TRY(tn_round_build(round, &reader.op));
    tn_block_cursor probe_rows = cursor_of(self, tn_other(settings->build_side));
    reader = tn_store_reader_of(&probe_rows, settings->memory);
    TN_TRY(tn_round_probe(round, &reader.op, settings->rules));
    return tn_round_emit_build_rows(round);
}

static tn_status join_whole(const pair *self, tn_side build_side, tn_load *hot) {
    tn_round round;
    tn_block_cursor build_rows = cursor_of(self, build_side);
    tn_status status = tn_round_init(self->parent->ctx, &round,
                                     settings_for(self, build_side, self->parent->settings.rules));
    if (status == TN_OK) status = run_round(self, &round, &build_rows);
    if (status == TN_OK && tn_round_has_spilled(&round)) {
        round.settings.stats->mode = TN_MULTIPASS;
        round.settings.stats->repartitions++;
        tn_trace_repartition(&round);
        tn_round_free_memory(&round);
        status = tn_join_spilled_pairs(&round, hot);
    }
    tn_round_destroy(&round);
    return status;
}

/* Loads one side piece by piece, and reads the other once for each piece. A loaded row meets all
 * that could match it while it is in memory, so `rules` may have that side's rows come out alone.
 */
static tn_status sweep(const pair *self, tn_side side, tn_join_rules rules) {
    assert(rules.alone[tn_other(side)] == TN_NONE_ALONE || rules.takes_first);
    tn_round_settings settings = settings_for(self, side, rules);
    settings.is_piece = true;
    double share = (double)settings.memory / 2 / tn_load_footprint(settings.load);
    settings.load = (tn_load){settings.load.rows * share, settings.load.bytes * share, false};
    tn_block_cursor rows = cursor_of(self, side);
    double left = self->loads[side].rows;
    for (size_t pass = 1; !tn_block_cursor_is_done(&rows); pass++) {
        tn_round round;
        tn_status status = tn_round_init(self->parent->ctx, &round, settings);
        if (status == TN_OK) status = run_round(self, &round, &rows);
        if (status == TN_OK) {
            double taken = tn_round_load(&round, side, 0, round.layout.shape.partitions).rows;
            tn_trace_pass(&round, pass, left, taken);
            left -= taken;
        }
        tn_round_destroy(&round);
        TN_TRY(status);
        settings.stats->extra_passes += pass > 1;
        if (pass > 1) settings.stats->mode = TN_MULTIPASS;
    }
    return TN_OK;
}

/* No match flag has to outlive a pass: a full join takes a second sweep for its other side. */
static tn_status join_in_pieces(const pair *self, tn_side side) {
    tn_join_rules first = self->parent->settings.rules,
                  second = {.folds = {first.folds[0], first.folds[1]}};
    if (first.takes_first) { /* each piece gives a left row its own first match, or padding */
        tn_order_keep_firsts(&self->parent->settings.emitter->order);
        return sweep(self, side, first);
    }
    tn_side other = tn_other(side);
    second.alone[other] = first.alone[other];
    first.alone[other] = TN_NONE_ALONE;
    TN_TRY(sweep(self, side, first));
    return second.alone[other] == TN_NONE_ALONE ? TN_OK : sweep(self, other, second);
}

/* The bytes that a sweep reads. */
static double sweep_cost(const pair *self, tn_side side) {
    double piece = (double)self->parent->settings.memory * 2 / 3;
    double passes = (double)(size_t)(tn_load_footprint(self->loads[side]) / piece) + 1;
    return self->loads[side].bytes + passes * self->loads[tn_other(side)].bytes;
}

/* Whether the last partitioning left a side much as it was. */
static bool has_hot_key(const pair *self, tn_side side) {
    const tn_round *parent = self->parent;
    const tn_load before = tn_round_load(parent, side, 0, parent->layout.shape.partitions);
    return parent->settings.depth > 0 && self->loads[side].bytes > 0.8 * before.bytes;
}

static tn_status join_pair(const pair *self, tn_load *hot) {
    tn_round *parent = self->parent;
    const tn_round_settings *settings = &parent->settings;
    const tn_join_rules rules = settings->rules;
    const tn_load *loads = self->loads;
    tn_side side = settings->build_side;
    if (tn_load_footprint(loads[tn_other(side)]) < tn_load_footprint(loads[side]))
        side = tn_other(side);
    if (loads[side].rows == 0 && rules.alone[tn_other(side)] != TN_UNMATCHED_ALONE) {
        tn_trace_pair(parent, self->partition, side, "no row can come of it");
        return TN_OK;
    }

    if (settings->keeps_roles) side = settings->build_side;
    bool fits = tn_round_layout_for(parent->ctx, settings->memory, loads[side], false).fits;
    tn_side pieces = !settings->keeps_roles && rules.alone[side] == TN_NONE_ALONE &&
                             rules.alone[tn_other(side)] != TN_NONE_ALONE
                         ? tn_other(side)
                         : side;
    double piece_cost = sweep_cost(self, pieces);
    if (rules.alone[tn_other(pieces)] != TN_NONE_ALONE)
        piece_cost += sweep_cost(self, tn_other(pieces));
    double partition_cost = 2.5 * (loads[TN_LEFT].bytes + loads[TN_RIGHT].bytes);
    /* A side of which one row for each key will do shrinks with each partitioning, hot key or not.
     */
    bool shrinks = tn_one_row_per_key_matters(rules, TN_RIGHT) || rules.folds[side];
    bool stuck = !fits && has_hot_key(self, TN_LEFT) && has_hot_key(self, TN_RIGHT) &&
                 (!shrinks || settings->depth > 4);
    if (!fits && shrinks && has_hot_key(self, side)) tn_spoil_hits(settings->stats->listener);
    bool pieces_are_cheap = piece_cost < partition_cost && !rules.takes_first &&
                            !tn_hits_are_wanted(settings->stats->listener);
    bool in_pieces = !fits && (stuck || pieces_are_cheap);

    tn_side hashed = in_pieces ? pieces : side;
    settings->stats->role_reversals += hashed != settings->build_side;
    tn_trace_pair(parent, self->partition, hashed,
                  fits        ? "it fits"
                  : stuck     ? "partitioning does not split it, so it is joined in pieces"
                  : in_pieces ? "joining it in pieces costs less than partitioning it again"
                              : "it is partitioned again unless it fits after all");
    double share =
        tn_load_footprint(tn_round_load(parent, side, 0, parent->layout.shape.partitions)) /
        (double)parent->layout.shape.partitions;
    if (!fits && tn_load_footprint(loads[side]) > 1.2 * share &&
        tn_load_footprint(loads[side]) > tn_load_footprint(*hot))
        *hot = loads[side];
    return in_pieces ? join_in_pieces(self, pieces) : join_whole(self, side, hot);
}

static tn_status join_partition(tn_round *round, size_t i, tn_thinned *thinned, tn_load *hot) {
    TN_TRY(tn_bundle_pair(round, i, thinned));
    pair self = {
        round,
        i,
        {tn_round_load(round, TN_LEFT, i, i + 1), tn_round_load(round, TN_RIGHT, i, i + 1)},
        thinned};
    if (thinned->keys.count) {
        const tn_partition *rest = thinned->store.partitions;
        self.loads[TN_RIGHT] = (tn_load){(double)rest->rows, (double)rest->bytes, false};
        tn_trace_bundles(round, i, thinned->keys.count, self.loads[TN_RIGHT]);
    }
    return join_pair(&self, hot);
}

tn_status tn_join_spilled_pairs(tn_round *round, tn_load *hot) {
    for (size_t i = 0; i < round->layout.shape.partitions; i++) {
        if (!tn_round_build_store(round)->partitions[i].spilled) continue;
        tn_thinned thinned = {0};
        const tn_status status = join_partition(round, i, &thinned, hot);
        tn_thinned_destroy(round, &thinned);
        TN_TRY(status);
    }
    return TN_OK;
}
