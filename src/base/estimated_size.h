/* estimated_size.h: from an estimate, which a cross join can take past any integer, to a size. */
#ifndef TN_ESTIMATED_SIZE_H
#define TN_ESTIMATED_SIZE_H

#include <stddef.h>

/* Beyond any machine, yet low enough to be added to and multiplied by a small number. */
#define TN_LARGEST_ESTIMATE 0x1p56

static inline size_t tn_estimated_size(double estimate) {
    return (size_t)(estimate < TN_LARGEST_ESTIMATE ? estimate : TN_LARGEST_ESTIMATE);
}

#endif
