/* match.h: tests 64 bytes at once, and gives a bit for each, in every instruction set.
 * A loop is written once, with one of these as a constant argument, and wrapped for each set. */
#ifndef TN_MATCH_H
#define TN_MATCH_H

#include "base/common.h"

typedef enum {
    TN_BYTES_EQUAL,
    TN_BYTES_BELOW, /* or past ASCII, as signed bytes compare */
} tn_byte_test;

/* `value` is ASCII if the test is TN_BYTES_BELOW. */
typedef uint64_t tn_match_fn(const char *bytes, tn_byte_test test, char value);

static inline uint64_t tn_match_portable(const char *bytes, tn_byte_test test, char value) {
    const uint64_t ones = 0x0101010101010101, low = 0x7f * ones, values = (uint8_t)value * ones;
    uint64_t bits = 0;
    for (size_t at = 0; at < 64; at += 8) {
        uint64_t word = tn_load64(bytes + at), difference = word ^ values;
        uint64_t high_bits = test == TN_BYTES_EQUAL
                                 ? ~(((difference & low) + low) | difference | low)
                                 : (~((word | ~low) - values) | word) & ~low;
        bits |= ((high_bits >> 7) * 0x0102040810204080 >> 56) << at;
    }
    return bits;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define TN_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TN_AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt")))

static inline bool tn_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

static inline bool tn_has_avx512(void) {
    return tn_has_avx2() && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vbmi2");
}

static inline TN_AVX2 uint64_t tn_match_avx2(const char *bytes, tn_byte_test test, char value) {
    const __m256i values = _mm256_set1_epi8(value);
    uint64_t bits = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < 64; at += 32) {
        __m256i some = _mm256_loadu_si256((const void *)(bytes + at));
        some = test == TN_BYTES_EQUAL ? _mm256_cmpeq_epi8(some, values)
                                      : _mm256_cmpgt_epi8(values, some);
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(some) << at;
    }
    return bits;
}

static inline TN_AVX512 uint64_t tn_match_avx512(const char *bytes, tn_byte_test test, char value) {
    const __m512i all = _mm512_loadu_si512(bytes), values = _mm512_set1_epi8(value);
    return test == TN_BYTES_EQUAL ? _mm512_cmpeq_epi8_mask(all, values)
                                  : _mm512_cmplt_epi8_mask(all, values);
}

#elif defined(__aarch64__)
#include <arm_neon.h>

static inline uint64_t tn_match_neon(const char *bytes, tn_byte_test test, char value) {
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const int8x16_t values = vdupq_n_s8((int8_t)value);
    uint8x16_t parts[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        int8x16_t some = vld1q_s8((const int8_t *)bytes + 16 * i);
        parts[i] = vandq_u8(
            test == TN_BYTES_EQUAL ? vceqq_s8(some, values) : vcltq_s8(some, values), weights);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

#endif

/* The fastest that needs no test of the processor. */
#ifdef __aarch64__
#define tn_match_anywhere tn_match_neon
#else
#define tn_match_anywhere tn_match_portable
#endif

#endif
