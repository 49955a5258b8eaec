/* A left row's pairs are a run. Runs at a morsel's ends may go on in the next, so they are kept,
 * and put together in the end. */
#include "check/census/pair_count.h"

#include <stdlib.h>

typedef struct {
    int64_t offset;
    uint64_t pairs;
} run;

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_paired_rows found;
    size_t morsel;
    run open;
    bool is_at_start; /* the open run is its morsel's first */
} pair_worker;

struct tn_pair_count {
    tn_tap tap;
    tn_context *ctx;
    tn_buffer marks; /* of the right's rows, which take two bytes at least */
    size_t mark_words;
    pair_worker *workers;
    pthread_mutex_t lock;
    tn_buffer ends;
    size_t end_count;
};

static void compete(tn_paired_rows *found, run one) {
    if (one.pairs > found->most_pairs ||
        (one.pairs == found->most_pairs && one.offset < found->busiest))
        found->most_pairs = one.pairs, found->busiest = one.offset;
}

static tn_status keep_end(tn_pair_count *self, run one) {
    if (!one.pairs) return TN_OK;
    pthread_mutex_lock(&self->lock);
    const size_t used = self->end_count * sizeof one;
    tn_status status = used < self->ends.capacity / 2
                           ? TN_OK
                           : tn_buffer_grow(self->ctx, &self->ends, 4 * used + TN_KIB, used);
    if (status == TN_OK) ((run *)self->ends.data)[self->end_count++] = one;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static tn_status close_run(tn_pair_count *self, pair_worker *own) {
    if (TN_UNLIKELY(own->is_at_start)) {
        own->is_at_start = !own->open.pairs;
        return keep_end(self, own->open);
    }
    own->found.rows[TN_LEFT]++;
    compete(&own->found, own->open);
    return TN_OK;
}

/* Whether this is the row's first mark. */
static bool mark(const tn_pair_count *self, uint64_t offset) {
    uint64_t *word = (uint64_t *)self->marks.data + (offset / 128 & (self->mark_words - 1));
    const uint64_t bit = UINT64_C(1) << offset / 2 % 64;
    return !(__atomic_load_n(word, __ATOMIC_RELAXED) & bit) &&
           !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
}

static tn_status see(tn_tap *tap, unsigned worker, size_t morsel, const tn_batch *batch) {
    tn_pair_count *self = (tn_pair_count *)tap;
    pair_worker *own = &self->workers[worker];
    if (morsel != own->morsel) {
        TN_TRY(keep_end(self, own->open));
        *own = (pair_worker){own->found, morsel, .is_at_start = true};
    }
    const tn_column *left = batch->columns, *right = &batch->columns[tap->count - 1];
    for (size_t row = 0; row < batch->count; row++) {
        if (tn_is_null(left, row) || tn_is_null(right, row)) continue;
        const int64_t offset = ((const int64_t *)left->values)[row];
        if (offset != own->open.offset || !own->open.pairs) {
            TN_TRY(close_run(self, own));
            own->open = (run){offset, 0};
        }
        own->open.pairs++;
        if (self->mark_words)
            own->found.rows[TN_RIGHT] += mark(self, ((const uint64_t *)right->values)[row]);
    }
    return TN_OK;
}

static int by_offset(const void *a, const void *b) {
    const int64_t first = ((const run *)a)->offset, second = ((const run *)b)->offset;
    return (first > second) - (first < second);
}

static tn_status finish(tn_tap *tap) {
    tn_pair_count *self = (tn_pair_count *)tap;
    tn_paired_rows all = {0};
    for (const pair_worker *own = self->workers; own < self->workers + self->ctx->limits.threads;
         own++) {
        TN_TRY(keep_end(self, own->open));
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
            all.rows[side] += own->found.rows[side];
        compete(&all, (run){own->found.busiest, own->found.most_pairs});
    }
    run *ends = (run *)self->ends.data;
    if (ends) qsort(ends, self->end_count, sizeof *ends, by_offset);
    for (size_t i = 0; ends && i < self->end_count; i++) {
        if (i && ends[i].offset == ends[i - 1].offset)
            ends[i].pairs += ends[i - 1].pairs;
        else
            all.rows[TN_LEFT]++;
        compete(&all, ends[i]);
    }
    self->workers->found = all;
    return TN_OK;
}

/* The offsets start wherever the header ends, so the marks are a ring that is longer than they go.
 */
size_t tn_pair_count_memory(const tn_table *right) {
    if (!right->padding || !right->open_fetcher) return SIZE_MAX;
    return 2 * tn_power_of_two_below((size_t)right->bytes / 128 + 2) * sizeof(uint64_t);
}

tn_pair_count *tn_pair_count_new(tn_context *ctx, const tn_pair_count_settings *settings) {
    tn_pair_count *self = TN_NEW(ctx, &ctx->arena, tn_pair_count, 1);
    pair_worker *workers = TN_NEW(ctx, &ctx->arena, pair_worker, ctx->limits.threads);
    if (!self || !workers) return NULL;
    for (unsigned i = 0; i < ctx->limits.threads; i++) workers[i].is_at_start = true;
    const size_t size = settings->right ? tn_pair_count_memory(settings->right) : 0;
    *self = (tn_pair_count){{.see = see, .finish = finish},
                            ctx,
                            .mark_words = size / 8,
                            .workers = workers,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    if (tn_relation_tap(ctx, settings->pairs, settings->offsets, &self->tap) != TN_OK) return NULL;
    if (!size) return self;
    if (tn_buffer_reserve(ctx, &self->marks, size) != TN_OK) return NULL;
    memset(self->marks.data, 0, size);
    return self;
}

void tn_pair_count_close(tn_pair_count *count) {
    if (!count) return;
    tn_buffer_free(count->ctx, &count->marks);
    tn_buffer_free(count->ctx, &count->ends);
}

const tn_paired_rows *tn_paired_rows_of(const tn_pair_count *count) {
    return count && count->tap.has_finished ? &count->workers->found : NULL;
}
