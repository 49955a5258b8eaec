/* doubles.h: the decimal digits of doubles. */
#ifndef TN_DOUBLES_H
#define TN_DOUBLES_H

#include "value/numeral.h"

/* The fewest digits that are nearer to `value` than to any other double, and of those the nearest.
 * They are written to `room`, which has TN_FORMAT_ROOM bytes. */
tn_numeral tn_numeral_of_double(double value, char *room);
tn_numeral tn_numeral_of_float(float value, char *room); /* likewise */

#endif
