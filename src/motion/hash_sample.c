#include "motion/hash_sample.h"

#include <stdlib.h>

#define CAPACITY (64 * TN_KIB)

/* A reservoir: each row takes a place with the chance that keeps all rows equally likely. */
static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    tn_hash_sample *self = (tn_hash_sample *)sink;
    const uint64_t *hashes;
    TN_TRY(tn_route_hashes(self->router, batch, &hashes));
    for (size_t row = 0; row < batch->count; row++) {
        self->random = self->random * 0x5851f42d4c957f2d + 1;
        const uint64_t any = (uint64_t)((unsigned __int128)self->random * ++self->seen >> 64);
        const uint64_t place = self->count < CAPACITY ? self->count++ : any;
        if (place < CAPACITY) self->hashes[place] = hashes[row];
    }
    return self->seen < self->stop_at ? TN_OK : TN_STOP;
}

tn_status tn_hash_sample_init(tn_hash_sample *sample, tn_router *router) {
    tn_context *ctx = router->ctx;
    *sample = (tn_hash_sample){.sink.push = push,
                               .router = router,
                               .hashes = TN_NEW(ctx, &ctx->arena, uint64_t, CAPACITY),
                               .random = ctx->seed};
    return sample->hashes ? TN_OK : TN_FAILED;
}

static int compare(const void *a, const void *b) {
    return (tn_load64(a) > tn_load64(b)) - (tn_load64(a) < tn_load64(b));
}

void tn_hash_sample_sort(tn_hash_sample *sample) {
    qsort(sample->hashes, sample->count, sizeof *sample->hashes, compare);
}
