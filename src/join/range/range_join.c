#include "join/sweep.h"

tn_status tn_sweep_range(tn_sweep *sweep) {
    return tn_fail(sweep->ctx, "range joins are not available");
}
