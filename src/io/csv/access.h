/* access.h: the three ways to get at a text input's rows. `spec` outlives what they return. */
#ifndef TN_CSV_ACCESS_H
#define TN_CSV_ACCESS_H

#include "io/csv/table.h"

/* All rows, in order. */
TN_CHECKED tn_status tn_csv_open_scan(tn_csv_table *table, const tn_scan_spec *spec,
                                      tn_source **source);

/* Rows from short stretches all over the file. Only for estimates: a stretch may be misread. */
TN_CHECKED tn_status tn_csv_open_sample(const tn_csv_file *file, const tn_scan_spec *spec,
                                        tn_source **source);

/* Single rows and ranges of them, by where an earlier scan found them. */
TN_CHECKED tn_status tn_csv_open_fetcher(const tn_csv_file *file, const tn_scan_spec *spec,
                                         tn_fetcher **fetcher);

#endif
