#include "join/merge/key_order.h"
#include "join/merge/sorted_run.h"

tn_status tn_sweep_merge(tn_sweep *sweep) { return tn_fail(sweep->ctx, "no merge join yet"); }

unsigned tn_key_orders_kept(tn_schema keys, const tn_column *columns, size_t count) {
    (void)keys, (void)columns, (void)count;
    return 0;
}
