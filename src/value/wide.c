#include "value/wide.h"

static void trim(tn_wide *wide) {
    while (wide->size && !wide->words[wide->size - 1]) wide->size--;
}

static void append(tn_wide *wide, uint64_t word) {
    assert(wide->size < TN_WIDE_WORDS);
    wide->words[wide->size++] = word;
}

void tn_wide_set(tn_wide *wide, tn_uint128 value) {
    for (wide->size = 0; value; value >>= 64) append(wide, (uint64_t)value);
}

void tn_wide_set_product(tn_wide *wide, tn_uint128 a, tn_uint128 b) {
    wide->size = 4;
    wide->words[0] = wide->words[1] = 0;
    for (size_t i = 0; i < 2; i++) {
        tn_uint128 factor = (uint64_t)(a >> 64 * i), carry = 0;
        for (size_t j = 0; j < 2; j++, carry >>= 64) {
            carry += factor * (uint64_t)(b >> 64 * j) + wide->words[i + j];
            wide->words[i + j] = (uint64_t)carry;
        }
        wide->words[i + 2] = (uint64_t)carry;
    }
    trim(wide);
}

void tn_wide_add(tn_wide *wide, tn_uint128 term) {
    for (size_t i = 0; term; i++) {
        if (i == wide->size) append(wide, 0);
        bool carry = __builtin_add_overflow(wide->words[i], (uint64_t)term, &wide->words[i]);
        term = (term >> 64) + carry;
    }
}

void tn_wide_subtract(tn_wide *wide, tn_uint128 term) {
    for (size_t i = 0; i < wide->size; i++) {
        bool borrow = __builtin_sub_overflow(wide->words[i], (uint64_t)term, &wide->words[i]);
        term = (term >> 64) + borrow;
    }
    trim(wide);
}

static void multiply_by_word(tn_wide *wide, uint64_t factor) {
    tn_uint128 carry = 0;
    for (size_t i = 0; i < wide->size; i++, carry >>= 64) {
        carry += (tn_uint128)wide->words[i] * factor;
        wide->words[i] = (uint64_t)carry;
    }
    if (carry) append(wide, (uint64_t)carry);
}

/* One step of a long division: brings down `word`, and returns that word of the quotient. */
static uint64_t divide_step(tn_uint128 *remainder, uint64_t word, tn_uint128 divisor) {
    if (TN_LIKELY(*remainder >> 64 == 0)) {
        tn_uint128 dividend = *remainder << 64 | word;
        uint64_t quotient = (uint64_t)(dividend / divisor);
        *remainder = dividend - quotient * divisor;
        return quotient;
    }
    for (int bit = 0; bit < 64; bit++) {
        *remainder = *remainder << 1 | word >> 63;
        bool goes = *remainder >= divisor;
        *remainder -= goes ? divisor : 0;
        word = word << 1 | goes;
    }
    return word;
}

tn_uint128 tn_wide_divide(tn_wide *wide, tn_uint128 divisor) {
    tn_uint128 remainder = 0;
    for (size_t i = wide->size; i-- > 0;)
        wide->words[i] = divide_step(&remainder, wide->words[i], divisor);
    trim(wide);
    return remainder;
}

/* These two give as much of a power as a word holds. */
static uint64_t power_of_two(int exponent) { return UINT64_C(1) << tn_min((size_t)exponent, 63); }

static uint64_t power_of_ten(int exponent) {
    return tn_powers_of_ten[tn_min((size_t)exponent, TN_WORD_DIGITS)];
}

bool tn_wide_scale(tn_wide *wide, int twos, int tens) {
    tn_uint128 lost = 0;
    for (int n = twos; n > 0; n -= 63) multiply_by_word(wide, power_of_two(n));
    for (int n = tens; n > 0; n -= TN_WORD_DIGITS) multiply_by_word(wide, power_of_ten(n));
    for (int n = -twos; n > 0; n -= 63) lost |= tn_wide_divide(wide, power_of_two(n));
    for (int n = -tens; n > 0; n -= TN_WORD_DIGITS) lost |= tn_wide_divide(wide, power_of_ten(n));
    return !lost;
}
