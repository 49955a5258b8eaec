#include "motion/router.h"

#define SLOTS_PER_KEY 16 /* so that most rows find their slot empty */

typedef struct tn_hot_slot {
    uint64_t hash;
    uint32_t bucket; /* 0 while it is empty */
} hot_slot;

tn_router tn_router_for(const tn_operator *rows, size_t key_count, const bool *nulls_equal) {
    const size_t first = rows->schema.count - key_count;
    return (tn_router){
        rows->ctx, {key_count, rows->schema.fields + first}, first, .nulls_equal = nulls_equal};
}

void tn_router_free(tn_router *router) { tn_key_encoder_free(router->ctx, &router->encoder); }

static hot_slot *slot_of(const tn_router *router, uint64_t hash) {
    for (uint64_t at = hash;; at++) {
        hot_slot *slot = &router->slots[at & (router->slot_count - 1)];
        if (!slot->bucket || slot->hash == hash) return slot;
    }
}

tn_status tn_router_set_buckets(tn_router *router, size_t ordinary_count, const uint64_t *hot,
                                size_t hot_count, uint64_t sender) {
    tn_context *ctx = router->ctx;
    router->ordinary_count = ordinary_count;
    router->hot_count = hot_count;
    router->encoder.nulls_seen = sender << 40;
    router->slot_count = tn_power_of_two_below(2 * SLOTS_PER_KEY * hot_count);
    if (!(router->slots = TN_NEW(ctx, &ctx->arena, hot_slot, router->slot_count))) return TN_FAILED;
    for (size_t i = 0; i < hot_count; i++)
        *slot_of(router, hot[i]) = (hot_slot){hot[i], (uint32_t)(ordinary_count + i)};
    return TN_OK;
}

tn_status tn_route_hashes(tn_router *router, const tn_batch *batch, const uint64_t **hashes) {
    const tn_column *columns = batch->columns + router->first_key;
    tn_keys *keys = &router->encoder.keys;
    TN_TRY(
        tn_keys_encode(router->ctx, &router->encoder, router->keys, columns, batch->count, true));
    for (size_t part = 0; part < router->keys.count; part++)
        if (!router->nulls_equal[part])
            tn_keys_exclude_nulls(&router->encoder, &columns[part], batch->count);
    /* Keys of two classes can have one hash whatever the seed. */
    for (size_t row = 0; row < batch->count; row++)
        keys->hashes[row] += keys->classes[row] * (router->ctx->seed | 1);
    *hashes = keys->hashes;
    return TN_OK;
}

tn_status tn_route(tn_router *router, const tn_batch *batch, uint32_t *buckets) {
    const uint64_t *hashes;
    TN_TRY(tn_route_hashes(router, batch, &hashes));
    const tn_partitioner partitioner = tn_partitioner_for(router->ctx, 0, router->ordinary_count);
    for (size_t row = 0; row < batch->count; row++)
        buckets[row] = (uint32_t)tn_partition_of(partitioner, hashes[row]);
    for (size_t row = 0; router->hot_count && row < batch->count; row++) {
        const uint32_t own = slot_of(router, hashes[row])->bucket;
        buckets[row] = own ? own : buckets[row];
    }
    return TN_OK;
}
