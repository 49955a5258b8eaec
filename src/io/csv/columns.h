/* columns.h: how many columns a text input has, and what they are called. */
#ifndef TN_CSV_COLUMNS_H
#define TN_CSV_COLUMNS_H

#include "io/csv/header.h"

/* Splits `text` at its commas, as a header would be. The names last as the query does. */
TN_CHECKED tn_status tn_csv_split_names(const tn_csv_file *like, const char *text,
                                        tn_csv_names *names);

typedef enum {
    TN_CSV_FIRST_ROW,
    TN_CSV_HEADER,
    TN_CSV_OTHER_NAMES, /* a header by its looks, though other names are given */
} tn_csv_first_line;

tn_csv_first_line tn_csv_role_of(const tn_csv_file *file, const tn_csv_options *options,
                                 const tn_csv_block *block, const tn_csv_record *line);

/* Sets the file's two counts of columns, from its first line and the rows that follow. */
void tn_csv_count_columns(tn_csv_file *file, const tn_csv_options *options,
                          const tn_csv_header *header);

/* The names of the file's named columns, made in `arena`. */
TN_CHECKED tn_status tn_csv_name_columns(const tn_csv_file *file, const tn_csv_options *options,
                                         const tn_csv_header *header, tn_arena *arena,
                                         tn_csv_names *names);

#endif
