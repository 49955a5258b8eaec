/* slab.h: the memory that the buffers of results are cut from. */
#ifndef TN_ARROW_SLAB_H
#define TN_ARROW_SLAB_H

#include "base/common.h"

#include <stdatomic.h>

/* What several arrays use, and whichever of them lets go last frees, on any thread. */
typedef struct tn_shared tn_shared;
struct tn_shared {
    atomic_size_t holders;
    void (*free)(tn_shared *shared);
};

static inline tn_shared *tn_shared_hold(tn_shared *shared) {
    shared->holders++;
    return shared;
}

static inline void tn_shared_drop(tn_shared *shared) {
    if (shared && --shared->holders == 0) shared->free(shared);
}

/* Its bytes follow it. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_shared shared;
    size_t size, most_kept; /* with this header */
} tn_slab;

/* Has one holder, room for `needed` bytes, and about `wanted` if that is more. When freed it is
 * kept if the process then keeps no more than `most_kept`. NULL if memory ran out. */
tn_slab *tn_slab_new(size_t needed, size_t wanted, size_t most_kept);

#endif
