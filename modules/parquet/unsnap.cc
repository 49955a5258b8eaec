#include "unsnap.h"

#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tenon {
namespace {

// The lowest two bits of an element's tag.
enum Kind : uint8_t { LITERAL, NEAR_COPY, COPY, FAR_COPY };

constexpr size_t SHORT_LITERAL = 60; // the longest whose tag holds its length
constexpr size_t MOST_GROWTH = 22;   // as three bytes can copy 64
constexpr size_t PIECE = 8;          // bytes that a single element copies at once

// Windows pay only where rare elements are few, so they begin after this many others in a row.
constexpr int USUAL_RUN = 4;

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

// Returns whether it is rare, that is, of a form that is never unpacked by windows.
bool unpack_element(Streams *s) {
    const size_t tag = s->take_number(1), kind = tag % 4;
    size_t length = tag / 4 + 1;
    if (kind == LITERAL) {
        if (length > SHORT_LITERAL) length = s->take_number(length - SHORT_LITERAL) + 1;
        require(length <= s->in_left() && length <= s->out_left());
        s->out = std::copy_n(s->in, length, s->out);
        s->in += length;
        return length > SHORT_LITERAL;
    }
    size_t distance = s->take_number(kind == FAR_COPY ? 4 : kind);
    if (kind == NEAR_COPY) length = tag / 4 % 8 + 4, distance |= tag >> 5 << 8;
    require(distance && distance <= s->done() && length <= s->out_left());
    const uint8_t *const from = s->out - distance;
    if (distance >= PIECE && length + PIECE <= s->out_left())
        for (size_t i = 0; i < length; i += PIECE) std::memcpy(s->out + i, from + i, PIECE);
    else
        for (size_t i = 0; i < length; i++) s->out[i] = from[i];
    s->out += length;
    return kind == FAR_COPY;
}

#ifdef __x86_64__
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized" // by GCC 12's own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#define WITH_AVX512 [[gnu::target("avx512bw,avx512vl,avx512vbmi,bmi,popcnt")]]

constexpr size_t WINDOW = 64;           // bytes of input, and the most that an element gives
constexpr size_t ELEMENTS = WINDOW / 2; // at most, that start in a window
constexpr size_t WINDOW_YIELD = ELEMENTS * WINDOW; // at most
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

// Both bytes of word i are where element i starts, if all of `first` is where the first does. The
// last is repeated. Each round takes a jump for one bit of i, and doubles the jumps.
WITH_AVX512 __m512i starts_from(__m512i first, __m512i next) {
    __m512i jumps =
        _mm512_mask_mov_epi8(next, _mm512_cmpge_epu8_mask(next, bytes(WINDOW)), places());
#pragma GCC unroll 5
    for (int bit = 2; bit < int{WINDOW}; bit *= 2) {
        first = _mm512_mask_permutexvar_epi8(first, _mm512_test_epi8_mask(places(), bytes(bit)),
                                             first, jumps);
        jumps = _mm512_permutexvar_epi8(jumps, jumps);
    }
    return first;
}

WITH_AVX512 __m512i running_sums(__m512i values) {
#pragma GCC unroll 5
    for (int step = 2; step < int{WINDOW}; step *= 2)
        values = _mm512_add_epi16(
            values, _mm512_maskz_permutexvar_epi8(~uint64_t{0} << step,
                                                  _mm512_sub_epi8(places(), bytes(step)), values));
    return values;
}

// The elements that start in a window, a word for each. Those after the last have no length.
struct Elements {
    WITH_AVX512 Elements(const uint8_t *in, __m512i first) {
        const __m512i window = _mm512_loadu_si512(in), next = successors(window), low = words(0xff);
        const __m512i twice = starts_from(first, next), ends = _mm512_permutexvar_epi8(twice, next);
        const __m512i tags = _mm512_permutexvar_epi8(twice, window) & low, kinds = tags & words(3);
        const __m512i operands = _mm512_permutex2var_epi8(
            window, _mm512_add_epi8(twice, words(0x0201)), _mm512_loadu_si512(in + WINDOW));
        const __m512i counts = _mm512_srli_epi16(tags, 2);
        const uint32_t near = _mm512_cmpeq_epi16_mask(kinds, words(NEAR_COPY));
        present = _blsmsk_u32(_mm512_cmpge_epu16_mask(ends, words(WINDOW << 8)));
        copies = _mm512_mask_test_epi16_mask(present, tags, words(3));
        starts = twice & low;
        lengths = _mm512_maskz_add_epi16(
            present, _mm512_mask_add_epi16(counts, near, counts & words(7), words(3)), words(1));
        distances = _mm512_mask_mov_epi16(
            operands, near, (operands & low) | _mm512_slli_epi16(tags & words(0xe0), 3));
        rare = _mm512_mask_cmpeq_epi16_mask(present, kinds, words(FAR_COPY)) |
               _mm512_mask_cmpgt_epu16_mask(~copies, lengths, words(SHORT_LITERAL));
        next_first =
            _mm512_sub_epi8(_mm512_permutexvar_epi8(bytes(WINDOW - 1), ends), bytes(WINDOW));
    }

