/* header.h: what the first lines of a text input say: its delimiter, columns and row size.
 * The header is the first line that holds the key columns, provided that all lines above it have
 * fewer cells filled, as a title has. Failing that, it is the first line that is not blank. */
#ifndef TN_CSV_HEADER_H
#define TN_CSV_HEADER_H

#include "io/csv/block.h"
#include "io/csv/reader.h"

typedef struct {
    tn_table_column *columns;
    double row_size; /* the mean of the first rows, in bytes */
    tn_csv_findings findings;
} tn_csv_header;

/* Sets the file's delimiter, column count and start of data. The columns last as the query does. */
TN_CHECKED tn_status tn_csv_read_header(tn_csv_file *file, const tn_csv_options *options,
                                        tn_csv_header *header);

#endif
