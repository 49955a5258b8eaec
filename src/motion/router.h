/* router.h: which bucket a row goes to, by its key.
 * All senders of a run hash with one seed, as their context's; a segment's join draws its own. A
 * hot key has a bucket to itself, after the ordinary ones. NULL keys that match nothing go
 * anywhere. */
#ifndef TN_MOTION_ROUTER_H
#define TN_MOTION_ROUTER_H

#include "data/key.h"
#include "exec/operator.h"

typedef struct {
    tn_context *ctx;
    tn_schema keys;
    size_t first_key; /* among a batch's columns */
    const bool *nulls_equal;
    size_t ordinary_count, hot_count;
    struct tn_hot_slot *slots;
    size_t slot_count;
    tn_key_encoder encoder;
} tn_router;

/* The operator's last `key_count` columns are the keys. The router is for one thread at a time. */
tn_router tn_router_for(const tn_operator *rows, size_t key_count, const bool *nulls_equal);
void tn_router_free(tn_router *router);

/* `hot` are hashes from tn_route_hashes. Senders differ in `sender`, lest their NULLs meet. */
TN_CHECKED tn_status tn_router_set_buckets(tn_router *router, size_t ordinary_count,
                                           const uint64_t *hot, size_t hot_count, uint64_t sender);

static inline size_t tn_bucket_count(const tn_router *router) {
    return router->ordinary_count + router->hot_count;
}

/* Each row's hash, which stands for its key. They last until the next call. */
TN_CHECKED tn_status tn_route_hashes(tn_router *router, const tn_batch *batch,
                                     const uint64_t **hashes);

TN_CHECKED tn_status tn_route(tn_router *router, const tn_batch *batch, uint32_t *buckets);

#endif
