#include "exec/sort/lazy_sorter.h"

#define SAMPLE_ROWS 8192
#define SAMPLE_SHARE 4 /* of the memory, which is otherwise unused until the start */

tn_lazy_sorter tn_lazy_sorter_of(tn_context *ctx, tn_sort_settings settings) {
    settings.by_bytes = true;
    if (settings.rows > UINT32_MAX) settings.rows = UINT32_MAX; /* so that sizes cannot overflow */
    return (tn_lazy_sorter){ctx, settings, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static tn_status add_held_rows(tn_lazy_sorter *lazy, unsigned worker, tn_arena *arena) {
    tn_context *ctx = lazy->ctx;
    tn_row_decoder *decoder = TN_NEW(ctx, arena, tn_row_decoder, 1);
    if (!decoder) return TN_FAILED;
    TN_TRY(tn_row_decoder_init(ctx, arena, decoder, lazy->settings.layout));
    tn_row *rows[TN_BATCH_ROWS], *row = (tn_row *)lazy->held.data;
    for (size_t left = lazy->held_count, count; left; left -= count) {
        for (count = 0; count < tn_min(left, ctx->batch_rows); row = tn_row_after(row))
            rows[count++] = row;
        tn_batch batch = tn_rows_decode(decoder, rows, count, TN_DECODE_KEYS | TN_DECODE_POSITIONS);
        TN_TRY(tn_sorter_add(&lazy->sorter, worker, &batch));
    }
    return TN_OK;
}

static tn_status start_with(tn_lazy_sorter *lazy, unsigned worker, tn_arena *arena) {
    tn_sort_settings settings = lazy->settings;
    settings.sample = (tn_sort_sample){TN_NEW(lazy->ctx, arena, tn_whole_key, lazy->held_count),
                                       lazy->held_count};
    if (!settings.sample.keys) return TN_FAILED;
    const tn_row *row = (const tn_row *)lazy->held.data;
    for (size_t i = 0; i < lazy->held_count; i++, row = tn_row_after(row))
        settings.sample.keys[i] =
            (tn_whole_key){tn_row_long_key(settings.layout, row), tn_row_position(row)};
    tn_order_sample(settings.sample);
    TN_TRY(tn_sorter_init(lazy->ctx, &lazy->sorter, settings));
    return add_held_rows(lazy, worker, arena);
}

static void start(tn_lazy_sorter *lazy, unsigned worker) {
    tn_arena arena = {0};
    lazy->start_status = start_with(lazy, worker, &arena);
    tn_arena_free(lazy->ctx, &arena);
    tn_buffer_free(lazy->ctx, &lazy->held);
    lazy->has_started = true;
}

/* Holds the selection's first rows and takes them off it. Starts once the sample is large enough.
 */
static tn_status hold(tn_lazy_sorter *lazy, unsigned worker, tn_batch batch,
                      tn_selection *selection) {
    tn_keys keys = {.bytes = batch.keys->bytes};
    memset(keys.classes, TN_KEY_LONG, batch.count);
    batch.keys = &keys;
    uint32_t sizes[TN_BATCH_ROWS];
    tn_rows_measure(lazy->settings.layout, &batch, sizes);
    size_t taken = 0;
    while (taken < selection->count && !lazy->has_started) {
        const uint16_t *row = &selection->rows[taken++];
        size_t size = lazy->held_size + tn_row_stride(sizes[*row]);
        TN_TRY(tn_buffer_grow(lazy->ctx, &lazy->held, size, lazy->held_size));
        char *place = lazy->held.data + lazy->held_size;
        tn_rows_encode(lazy->settings.layout, &batch, sizes, row, &place, 1);
        lazy->held_size = size;
        size += ++lazy->held_count * sizeof(tn_whole_key);
        if (lazy->held_count == SAMPLE_ROWS ||
            (lazy->held_count > 1 && size >= lazy->settings.memory / SAMPLE_SHARE))
            start(lazy, worker);
    }
    selection->count -= taken;
    memmove(selection->rows, selection->rows + taken, selection->count * sizeof *selection->rows);
    return TN_OK;
}

tn_status tn_lazy_sorter_add(tn_lazy_sorter *lazy, unsigned worker, const tn_batch *batch,
                             const tn_selection *selection) {
    tn_selection rest;
    if (!lazy->has_started) {
        rest = *selection;
        selection = &rest;
        pthread_mutex_lock(&lazy->lock);
        tn_status status = hold(lazy, worker, *batch, &rest);
        pthread_mutex_unlock(&lazy->lock);
        TN_TRY(status);
        if (!lazy->has_started) return TN_OK;
    }
    TN_TRY(lazy->start_status);
    return selection->count ? tn_sorter_add_selected(&lazy->sorter, worker, batch, selection)
                            : TN_OK;
}

tn_status tn_lazy_sorter_drain(tn_lazy_sorter *lazy, size_t memory, tn_sink *sink) {
    if (!lazy->held_count) return TN_OK;
    if (!lazy->has_started) start(lazy, 0);
    TN_TRY(lazy->start_status);
    return tn_sorter_drain(&lazy->sorter, memory, sink);
}

void tn_lazy_sorter_destroy(tn_lazy_sorter *lazy) {
    tn_buffer_free(lazy->ctx, &lazy->held);
    tn_sorter_destroy(&lazy->sorter);
}
