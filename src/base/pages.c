#include "base/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* The system may take back all that is kept beyond this. Offering it costs a join of a million rows
 * a tenth of its time. */
#define KEPT_FIRMLY (64 * TN_MIB)
#define COUNT_BITS 28

/* A ring, in which each is 0, or the number of a mapping's first page and then its count of pages.
 * There is no lock, so a process that is forked at any moment finds them in order. */
static _Atomic uint64_t kept[1024];
static atomic_size_t kept_bytes, next_place;

static size_t size_of(uint64_t mapping) { return mapping % (1 << COUNT_BITS) * TN_PAGE; }
static char *start_of(uint64_t mapping) { return (char *)((mapping >> COUNT_BITS) * TN_PAGE); }

static char *map_fresh(size_t size) {
    size_t margin = size >= TN_HUGE_PAGE ? TN_HUGE_PAGE : 0;
    char *start =
        mmap(NULL, size + margin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (!margin) return start;
    size_t lead = tn_round_up((uintptr_t)start, margin) - (uintptr_t)start;
    if (lead) munmap(start, lead);
    munmap(start + lead + size, margin - lead);
    madvise(start + lead, size, MADV_HUGEPAGE);
    return start + lead;
}

/* The smallest that has `size` bytes and less than twice that, or 0. The newest is tried first. */
static uint64_t take_kept(size_t size) {
    size_t best = 0, best_size = 2 * size;
    uint64_t found = 0;
    for (size_t age = 1, newest = next_place; age <= TN_COUNT(kept) && best_size > size; age++) {
        const size_t place = (newest - age) % TN_COUNT(kept);
        const uint64_t one = kept[place];
        if (size_of(one) < size || size_of(one) >= best_size) continue;
        best = place;
        best_size = size_of(found = one);
    }
    if (!found || !atomic_compare_exchange_strong(&kept[best], &found, 0)) return 0;
    kept_bytes -= best_size;
    return found;
}

static void replace(size_t place, uint64_t mapping) {
    const uint64_t old = atomic_exchange(&kept[place % TN_COUNT(kept)], mapping);
    if (!old) return;
    munmap(start_of(old), size_of(old));
    kept_bytes -= size_of(old);
}

static void unmap_oldest(size_t most_kept) {
    for (size_t i = 0, oldest = next_place; i < TN_COUNT(kept) && kept_bytes > most_kept; i++)
        if (kept[(oldest + i) % TN_COUNT(kept)]) replace(oldest + i, 0);
}

char *tn_pages_take(size_t size) {
    const uint64_t mapping = kept_bytes ? take_kept(size) : 0;
    if (size_of(mapping) > size) munmap(start_of(mapping) + size, size_of(mapping) - size);
    char *pages = mapping ? start_of(mapping) : map_fresh(size);
    if (pages) return pages;
    unmap_oldest(0); /* The system never takes back their addresses, which a ulimit counts. */
    return map_fresh(size);
}

void tn_pages_give(char *pages, size_t size, size_t most_kept) {
    const uint64_t mapping = (uintptr_t)pages / TN_PAGE << COUNT_BITS | size / TN_PAGE;
    if (size > most_kept || size_of(mapping) != size || start_of(mapping) != pages) {
        munmap(pages, size);
        return;
    }
    kept_bytes += size;
    unmap_oldest(most_kept);
    /* Once it is in the ring, another thread may be writing to it. */
    if (kept_bytes > KEPT_FIRMLY) madvise(pages, size, MADV_FREE);
    replace(next_place++, mapping);
}
