#include "runs.h"

#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace tenon {
namespace {

constexpr unsigned MOST_WIDTH = 32;
constexpr int64_t GROUP = 8; // values, which fill whole bytes

void require(bool is_sound) {
    if (!is_sound) throw parquet::ParquetException("a page's levels or indices are damaged");
}

[[gnu::always_inline]] inline uint32_t value_at(const uint8_t *bits, size_t index, unsigned width) {
    uint64_t word;
    std::memcpy(&word, bits + index * width / 8, sizeof word);
    return word >> index * width % 8 & ((uint64_t{1} << width) - 1);
}

template <unsigned WIDTH>
void unpack_groups(const uint8_t *__restrict bits, int64_t groups, uint32_t *__restrict to) {
    for (; groups--; bits += WIDTH, to += GROUP)
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++) to[i] = value_at(bits, i, WIDTH);
}

constexpr auto UNPACKERS = []<unsigned... WIDTHS>(std::integer_sequence<unsigned, WIDTHS...>) {
    return std::array{unpack_groups<WIDTHS>...};
}
(std::make_integer_sequence<unsigned, MOST_WIDTH + 1>());

void unpack(const uint8_t *bits, unsigned width, int64_t first, int64_t end, uint32_t *to) {
    for (; first < end && first % GROUP; first++) *to++ = value_at(bits, first, width);
    const int64_t groups = (end - first) / GROUP;
    if (groups) UNPACKERS[width](bits + first / GROUP * width, groups, to);
    for (int64_t i = groups * GROUP; first + i < end; i++) to[i] = value_at(bits, first + i, width);
}

} // namespace

Runs::Runs(std::span<const uint8_t> bytes, unsigned width) : rest_(bytes), width_(width) {
    require(width <= MOST_WIDTH);
}

Runs Runs::of_bits(std::span<const uint8_t> bytes) {
    Runs runs({}, 1);
    runs.packed_ = bytes.data();
    runs.left_ = GROUP * std::ssize(bytes);
    return runs;
}

void Runs::begin_run() {
    int64_t header = 0;
    for (int64_t shift = 0, byte = 0x80; byte & 0x80; shift += 7, rest_ = rest_.subspan(1)) {
        require(!rest_.empty() && shift < 32);
        header |= ((byte = rest_[0]) & 0x7f) << shift;
    }
    int64_t size = (width_ + 7) / 8;
    left_ = header / 2;
    packed_ = header % 2 ? rest_.data() : nullptr;
    if (packed_) { // Some writers leave out the last run's padding.
        size = std::min(left_ * width_, std::ssize(rest_));
        left_ = width_ ? GROUP * size / width_ : GROUP * left_;
        next_ = 0;
    } else {
        require(size <= std::ssize(rest_));
        repeated_ = value_at(rest_.data(), 0, 8 * size);
        require(!(uint64_t{repeated_} >> width_));
    }
    rest_ = rest_.subspan(size);
}

void Runs::read(int64_t count, uint32_t *to) {
    for (int64_t step; count; count -= step, to += step, left_ -= step, next_ += step) {
        if (!left_) begin_run();
        step = std::min(count, left_);
        if (packed_)
            unpack(packed_, width_, next_, next_ + step, to);
        else
            std::fill_n(to, step, repeated_);
    }
}

void Runs::skip(int64_t count) {
    for (int64_t step; count; count -= step, left_ -= step, next_ += step) {
        if (!left_) begin_run();
        step = std::min(count, left_);
    }
}

} // namespace tenon
