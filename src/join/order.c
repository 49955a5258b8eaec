#include "join/order.h"

static tn_sort_key position_quantile(const void *extent, double fraction) {
    return tn_sort_key_of(tn_position_at(*(const tn_input_extent *)extent, fraction), 0);
}

tn_status tn_order_prepare(tn_order *order, const bool sorted[2], const tn_input_extent extents[2],
                           size_t memory) {
    const tn_join_spec *spec = order->spec;
    order->extents = extents;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        if (!sorted[side]) continue;
        bool has_pairs = side == TN_LEFT && tn_rules_of(spec->kind).pairs;
        order->layouts[side] = tn_row_layout_of(order->join->schema, has_pairs);
        /* Too many partitions cost far less than too few. */
        double rows = tn_join_rows_led_by(spec, side), input = spec->inputs[side]->estimate.rows;
        TN_TRY(tn_sorter_init(order->join->ctx, &order->sorters[side],
                              (tn_sort_settings){
                                  .layout = &order->layouts[side],
                                  .memory = sorted[tn_other(side)] ? memory / 2 : memory,
                                  .drain_memory = spec->memory,
                                  .rows = rows > input ? rows : input,
                                  .width = tn_schema_width(order->join->schema),
                                  .quantile = position_quantile,
                                  .argument = &extents[side],
                                  .stats = order->stats,
                              }));
    }
    return TN_OK;
}

tn_status tn_order_prepare_to_place(tn_order *order, bool sorts_right,
                                    const tn_input_extent extents[2], const tn_row_store *left,
                                    size_t memory) {
    const size_t own = sorts_right ? memory / 2 : memory;
    const tn_input_extent extent = extents[TN_LEFT];
    if (!tn_placement_suits(order->spec, (double)(extent.morsels * extent.most_rows), own))
        return tn_order_prepare(order, (bool[]){true, sorts_right}, extents, memory);
    TN_TRY(tn_order_prepare(order, (bool[]){false, sorts_right}, extents, memory - own));
    TN_TRY(tn_order_prepare(order, (bool[]){true, false}, extents, tn_placement_sort_memory(own)));
    order->placement = tn_placement_new(order->spec, &order->sorters[TN_LEFT], extent, left, own);
    return order->placement ? TN_OK : TN_FAILED;
}

tn_status tn_order_push(tn_order *order, unsigned worker, tn_side leader, const uint64_t *positions,
                        tn_batch batch) {
    if (order->direct) return order->out->push(order->out, worker, &batch);
    if (order->placement && leader == TN_LEFT)
        return tn_placement_add(order->placement, worker, positions, &batch);
    return tn_sorter_add_led(&order->sorters[leader], worker, positions, batch);
}

void tn_order_keep_firsts(tn_order *order) {
    assert(order->sorters[TN_LEFT].store.ctx);
    order->last_left = UINT64_MAX;
    order->sorters[TN_LEFT].last_leading = &order->last_left;
}

static void drop_placement(tn_order *order) {
    tn_placement_free(order->placement);
    order->placement = NULL;
}

tn_status tn_order_settle(tn_order *order) {
    bool fits = true;
    if (order->placement) TN_TRY(tn_placement_settle(order->placement, &fits));
    if (!fits) drop_placement(order);
    return TN_OK;
}

tn_status tn_order_drain(tn_order *order, size_t memory) {
    if (order->placement) TN_TRY(tn_placement_drain(order->placement, order->out, order->stats));
    drop_placement(order);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        tn_sorter *sorter = &order->sorters[side];
        const tn_row_store *waiting = &order->sorters[tn_other(side)].store;
        if (!sorter->store.ctx) continue;
        size_t held = waiting->ctx ? tn_min(tn_store_footprint(waiting), memory / 2) : 0;
        TN_TRY(side == TN_LEFT && order->bundles.count
                   ? tn_bundles_drain(&order->bundles, sorter, memory - held, order->out)
                   : tn_sorter_drain(sorter, memory - held, order->out));
        tn_sorter_destroy(sorter);
    }
    order->direct = true;
    return TN_OK;
}

void tn_order_destroy(tn_order *order) {
    tn_bundles_destroy(&order->bundles);
    drop_placement(order);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) tn_sorter_destroy(&order->sorters[side]);
}

tn_stage tn_order_stage(const tn_order *order,
                        tn_status (*push)(tn_sink *, unsigned, const tn_batch *)) {
    return order->direct ? tn_stage_of(push, order->out) : (tn_stage){.sink = {.push = push}};
}
