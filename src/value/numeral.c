#include "value/numeral.h"

#include "value/digits.h"
#include "value/format.h"

#include <math.h>
#include <stdlib.h>

#define EXPONENT_LIMIT INT64_C(1000000000000000000)

/* No midpoint between two doubles has more significant digits than this. */
#define DECISIVE_DIGITS 768

static bool read_word(tn_text word, bool is_signed, tn_numeral *numeral) {
    if (tn_is_word(word, "inf") || tn_is_word(word, "infinity"))
        numeral->number_class = numeral->negative ? TN_MINUS_INFINITY : TN_PLUS_INFINITY;
    else if (tn_is_word(word, "nan") && !is_signed)
        numeral->number_class = TN_NOT_A_NUMBER;
    return numeral->number_class != TN_FINITE;
}

static bool read_exponent(tn_text rest, int64_t *exponent) {
    if (!tn_take_character(&rest, 'e') && !tn_take_character(&rest, 'E')) return false;
    bool negative = tn_take_sign(&rest);
    for (size_t i = 0; i < rest.size; i++) {
        if (!tn_is_digit(rest.data[i]) || *exponent >= EXPONENT_LIMIT / 10) return false;
        *exponent = *exponent * 10 + (rest.data[i] - '0');
    }
    if (negative) *exponent = -*exponent;
    return rest.size > 0;
}

/* `point` is where the whole part ends. The result is multiplied by 10^`exponent`. */
static void set_digits(tn_numeral *numeral, const char *start, const char *point, const char *end,
                       int64_t exponent) {
    while (start < end && (*start == '0' || *start == '.')) start++;
    while (start < end && (end[-1] == '0' || end[-1] == '.')) end--;
    numeral->digits = (tn_text){start, (size_t)(end - start)};
    numeral->count = end - start - (start < point && point < end);
    numeral->exponent = start == end ? 0 : exponent + (point - end) + (point < end);
}

bool tn_numeral_read(tn_text text, tn_numeral *numeral) {
    text = tn_without_spaces(text);
    tn_text rest = text;
    *numeral = (tn_numeral){.negative = tn_take_sign(&rest)};
    if (rest.size && *rest.data > '9') return read_word(rest, rest.size < text.size, numeral);

    tn_text whole = tn_take_digits(&rest);
    size_t places = tn_take_character(&rest, '.') ? tn_take_digits(&rest).size : 0;
    int64_t exponent = 0;
    if (whole.size + places == 0 || (rest.size && !read_exponent(rest, &exponent))) return false;
    numeral->padded = whole.size > 1 && *whole.data == '0';
    numeral->scale = (int64_t)places - exponent;
    set_digits(numeral, whole.data, whole.data + whole.size, rest.data, exponent);
    return true;
}

tn_numeral tn_numeral_of_decimal(tn_decimal value, char *room) {
    tn_numeral numeral = {
        .number_class = value.number_class,
        .negative = value.digits < 0 || value.number_class == TN_MINUS_INFINITY,
        .scale = value.scale,
    };
    char *end =
        tn_format_decimal(room, (tn_decimal){.digits = (tn_int128)tn_decimal_magnitude(value)});
    set_digits(&numeral, room, end, end, -value.scale);
    return numeral;
}

char *tn_numeral_put_digits(char *to, const tn_numeral *numeral, int64_t count) {
    for (const char *from = numeral->digits.data; count > 0; count--) {
        from += *from == '.';
        *to++ = *from++;
    }
    return to;
}

char *tn_numeral_put_plain(char *to, const tn_numeral *numeral) {
    int64_t whole = numeral->count + numeral->exponent;
    if (whole <= 0) *to++ = '0';
    if (whole <= 0 && numeral->count) *to++ = '.';
    for (int64_t zeros = -whole; zeros > 0; zeros--) *to++ = '0';
    const char *from = numeral->digits.data;
    for (int64_t i = 0; i < numeral->count; i++) {
        if (i == whole && i > 0) *to++ = '.';
        from += *from == '.';
        *to++ = *from++;
    }
    for (int64_t zeros = numeral->exponent; zeros > 0; zeros--) *to++ = '0';
    return to;
}

/* There are no more than 38 digits. */
static tn_uint128 value_of_digits(const tn_numeral *numeral) {
    tn_uint128 value = 0;
    for (size_t i = 0; i < numeral->digits.size; i++) {
        char digit = numeral->digits.data[i];
        if (digit != '.') value = value * 10 + (unsigned)(digit - '0');
    }
    return value;
}

bool tn_numeral_to_decimal(const tn_numeral *numeral, tn_decimal *value) {
    /* The scale is as it was spelled, less any trailing zeros for which there is no room. */
    int64_t scale = numeral->scale, room = TN_DECIMAL_DIGITS - numeral->count - numeral->exponent;
    if (scale < 0) scale = 0;
    if (scale > TN_DECIMAL_MAX_SCALE) scale = TN_DECIMAL_MAX_SCALE;
    if (scale > room && numeral->count) scale = room;
    if (scale < 0 || scale < -numeral->exponent) return false;

    tn_int128 digits = (tn_int128)value_of_digits(numeral);
    for (int64_t zeros = scale + numeral->exponent; digits && zeros > 0; zeros--) digits *= 10;
    *value =
        (tn_decimal){numeral->negative ? -digits : digits, (int32_t)scale, numeral->number_class};
    return true;
}

static double magnitude_as_double(const tn_numeral *numeral) {
    if (numeral->count <= 15 && llabs(numeral->exponent) <= TN_WORD_DIGITS) {
        /* Both are exact, so there is one rounding. */
        double digits = (double)(int64_t)value_of_digits(numeral);
        double power = (double)tn_powers_of_ten[llabs(numeral->exponent)];
        return numeral->exponent < 0 ? digits / power : digits * power;
    }
    /* Without a point, the text means the same in every locale. */
    char text[DECISIVE_DIGITS + TN_FORMAT_ROOM];
    char *end = tn_numeral_put_digits(text, numeral,
                                      (int64_t)tn_min((size_t)numeral->count, DECISIVE_DIGITS));
    if (numeral->count > DECISIVE_DIGITS) *end++ = '1'; /* stands for the rest, which is not zero */
    int64_t exponent = numeral->exponent + numeral->count - (end - text);
    *end++ = 'e';
    *tn_format_integer(end, exponent) = '\0';
    return strtod(text, NULL);
}

double tn_numeral_to_double(const tn_numeral *numeral) {
    if (numeral->number_class == TN_NOT_A_NUMBER) return NAN;
    double magnitude = numeral->number_class == TN_FINITE ? magnitude_as_double(numeral) : INFINITY;
    return numeral->negative ? -magnitude : magnitude;
}
