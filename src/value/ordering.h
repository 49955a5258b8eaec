/* ordering.h: values as bytes that memcmp orders as the values are ordered.
 * No value's bytes begin with another's, so they can be joined into longer keys, and inverted to
 * sort downwards. Equal values have equal bytes. Each function returns the end of its bytes. */
#ifndef TN_ORDERING_H
#define TN_ORDERING_H

#include "value/decimal.h"

/* The most bytes that a value takes, given the size of its text if it has any. */
static inline size_t tn_ordering_room(size_t text_size) { return 2 * text_size + 48; }

char *tn_order_integer(char *to, int64_t value);
char *tn_order_double(char *to, double value);
char *tn_order_decimal(char *to, const tn_decimal *value);
char *tn_order_text(char *to, tn_text value);

/* A cell that spells a number, of any length; NULL if it spells none. */
char *tn_order_number_cell(char *to, tn_text cell);

#endif
