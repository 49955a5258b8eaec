/* in_order.h: passes on an input's rows as a key sorter would, if they are in its order already. */
#ifndef TN_IN_ORDER_H
#define TN_IN_ORDER_H

#include "join/merge/key_sorter.h"

/* Runs the input up to the first row that is out of order. What the sink got counts only if there
 * is none. Rows that cannot match are passed on too, and may be anywhere. */
TN_CHECKED tn_status tn_pass_in_order(const tn_sweep *sweep, tn_key_sorting how, tn_sink *sink,
                                      bool *is_in_order);

#endif
