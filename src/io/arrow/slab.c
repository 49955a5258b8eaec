#include "io/arrow/slab.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define LEAST_SIZE (16 * TN_KIB)
#define MAP_FROM (128 * TN_KIB)
#define LARGEST_KEPT (16 * TN_MIB)
/* Offering these back would cost a small join more than it is worth. */
#define KEPT_FIRMLY (8 * TN_MIB)
#define SLOW_HUGE_PAGE_SECONDS 1.5e-3 /* small pages of the same size take half of this */
#define SLABS_BETWEEN_TRIES 8

/* Each is 0, or an address plus the logarithm of its size. There is no lock, so a process that is
 * forked at any moment finds them in order. */
static _Atomic uintptr_t kept[1024];
static atomic_size_t kept_bytes;

static bool keep(tn_slab *slab) {
    const size_t size = slab->size;
    if (size > LARGEST_KEPT) return false;
    /* Once it is on the list, another thread may be writing to it. */
    const size_t total = atomic_fetch_add(&kept_bytes, size) + size;
    if (total <= slab->most_kept && (total <= KEPT_FIRMLY || madvise(slab, size, MADV_FREE) == 0)) {
        for (size_t i = 0; i < TN_COUNT(kept); i++)
            if (!kept[i] && atomic_compare_exchange_strong(&kept[i], &(uintptr_t){0},
                                                           (uintptr_t)slab + __builtin_ctzll(size)))
                return true;
    }
    kept_bytes -= size;
    return false;
}

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A huge page is usually the fastest memory to get. It is the slowest where the system must first
 * compact its memory, or where a virtual machine gives free huge pages back to its host. So one is
 * tried, and if that was slow, small pages serve for a while. */
static void *map_fresh(size_t size) {
    static atomic_int untried;
    char *pages = tn_map_pages(size);
    if (!pages || size < TN_HUGE_PAGE) return pages;
    if (untried > 0) {
        untried--;
    } else {
        const double start = processor_seconds();
        *(volatile char *)pages = 0;
        if (processor_seconds() - start < SLOW_HUGE_PAGE_SECONDS) return pages;
        untried = SLABS_BETWEEN_TRIES;
    }
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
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
    return map_fresh(size);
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
