/* numeral.h: the spelling of a number, taken apart, whatever its length. */
#ifndef TN_NUMERAL_H
#define TN_NUMERAL_H

#include "value/decimal.h"

/* `digits` * 10^`exponent`. */
typedef struct {
    tn_number_class number_class;
    bool negative;
    bool padded;    /* with leading zeros */
    tn_text digits; /* from the first to the last that is not 0; the point may be among them */
    int64_t count;  /* of those digits; 0 for zero */
    int64_t exponent;
    int64_t scale; /* the places that were spelled, less the exponent that was */
} tn_numeral;

/* False if the text is no number, or has an exponent of more than 18 digits. */
bool tn_numeral_read(tn_text text, tn_numeral *numeral);

/* Writes its digits to `room`, which has TN_FORMAT_ROOM bytes. */
tn_numeral tn_numeral_of_decimal(tn_decimal value, char *room);

/* Writes the first `count` digits, without a point, and returns their end. */
char *tn_numeral_put_digits(char *to, const tn_numeral *numeral, int64_t count);

/* Writes a finite magnitude without an exponent, and returns its end. */
char *tn_numeral_put_plain(char *to, const tn_numeral *numeral);

/* False if a decimal does not hold the value. */
bool tn_numeral_to_decimal(const tn_numeral *numeral, tn_decimal *value);

/* The nearest, which may be infinite or zero. */
double tn_numeral_to_double(const tn_numeral *numeral);

#endif
