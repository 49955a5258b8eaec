/* line_at.h: the line that a fault is on, also in a block from the middle of a file. */
#ifndef TN_CSV_LINE_AT_H
#define TN_CSV_LINE_AT_H

#include "io/csv/block.h"

/* The line of the block's byte `at`. If the block's own line is 0, for not known, this takes a pass
 * over the file before it. */
uint64_t tn_csv_line_at(const tn_csv_file *file, const tn_csv_block *block, size_t at);

#endif
