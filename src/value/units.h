/* units.h: decimals of one scale as plain integers, which count units of their last place. The
 * decimals of a column are mostly so, and loops over integers are vectorised. */
#ifndef TN_UNITS_H
#define TN_UNITS_H

#include "value/decimal.h"

/* False, and `units` are of no use, unless all are finite, fit 64 bits and have this scale. */
bool tn_units_of(const tn_decimal *values, size_t count, int32_t scale, int64_t *units);

void tn_decimals_of(const int64_t *units, size_t count, int32_t scale, tn_decimal *values);

#endif
