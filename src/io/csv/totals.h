/* totals.h: a last row that sums up the others. It stays a row, as it may be one, with a note. */
#ifndef TN_CSV_TOTALS_H
#define TN_CSV_TOTALS_H

#include "io/csv/block.h"

/* The line of the block's last row if that is labelled as a total, else 0. The block is not parsed
 * yet. */
uint64_t tn_csv_totals_line(const tn_csv_file *file, const tn_csv_block *block);

#endif
