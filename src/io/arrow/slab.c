#include "io/arrow/slab.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define LEAST_SIZE (16 * TN_KIB)
#define MAP_FROM (128 * TN_KIB)
#define LARGEST_KEPT (16 * TN_MIB)

/* Each is 0, or an address plus the logarithm of its size. There is no lock, so a process that is
 * forked at any moment finds them in order. */
static _Atomic uintptr_t kept[1024];
static atomic_size_t kept_bytes;

static bool keep(tn_slab *slab) {
    const size_t size = slab->size;
    if (size > LARGEST_KEPT) return false;
    /* Once it is on the list, another thread may be writing to it. */
    if (atomic_fetch_add(&kept_bytes, size) + size <= slab->most_kept &&
        madvise(slab, size, MADV_FREE) == 0) {
        for (size_t i = 0; i < TN_COUNT(kept); i++)
            if (!kept[i] && atomic_compare_exchange_strong(&kept[i], &(uintptr_t){0},
                                                           (uintptr_t)slab + __builtin_ctzll(size)))
                return true;
    }
    kept_bytes -= size;
    return false;
}

static void *take(size_t size) {
    for (size_t i = 0; size <= LARGEST_KEPT && kept_bytes && i < TN_COUNT(kept); i++) {
        uintptr_t one = kept[i];
        if (!one || (size_t)1 << one % TN_PAGE != size ||
            !atomic_compare_exchange_strong(&kept[i], &one, 0))
            continue;
        kept_bytes -= size;
        return (void *)(one - one % TN_PAGE);
    }
    return tn_map_pages(size);
}

static void free_small(tn_shared *shared) { free(shared); }

static void free_mapped(tn_shared *shared) {
    size_t size = ((tn_slab *)shared)->size;
    if (!keep((tn_slab *)shared)) munmap(shared, size);
}

tn_slab *tn_slab_new(size_t needed, size_t wanted, size_t most_kept) {
    size_t size = sizeof(tn_slab) + needed;
#ifdef TN_SANITIZED
    const bool is_mapped = false;
    (void)wanted;
#else
    size =
        size > LARGEST_KEPT ? tn_round_up(size, TN_HUGE_PAGE) : 2 * tn_power_of_two_below(size - 1);
    size = tn_max(size, tn_power_of_two_below(tn_clamp(wanted, LEAST_SIZE, LARGEST_KEPT)));
    const bool is_mapped = size >= MAP_FROM;
#endif
    tn_slab *slab = is_mapped ? take(size) : aligned_alloc(TN_CACHE_LINE, size);
    if (slab) *slab = (tn_slab){{1, is_mapped ? free_mapped : free_small}, size, most_kept};
    return slab;
}
