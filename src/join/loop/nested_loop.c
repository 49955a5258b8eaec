#include "join/sweep.h"

tn_status tn_sweep_nested_loop(tn_sweep *sweep) { return tn_fail(sweep->ctx, "not implemented"); }
