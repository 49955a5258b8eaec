/* in_turn.h: takes an operator's batches one at a time, in their order. */
#ifndef TN_IN_TURN_H
#define TN_IN_TURN_H

#include "exec/operator.h"

typedef tn_status tn_batch_taker(void *argument, const tn_batch *batch);

/* `take` runs on any worker. */
TN_CHECKED tn_status tn_run_in_turn(const tn_operator *rows, tn_batch_taker *take, void *argument);

#endif
