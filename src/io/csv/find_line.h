/* find_line.h: where a value stands in a file. Rows do not carry their lines, so a message that
 * needs one has the file read again. */
#ifndef TN_CSV_FIND_LINE_H
#define TN_CSV_FIND_LINE_H

#include "io/csv/bookmark.h"

/* The first line on which `column` has `value`, or 0. The file is seekable. From any worker. */
uint64_t tn_csv_find_line(const tn_csv_file *file, size_t column, tn_text value);

/* The same for a file that must be opened again, to be read as `like` is. */
uint64_t tn_csv_find_line_again(const tn_csv_file *like, const tn_csv_bookmark *bookmark,
                                size_t column, tn_text value);

#endif
