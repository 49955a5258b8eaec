/* describe.h: a text input's columns, and the size of its rows, from its header and a few rows. */
#ifndef TN_CSV_DESCRIBE_H
#define TN_CSV_DESCRIBE_H

#include "io/csv/header.h"

typedef struct {
    tn_table_column *columns; /* they last as the query does */
    double row_size;          /* the estimated mean, in bytes */
} tn_csv_description;

TN_CHECKED tn_status tn_csv_describe(const tn_csv_file *file, const tn_csv_options *options,
                                     const tn_csv_header *header, tn_csv_description *found);

#endif
