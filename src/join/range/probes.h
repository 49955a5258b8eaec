/* probes.h: the two ways in which a range join's outer rows go past the inner ones. */
#ifndef TN_RANGE_PROBES_H
#define TN_RANGE_PROBES_H

#include "join/merge/sorted_run.h"
#include "join/range/directory.h"

/* Each may use `memory` besides what it is given. */

/* The outer rows stream as they come. */
TN_CHECKED tn_status tn_probe_resident(tn_sweep *sweep, const tn_directory *directory,
                                       size_t memory);

/* The outer rows are sorted too, so that neighbours read the same blocks. If they seem to be in the
 * order of their bounds, they stream as in streaming.h. */
TN_CHECKED tn_status tn_probe_spilled(tn_sweep *sweep, tn_range_columns columns,
                                      const tn_sorted_run *run, size_t memory);

#endif
