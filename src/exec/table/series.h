/* series.h: a table of evenly spaced integers, as generate_series gives them. */
#ifndef TN_SERIES_H
#define TN_SERIES_H

#include "data/table.h"

/* One column, from `first` in steps of `step`, which is not 0, as far as `last`. Lasts as the query
 * does, as must the name. NULL if memory ran out. */
tn_table *tn_series_table(tn_context *ctx, const char *column_name, int64_t first, int64_t last,
                          int64_t step);

#endif
