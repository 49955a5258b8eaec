/* table.h: what all text tables have, whether they are one file or many. */
#ifndef TN_CSV_TABLE_H
#define TN_CSV_TABLE_H

#include "io/csv/describe.h"

/* Rows that may not be data. They stay rows, and the first of each kind gets a note. */
typedef enum { TN_CSV_REPEATED_HEADER, TN_CSV_TOTALS, TN_CSV_DOUBTS } tn_csv_doubt;

typedef struct {
    tn_table table;
    tn_csv_file file; /* of many, only what they share */
    size_t chunk_size;
    char *output_delimiters; /* one for each column */
    tn_reject_list *rejects; /* may be NULL */
    bool has_noted[TN_CSV_DOUBTS];
} tn_csv_table;

/* Readies the file to be opened, and splits the names that the options give. */
TN_CHECKED tn_status tn_csv_table_init(tn_context *ctx, tn_csv_table *self,
                                       tn_csv_options *options);

/* Gives the table its columns and estimates, and what does not depend on how it is read. `name`
 * outlives it. */
TN_CHECKED tn_status tn_csv_table_describe(tn_csv_table *self, const char *name,
                                           const tn_csv_options *options,
                                           const tn_csv_description *found);

#endif
