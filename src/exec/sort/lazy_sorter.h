/* lazy_sorter.h: a sorter by bytes that holds its first rows back, to have their keys as its
 * sample. */
#ifndef TN_LAZY_SORTER_H
#define TN_LAZY_SORTER_H

#include "exec/sort/sorter.h"

typedef struct {
    tn_context *ctx;
    tn_sort_settings settings;
    pthread_mutex_t lock;
    atomic_bool has_started;
    tn_status start_status;
    tn_buffer held; /* stored rows */
    size_t held_size, held_count;
    tn_sorter sorter; /* zeroed until the start */
} tn_lazy_sorter;

/* The settings need no sample. */
tn_lazy_sorter tn_lazy_sorter_of(tn_context *ctx, tn_sort_settings settings);

TN_CHECKED tn_status tn_lazy_sorter_add(tn_lazy_sorter *lazy, unsigned worker,
                                        const tn_batch *batch, const tn_selection *selection);

/* As tn_sorter_drain. */
TN_CHECKED tn_status tn_lazy_sorter_drain(tn_lazy_sorter *lazy, size_t memory, tn_sink *sink);
void tn_lazy_sorter_destroy(tn_lazy_sorter *lazy);

#endif