    uint32_t present, copies, rare;
    __m512i starts, lengths, distances;
    __m512i next_first; // for the next window
};

WITH_AVX512 size_t word_at(__m512i vector, size_t index) {
    return static_cast<uint16_t>(
        _mm_cvtsi128_si32(_mm512_castsi512_si128(_mm512_permutexvar_epi16(words(index), vector))));
}

// Elements that are found but not yet unpacked. Making them in long runs takes a quarter less time.
// Each move writes more than its length, which the next ones write over.
class Moves {
  public:
    explicit Moves(uint8_t *out) : out_(out) {}

    // Describes a window's elements after those that it has. Their sources lie so far before
    // WINDOW_YIELD bytes from `out` for a copy, and from `in` for a literal.
    WITH_AVX512 void describe(const uint8_t *in, const uint8_t *out, uint32_t copies,
                              __m512i targets, __m512i before) {
        _mm512_storeu_si512(&targets_[count_], _mm512_add_epi16(targets, words(out - out_)));
        const __m512i ins =
                          _mm512_set1_epi64(reinterpret_cast<int64_t>(in) + int64_t{WINDOW_YIELD}),
                      outs =
                          _mm512_set1_epi64(reinterpret_cast<int64_t>(out) + int64_t{WINDOW_YIELD});
#pragma GCC unroll 4
        for (int64_t i = 0; i < int64_t{ELEMENTS}; i += 8) {
            const __m512i eight = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0) + _mm512_set1_epi64(i);
            _mm512_storeu_si512(&sources_[count_ + i],
                                _mm512_mask_mov_epi64(ins, copies >> i, outs) -
                                    _mm512_maskz_permutexvar_epi16(0x11111111, eight, before));
        }
    }

    // Those that were described are all short, and do not repeat their own bytes.
    WITH_AVX512 void add(size_t count, uint8_t *end) {
        if ((count_ += count) > sources_.size() - ELEMENTS) make(end);
    }

    WITH_AVX512 void make(uint8_t *end) { make(end, 0, words(WINDOW)); }

    // With the first `count` that were described, which may be of any length. `end` follows them.
    WITH_AVX512 void make(uint8_t *end, size_t count, __m512i periods) {
        uint8_t *const out = std::exchange(out_, end);
        const size_t usual = std::exchange(count_, 0);
#pragma GCC unroll 4
        for (size_t i = 0; i < usual; i++)
            _mm_storeu_epi8(out + targets_[i], _mm_loadu_epi8(sources_[i]));
        std::array<uint16_t, ELEMENTS> period;
        _mm512_storeu_si512(&period, periods);
        for (size_t i = 0; i < count; i++)
            _mm512_storeu_si512(out + targets_[usual + i],
                                _mm512_permutexvar_epi8(_mm512_load_si512(&REPEATS[period[i]]),
                                                        _mm512_loadu_si512(sources_[usual + i])));
    }

  private:
    uint8_t *out_; // from which the targets count
    size_t count_ = 0;
    std::array<const uint8_t *, 8 * ELEMENTS> sources_;
    std::array<uint16_t, 8 * ELEMENTS> targets_;
};

// Stops at an element that is rare or damaged, or near the end.
WITH_AVX512 [[gnu::flatten]] void unpack_windows(Streams *streams) {
    Streams s = *streams;
    Moves moves(s.out);
    __m512i first = _mm512_setzero_si512();
    for (; s.in_left() > 3 * WINDOW && s.out_left() >= WINDOW_YIELD + WINDOW; s.in += WINDOW) {
        const Elements found(s.in, first);
        const __m512i sums = running_sums(found.lengths),
                      targets = _mm512_sub_epi16(sums, found.lengths);
        const __m512i reach =
            _mm512_add_epi16(targets, words(std::min(s.done(), UINT16_MAX - WINDOW_YIELD)));
        const uint32_t odd =
            found.rare | _mm512_mask_cmpge_epu16_mask(
                             found.copies, _mm512_sub_epi16(found.distances, words(1)), reach);
        const uint32_t repeating =
            _mm512_mask_cmplt_epu16_mask(found.copies, found.distances, found.lengths);
        moves.describe(s.in, s.out, found.copies, targets,
                       _mm512_mask_add_epi16(
                           _mm512_sub_epi16(words(WINDOW_YIELD - 1), found.starts), found.copies,
                           _mm512_sub_epi16(words(WINDOW_YIELD), targets), found.distances));
        size_t count = _mm_popcnt_u32(found.present);
        s.out += word_at(sums, ELEMENTS - 1);
        first = found.next_first;
        if (!(odd | repeating | _mm512_cmpgt_epu16_mask(found.lengths, words(USUAL_LENGTH)))) {
            moves.add(count, s.out);
            continue;
        }
        if (odd) count = _tzcnt_u32(odd);
        moves.make(s.out, count, _mm512_mask_mov_epi16(words(WINDOW), repeating, found.distances));
        if (!odd) continue;
        s.out -= word_at(sums, ELEMENTS - 1) - word_at(targets, count);
        first = words(word_at(found.starts, count));
        break;
    }
    moves.make(s.out);
    s.in += word_at(first, 0) & 0xff;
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
        for (int usual = 0; usual < USUAL_RUN && s.in_left(); usual++)
            if (unpack_element(&s)) usual = -1;
    }
    require(!s.out_left());
}

} // namespace tenon
