#include "join/sweep.h"

tn_status tn_sweep_index(tn_sweep *sweep) { return tn_fail(sweep->ctx, "no index join"); }
