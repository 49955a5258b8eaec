#include "io/arrow/slab.h"

#include "base/pages.h"

#include <stdlib.h>

#define LEAST_SIZE (16 * TN_KIB)
#define MAP_FROM (128 * TN_KIB)
#define LARGEST_USUAL (16 * TN_MIB)

static void free_small(tn_shared *shared) { free(shared); }

static void free_mapped(tn_shared *shared) {
    tn_slab *slab = (tn_slab *)shared;
    tn_pages_give((char *)slab, slab->size, slab->most_kept);
}

tn_slab *tn_slab_new(size_t needed, size_t wanted, size_t most_kept) {
    size_t size = sizeof(tn_slab) + needed;
#ifdef TN_SANITIZED
    const bool is_mapped = false;
    (void)wanted;
#else
    size = size > LARGEST_USUAL ? tn_round_up(size, TN_HUGE_PAGE)
                                : 2 * tn_power_of_two_below(size - 1);
    size = tn_max(size, tn_power_of_two_below(tn_clamp(wanted, LEAST_SIZE, LARGEST_USUAL)));
    const bool is_mapped = size >= MAP_FROM;
#endif
    tn_slab *slab = is_mapped ? (void *)tn_pages_take(size) : aligned_alloc(TN_CACHE_LINE, size);
    if (slab) *slab = (tn_slab){{1, is_mapped ? free_mapped : free_small}, size, most_kept};
    return slab;
}
