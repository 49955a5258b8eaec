#include "plan/cost/cost.h"

#include "join/placed_cells.h"
#include "join/placement.h"
#include "plan/cost/rates.h"

#include <math.h>

#define FEW_SORTED_ROWS 65536 /* a sort keeps so many in a heap, and drops the rest */
#define CACHE_BYTES (8.0 * TN_MIB)

double tn_scan_cost(const tn_table *table) { return cost_of(scan, table->rows, table->bytes); }

double tn_fetch_cost(const tn_operator *late, double rows) {
    return cost_of(fetch, rows, rows * tn_schema_width(late->schema));
}

bool tn_hash_join_fits(const tn_join_spec *spec, tn_side build_side) {
    const tn_context *ctx = spec->inputs[build_side]->ctx;
    tn_load load = tn_expected_load(spec, build_side);
    return tn_round_layout_for(ctx, tn_hash_memory(spec->memory, load, spec->ordered), load, true)
        .fits;
}

double tn_filter_cost(double rows) { return cost_of(test, rows, 0); }

double tn_aggregate_cost(const tn_operator *input, double groups) {
    double width = tn_schema_width(input->schema), rows = input->estimate.rows;
    return cost_of(probe, rows, 0) + cost_of(test, rows * (double)input->schema.count, 0) +
           cost_of(store, groups, groups * width);
}

double tn_held_bytes(double rows, tn_schema schema) {
    return rows * (2 * tn_schema_width(schema) + 4 * sizeof(tn_row));
}

double tn_sort_cost(double rows, double width, size_t memory) {
    double bytes = rows * (width + 2 * sizeof(tn_row));
    return cost_of(sort, rows, bytes) +
           share_beyond((double)memory, bytes) * cost_of(spill, rows, bytes);
}

double tn_order_cost(const tn_join_spec *spec, double rows, uint64_t limit) {
    const double sorted = limit <= FEW_SORTED_ROWS ? fmin(rows, (double)limit) : rows,
                 bytes = sorted * (payload_width(spec) + 3 * sizeof(tn_row));
    return cost_of(order_key, rows * (double)spec->key_count, 0) +
           cost_of(key_sort, sorted, bytes) +
           share_beyond((double)spec->memory / 2, bytes) * cost_of(spill, sorted, bytes);
}

tn_join_cost tn_hash_join_cost(const tn_join_spec *spec, tn_side build_side) {
    tn_load build = tn_expected_load(spec, build_side);
    tn_load other = tn_expected_load(spec, tn_other(build_side));
    double width = payload_width(spec);
    double led[2] = {tn_join_rows_led_by(spec, TN_LEFT), tn_join_rows_led_by(spec, TN_RIGHT)};
    double footprint = tn_load_footprint(build), rows = led[TN_LEFT] + led[TN_RIGHT];

    tn_join_cost cost = {cost_of(store, build.rows, build.bytes), cost_of(probe, other.rows, 0)};
    cost.rest += share_beyond(CACHE_BYTES, footprint) * cost_of(probe_miss, other.rows, 0);
    cost.rest +=
        narrowness_of(spec->inputs[tn_other(build_side)]) * cost_of(emit, rows, rows * width);
    double tested = spec->key_count ? spec->pairs : build.rows * other.rows;
    /* A semi or anti join that probes with the left stops at each row's first match. */
    if (!tn_rules_of(spec->kind).pairs && build_side == TN_RIGHT) tested /= 2;
    if (spec->residual) cost.rest += cost_of(pair_test, tested, 0);
    bool spills = !tn_hash_join_fits(spec, build_side);
    if (spills)
        cost.rest += share_beyond((double)spec->memory / 2, footprint) *
                     cost_of(spill, build.rows + other.rows, build.bytes + other.bytes);
    if (!spec->ordered) return cost;

    const double placed = tn_places_numbers(spec) ? 0 : tn_placed_size(spec);
    if (!spills && build_side == TN_LEFT && tn_placement_suits(spec, build.rows, spec->memory))
        cost.rest += cost_of(placed > 0 ? place_text : place, led[TN_LEFT], led[TN_LEFT] * placed);
    else if (spills || build_side == TN_LEFT)
        cost.rest += tn_sort_cost(led[TN_LEFT], width, spec->memory);
    if (tn_rules_of(spec->kind).alone[TN_RIGHT] == TN_NONE_ALONE) return cost;
    if (!spills && build_side == TN_LEFT && spec->inputs[TN_RIGHT]->repeatable)
        cost.rest += cost_of(scan, other.rows, other.bytes) + cost_of(probe, other.rows, 0);
    else
        cost.rest += tn_sort_cost(led[TN_RIGHT], width, spec->memory);
    return cost;
}
