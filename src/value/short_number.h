/* short_number.h: reading the usual spelling of a number, eight characters at a time. */
#ifndef TN_SHORT_NUMBER_H
#define TN_SHORT_NUMBER_H

#include "value/digits.h"

typedef struct {
    uint64_t digits;
    int32_t scale;
    bool has_point, negative;
} tn_short_number;

/* From one to eight characters: digits, and at most one point. */
static TN_ALWAYS_INLINE bool tn_read_number_word(const char *from, size_t size,
                                                 tn_short_number *number) {
    uint64_t word = tn_load_digits(from, size), others = tn_other_than_digits(word);
    *number = (tn_short_number){.has_point = others != 0};
    if (others) {
        uint64_t point = others >> 7, before = point - 1;
        if (point & before || (word & point * 0xff) != point * ('.' ^ '0')) return false;
        word = (word & before) << 8 | (word & ~before << 8);
        number->scale = 7 - __builtin_ctzll(point) / 8;
    }
    number->digits = tn_value_of_digits(word);
    return true;
}

/* The usual number: perhaps a minus, then up to 16 characters, without an exponent or blanks. */
static TN_ALWAYS_INLINE bool tn_read_short_number(tn_text text, tn_short_number *number) {
    bool negative = tn_take_character(&text, '-');
    if (TN_LIKELY(text.size - 1 < 8)) {
        if (!tn_read_number_word(text.data, text.size, number) || text.size == number->has_point)
            return false;
    } else {
        tn_short_number head;
        if (text.size - 1 >= 16 || !tn_read_number_word(text.data, text.size - 8, &head) ||
            !tn_read_number_word(text.data + text.size - 8, 8, number) ||
            (head.has_point && number->has_point))
            return false;
        number->digits += head.digits * (number->has_point ? 10000000 : 100000000);
        if (head.has_point) number->scale = head.scale + 8;
        number->has_point |= head.has_point;
    }
    number->negative = negative;
    return true;
}

/* Cuts off the zeros and the point that end a fraction. False, with `*cell` as it was, if it is not
 * a short number or that would not leave its canonical spelling. */
static TN_ALWAYS_INLINE bool tn_trim_short_number(tn_text *cell) {
    tn_short_number number;
    if (!tn_read_short_number(*cell, &number)) return false;
    tn_text rest = tn_text_after(*cell, number.negative);
    size_t whole = rest.size - number.has_point - (size_t)number.scale, tail = tn_min(rest.size, 8);
    if ((whole == 0) | ((whole > 1) & (*rest.data == '0'))) return false;
    if (number.has_point) {
        uint64_t last = tn_load_digits(rest.data + rest.size - tail, tail);
        if (!last) return false;
        size_t zeros = (size_t)__builtin_clzll(last) / 8;
        rest.size -= zeros + (zeros == (size_t)number.scale);
    }
    if (number.negative && rest.size == 1 && *rest.data == '0') return false;
    cell->size = number.negative + rest.size;
    return true;
}

#endif
