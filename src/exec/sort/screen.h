/* screen.h: drops most of the rows that cannot be among the first of a sort, before their keys are
 * made. The input's last column is a rank, as tn_expr_rank gives it, and is not passed on. A row
 * goes if its worker has seen `needed` rows of lower ranks. */
#ifndef TN_SCREEN_H
#define TN_SCREEN_H

#include "exec/operator.h"

typedef struct {
    tn_operator op;
    const tn_operator *input;
    uint64_t needed; /* at least 1 */
    size_t memory;   /* if that is too little, all rows stay */
} tn_screen;

static inline double tn_screen_bytes(const tn_screen *screen) {
    return (double)screen->needed * sizeof(int64_t) * screen->op.ctx->limits.threads;
}

/* The caller sets `memory` before it runs. Lasts as the query does. NULL if memory ran out. */
tn_screen *tn_screen_new(const tn_operator *input, uint64_t needed);

#endif
