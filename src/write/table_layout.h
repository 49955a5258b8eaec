/* table_layout.h: fits a table's columns into the width of a terminal. */
#ifndef TN_TABLE_LAYOUT_H
#define TN_TABLE_LAYOUT_H

#include "base/common.h"

/* Narrows the widest columns, and if that is not enough leaves out some in the middle, whose width
 * becomes 0: a join's last columns matter as much as its first. One column of width 1 is to stand
 * for them. Returns how many are left. */
size_t tn_fit_columns(size_t *widths, size_t count, size_t room);

#endif
