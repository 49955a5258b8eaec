/* bad_cell.h: the error for a cell that cannot be read as its use demands. */
#ifndef TN_EXPR_BAD_CELL_H
#define TN_EXPR_BAD_CELL_H

#include "expr/type.h"

/* Says where the cell is, that it `fault` ("is not a number"), and `remedy` or the usual ones. */
void tn_raise_bad_cell(tn_context *ctx, const tn_cell_origin *origin, tn_text cell,
                       const char *fault, const char *remedy);

#endif
