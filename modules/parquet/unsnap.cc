#include "unsnap.h"

#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tenon {
namespace {

// The lowest two bits of an element's tag.
enum Kind : uint8_t { LITERAL, NEAR_COPY, COPY, FAR_COPY };

constexpr size_t SHORT_LITERAL = 60; // the longest whose tag holds its length
constexpr size_t MOST_GROWTH = 22;   // as three bytes can copy 64

void require(bool is_sound) {
    if (!is_sound) throw parquet::ParquetException("a page's Snappy data is damaged");
}

struct Streams {
    const uint8_t *in, *in_end;
    uint8_t *out_start = nullptr, *out = nullptr, *out_end = nullptr;

    size_t in_left() const { return in_end - in; }
    size_t out_left() const { return out_end - out; }
    size_t done() const { return out - out_start; }

    size_t take_number(size_t bytes) {
        require(bytes <= in_left());
        size_t number = 0;
        for (size_t i = 0; i < bytes; i++) number |= size_t{*in++} << 8 * i;
        return number;
    }
};

void unpack_element(Streams *s) {
    const size_t tag = s->take_number(1), kind = tag % 4;
    size_t length = tag / 4 + 1;
    if (kind == LITERAL) {
        if (length > SHORT_LITERAL) length = s->take_number(length - SHORT_LITERAL) + 1;
        require(length <= s->in_left() && length <= s->out_left());
        s->out = std::copy_n(s->in, length, s->out);
        s->in += length;
        return;
    }
    size_t distance = s->take_number(kind == FAR_COPY ? 4 : kind);
    if (kind == NEAR_COPY) length = tag / 4 % 8 + 4, distance |= tag >> 5 << 8;
    require(distance && distance <= s->done() && length <= s->out_left());
    for (; length--; s->out++) *s->out = *(s->out - distance);
}

#ifdef __x86_64__
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized" // by GCC 12's own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#define WITH_AVX512 [[gnu::target("avx512bw,avx512vl,avx512vbmi,bmi,bmi2")]]

constexpr size_t WINDOW = 64;           // bytes of input, and the most that an element gives
constexpr size_t ELEMENTS = WINDOW / 2; // at most, that start in a window
constexpr size_t USUAL_LENGTH = 16;

// Row p repeats the first p bytes of a vector.
alignas(WINDOW) constexpr auto REPEATS = [] {
    std::array<std::array<uint8_t, WINDOW>, WINDOW + 1> rows{};
    for (size_t period = 1; period <= WINDOW; period++)
        for (size_t i = 0; i < WINDOW; i++) rows[period][i] = i % period;
    return rows;
}();

WITH_AVX512 __m512i bytes(int value) { return _mm512_set1_epi8(static_cast<char>(value)); }
WITH_AVX512 __m512i words(size_t value) { return _mm512_set1_epi16(static_cast<int16_t>(value)); }
WITH_AVX512 __m512i places() { return _mm512_load_si512(&REPEATS[WINDOW]); }

// For each byte, where the next element starts if that byte is a tag.
WITH_AVX512 __m512i successors(__m512i window) {
    const __m512i sizes = _mm512_mask_add_epi8(_mm512_add_epi8(window & bytes(3), bytes(1)),
                                               _mm512_testn_epi8_mask(window, bytes(3)),
                                               _mm512_srli_epi16(window, 2) & bytes(63), bytes(2));
    return _mm512_add_epi8(places(), sizes);
}

// Both bytes of word i are where element i starts; the last is repeated. Each round takes a jump
// for one bit of i, and doubles the jumps.
WITH_AVX512 __m512i starts_from(__m512i next) {
    __m512i jumps =
        _mm512_mask_mov_epi8(next, _mm512_cmpge_epu8_mask(next, bytes(WINDOW)), places());
    __m512i starts = _mm512_setzero_si512();
#pragma GCC unroll 5
    for (int bit = 2; bit < int{WINDOW}; bit *= 2) {
        starts = _mm512_mask_permutexvar_epi8(starts, _mm512_test_epi8_mask(places(), bytes(bit)),
                                              starts, jumps);
        jumps = _mm512_permutexvar_epi8(jumps, jumps);
    }
    return starts;
}

WITH_AVX512 __m512i running_sums(__m512i values) {
#pragma GCC unroll 5
    for (int step = 2; step < int{WINDOW}; step *= 2)
        values = _mm512_add_epi16(
            values, _mm512_maskz_permutexvar_epi8(~uint64_t{0} << step,
                                                  _mm512_sub_epi8(places(), bytes(step)), values));
    return values;
}

template <typename Item> struct alignas(WINDOW) Stored : std::array<Item, ELEMENTS> {};

// Eight elements' addresses: in the input for literals, and in the output for copies.
template <int PART>
WITH_AVX512 void find_sources(const Streams &s, uint32_t literals, __m512i plus, __m512i minus,
                              Stored<const uint8_t *> *sources) {
    const __m512i bases =
        _mm512_mask_set1_epi64(_mm512_set1_epi64(std::bit_cast<int64_t>(s.out)),
                               literals >> 8 * PART, std::bit_cast<int64_t>(s.in));
    _mm512_store_si512(&(*sources)[8 * PART],
                       bases + _mm512_cvtepu16_epi64(_mm512_extracti32x4_epi32(plus, PART)) -
                           _mm512_cvtepu16_epi64(_mm512_extracti32x4_epi32(minus, PART)));
}

// Unpacks the elements that start in the next window, up to the first that is rare or damaged.
// False if there is such a one.
WITH_AVX512 bool unpack_window(Streams *s) {
    const __m512i window = _mm512_loadu_si512(s->in), next = successors(window);
    const __m512i starts = starts_from(next), low = words(0xff);
    const __m512i ends = _mm512_permutexvar_epi8(starts, next) & low;
    const __m512i tags = _mm512_permutexvar_epi8(starts, window) & low, kinds = tags & words(3);
    const __m512i operands = _mm512_permutex2var_epi8(
        window, _mm512_add_epi8(starts, words(0x0201)), _mm512_loadu_si512(s->in + WINDOW));
    const uint32_t literals = _mm512_cmpeq_epi16_mask(kinds, words(LITERAL)),
                   near = _mm512_cmpeq_epi16_mask(kinds, words(NEAR_COPY));
    const __m512i counts = _mm512_srli_epi16(tags, 2);
    const __m512i lengths = _mm512_mask_add_epi16(_mm512_add_epi16(counts, words(1)), near,
                                                  counts & words(7), words(4));
    const __m512i distances = _mm512_maskz_mov_epi16(
        ~literals,
        _mm512_mask_mov_epi16(operands, near,
                              (operands & low) | _mm512_slli_epi16(tags & words(0xe0), 3)));
    const __m512i sums = running_sums(lengths), targets = _mm512_sub_epi16(sums, lengths);

    const __m512i reach = _mm512_adds_epu16(targets, words(std::min<size_t>(s->done(), 0xffff)));
    const uint32_t odd =
        _mm512_cmpeq_epi16_mask(kinds, words(FAR_COPY)) |
        _mm512_mask_cmpgt_epu16_mask(literals, lengths, words(SHORT_LITERAL)) |
        _mm512_mask_cmpge_epu16_mask(~literals, _mm512_sub_epi16(distances, words(1)), reach);
    unsigned count = _tzcnt_u32(_mm512_cmpge_epu16_mask(ends, words(WINDOW))) + 1;
    const bool is_whole = !_bzhi_u32(odd, count);
    if (!is_whole) [[unlikely]]
        if (!(count = _tzcnt_u32(odd))) return false;

    Stored<const uint8_t *> sources;
    const __m512i forward = _mm512_mask_add_epi16(targets, literals, starts & low, words(1));
    find_sources<0>(*s, literals, forward, distances, &sources);
    find_sources<1>(*s, literals, forward, distances, &sources);
    find_sources<2>(*s, literals, forward, distances, &sources);
    find_sources<3>(*s, literals, forward, distances, &sources);
    Stored<uint16_t> to, in_ends, out_ends, periods;
    _mm512_store_si512(&to, targets);
    _mm512_store_si512(&in_ends, ends);
    _mm512_store_si512(&out_ends, sums);

    // Each copy writes more than its length, which the next ones write over.
    uint8_t *const out = s->out;
    const uint32_t repeating = _mm512_mask_cmplt_epu16_mask(~literals, distances, lengths);
    if (!_bzhi_u32(repeating | _mm512_cmpgt_epu16_mask(lengths, words(USUAL_LENGTH)), count)) {
        for (unsigned i = 0; i < count; i++)
            _mm_storeu_epi8(out + to[i], _mm_loadu_epi8(sources[i]));
    } else {
        _mm512_store_si512(&periods, _mm512_mask_mov_epi16(words(WINDOW), repeating, distances));
        for (unsigned i = 0; i < count; i++)
            _mm512_storeu_si512(out + to[i],
                                _mm512_permutexvar_epi8(_mm512_load_si512(&REPEATS[periods[i]]),
                                                        _mm512_loadu_si512(sources[i])));
    }
    s->in += in_ends[count - 1];
    s->out += out_ends[count - 1];
    return is_whole;
}

WITH_AVX512 [[gnu::flatten]] void unpack_windows(Streams *streams) {
    Streams s = *streams;
    while (s.in_left() > 2 * WINDOW && s.out_left() >= ELEMENTS * WINDOW && unpack_window(&s)) {
    }
    *streams = s;
}

bool has_instructions() { return __builtin_cpu_supports("avx512vbmi"); }
#else
void unpack_windows(Streams *) {}
bool has_instructions() { return false; }
#endif

} // namespace

bool can_unsnap() { return has_instructions(); }

void unsnap(std::span<const uint8_t> from, arrow::ResizableBuffer *to) {
    Streams s{from.data(), from.data() + from.size()};
    size_t size = 0;
    for (size_t shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        size |= ((byte = s.take_number(1)) & 0x7f) << shift;
        require(shift < 32 && size <= std::min<size_t>(MOST_GROWTH * from.size(), INT32_MAX));
    }
    PARQUET_THROW_NOT_OK(to->Resize(static_cast<int64_t>(size), /*shrink_to_fit=*/false));
    s.out = s.out_start = to->mutable_data();
    s.out_end = s.out + size;
    while (s.in_left()) {
        unpack_windows(&s);
        unpack_element(&s);
    }
    require(!s.out_left());
}

} // namespace tenon
