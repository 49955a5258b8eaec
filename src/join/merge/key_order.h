/* key_order.h: the orders that an input's rows may have already. */
#ifndef TN_KEY_ORDER_H
#define TN_KEY_ORDER_H

#include "join/sweep.h"

/* A mask of 1 << tn_key_order, for the orders other than TN_UNSORTED that these rows do not
 * contradict. Rows with a NULL in a key are ignored. Integers are by value in both orders. */
unsigned tn_key_orders_kept(tn_schema keys, const tn_column *columns, size_t count);

#endif
