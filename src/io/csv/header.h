/* header.h: finds a text input's header, and with it the delimiter. */
#ifndef TN_CSV_HEADER_H
#define TN_CSV_HEADER_H

#include "io/csv/reader.h"
#include "io/csv/record.h"

typedef struct {
    tn_csv_block block; /* the input's head; the caller frees its marks, even after a failure */
    tn_csv_record line; /* the rows start at its `next`, even if it is the first of them */
    tn_csv_findings findings;
} tn_csv_header;

/* Has the file's input, which was just opened, decoded. Sets its delimiter, column counts and start
 * of data. `header` is zeroed. An empty file that is one of many has no columns. */
TN_CHECKED tn_status tn_csv_find_header(tn_csv_file *file, const tn_csv_options *options,
                                        tn_csv_header *header);

#endif
