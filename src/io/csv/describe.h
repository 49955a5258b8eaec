/* describe.h: a text input's columns, and the size of its rows, from its header and a few rows. */
#ifndef TN_CSV_DESCRIBE_H
#define TN_CSV_DESCRIBE_H

#include "io/csv/header.h"

typedef struct {
    tn_table_column *columns;
    size_t column_count;
    double row_size; /* the estimated mean, in bytes */
    size_t bytes;    /* of all rows */
    bool size_is_known;
} tn_csv_description;

#define TN_CSV_FIRST_VALUES 300 /* the most that are kept of a column */

/* The size of a file's rows, whose header has just been found. False if that is a mere guess. */
bool tn_csv_expected_size(const tn_csv_file *file, size_t *bytes);

/* The columns are made in `arena`. */
TN_CHECKED tn_status tn_csv_describe(const tn_csv_file *file, const tn_csv_options *options,
                                     const tn_csv_header *header, tn_arena *arena,
                                     tn_csv_description *found);

#endif
