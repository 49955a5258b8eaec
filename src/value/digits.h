/* digits.h: reading characters, one at a time or eight in a word, whose lowest byte is the first.
 */
#ifndef TN_DIGITS_H
#define TN_DIGITS_H

#include "base/common.h"

#define TN_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline bool tn_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool tn_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static inline tn_text tn_without_spaces(tn_text text) {
    while (text.size && tn_is_space(text.data[text.size - 1])) text.size--;
    while (text.size && tn_is_space(*text.data)) text = tn_text_after(text, 1);
    return text;
}

/* Whether `text` is the start of `word`, which is in lower case, or all of it. Case is ignored, in
 * the same way in every locale. */
static inline bool tn_abbreviates(tn_text text, const char *word) {
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] | 0x20) != word[i]) return false;
    return true;
}

static inline bool tn_is_word(tn_text text, const char *word) {
    return text.size == strlen(word) && tn_abbreviates(text, word);
}

/* The tn_take functions move `rest` past what they name, if it begins with that. */
static inline bool tn_take_character(tn_text *rest, char c) {
    if (!rest->size || *rest->data != c) return false;
    *rest = tn_text_after(*rest, 1);
    return true;
}

/* Returns whether it is a minus. */
static inline bool tn_take_sign(tn_text *rest) {
    return !tn_take_character(rest, '+') && tn_take_character(rest, '-');
}

static inline tn_text tn_take_digits(tn_text *rest) {
    tn_text digits = {rest->data, 0};
    while (digits.size < rest->size && tn_is_digit(digits.data[digits.size])) digits.size++;
    *rest = tn_text_after(*rest, digits.size);
    return digits;
}

/* From one to eight characters with slack, with zeros in front, and each digit as its value. */
static TN_ALWAYS_INLINE uint64_t tn_load_digits(const char *from, size_t count) {
    return (tn_load64(from) ^ TN_EACH_BYTE('0')) << (64 - 8 * count);
}

/* The top bit of the first byte that is no digit's value, and of any later one; 0 if all are. */
static TN_ALWAYS_INLINE uint64_t tn_other_than_digits(uint64_t word) {
    return ((word + TN_EACH_BYTE(0x80 - 10)) | word) & TN_EACH_BYTE(0x80);
}

/* In each byte, the number that its digit and the next one spell. */
static TN_ALWAYS_INLINE uint64_t tn_digit_pairs(uint64_t word) { return word * 10 + (word >> 8); }

static TN_ALWAYS_INLINE uint64_t tn_value_of_digits(uint64_t word) {
    word = tn_digit_pairs(word) & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* The reverse, for a value below 10^8. Each step divides all the word's parts at once. */
static TN_ALWAYS_INLINE uint64_t tn_digits_of_value(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

#endif
