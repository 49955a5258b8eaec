#include "exec/sort/lazy_sorter.h"

tn_lazy_sorter tn_lazy_sorter_of(tn_context *ctx, tn_sort_settings settings) {
    settings.by_bytes = true;
    if (settings.rows > UINT32_MAX) settings.rows = UINT32_MAX; /* so that sizes cannot overflow */
    return (tn_lazy_sorter){ctx, settings, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static tn_status start(tn_lazy_sorter *lazy, const tn_batch *batch) {
    tn_whole_key keys[TN_BATCH_ROWS];
    for (size_t row = 0; row < batch->count; row++)
        keys[row] = (tn_whole_key){batch->keys->bytes[row], batch->positions[row]};
    tn_sort_settings settings = lazy->settings;
    settings.sample = (tn_key_sample){keys, batch->count};
    tn_key_sample_sort(settings.sample);
    return tn_sorter_init(lazy->ctx, &lazy->sorter, settings);
}

tn_status tn_lazy_sorter_add(tn_lazy_sorter *lazy, unsigned worker, const tn_batch *batch,
                             const tn_selection *selection) {
    if (!selection->count) return TN_OK;
    if (!lazy->has_started) {
        pthread_mutex_lock(&lazy->lock);
        if (!lazy->has_started) lazy->start_status = start(lazy, batch);
        lazy->has_started = true;
        pthread_mutex_unlock(&lazy->lock);
    }
    TN_TRY(lazy->start_status);
    return tn_sorter_add_selected(&lazy->sorter, worker, batch, selection);
}
