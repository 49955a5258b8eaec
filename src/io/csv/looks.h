/* looks.h: the signs by which a header is told from a title above it and from the rows under it. */
#ifndef TN_CSV_LOOKS_H
#define TN_CSV_LOOKS_H

#include "io/csv/record.h"

/* Whether `row` has as many fields as `header`, but for a delimiter that ends only one of them. */
bool tn_csv_fits_under(const tn_csv_record *header, const tn_csv_record *row);

/* Whether its cells are all words or years. The first may be empty, as that of row labels is. */
bool tn_csv_holds_only_names(const tn_csv_file *file, const tn_csv_block *block,
                             const tn_csv_record *line);

/* Whether one of its words stands above several numbers or dates, and above no other word. */
bool tn_csv_heads_figures(const tn_csv_file *file, const tn_csv_block *block,
                          const tn_csv_record *line);

/* Whether a blank row lies between `above` and `line`, and none directly under that. */
bool tn_csv_stands_apart(const tn_csv_file *file, const tn_csv_block *block,
                         const tn_csv_record *above, const tn_csv_record *line);

/* How many of its delimiters look like no punctuation: none is beside them, and no blank follows.
 */
size_t tn_csv_count_bare_delimiters(const tn_csv_block *block, const tn_csv_record *line);

#endif
