/* glyphs.h: a cell as a terminal is to show it, and the columns that it takes there.
 * Whatever a terminal would obey, or could not show, is spelled out: \x1b, \u202e, \xe9. */
#ifndef TN_GLYPHS_H
#define TN_GLYPHS_H

#include "io/csv/field.h"

#include <stdio.h>

size_t tn_shown_width(tn_csv_field cell);

/* Prints as much as fits `width`, which is not 0, with an ellipsis if that is not all. Returns the
 * columns taken. */
size_t tn_show_cell(FILE *out, tn_csv_field cell, size_t width);

#endif
