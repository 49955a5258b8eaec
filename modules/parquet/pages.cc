#include "pages.h"

#include <arrow/array.h>
#include <arrow/util/bitmap_ops.h>
#include <parquet/column_page.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace tenon {
namespace {

static_assert(std::endian::native == std::endian::little);

using parquet::Encoding;

constexpr size_t HEADER_BYTES = 64; // is more than any run's or block's
constexpr size_t RUN_GROUP = 8;     // values, of which a bit-packed run has a whole number
constexpr size_t BLOCK = 256, MINIBLOCK = 64; // deltas
constexpr size_t MOST_PADDING = MINIBLOCK * sizeof(int64_t);

uint8_t *put_varint(uint8_t *to, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *to++ = value | 0x80;
    *to = value;
    return to + 1;
}

uint8_t *put_zigzag(uint8_t *to, int64_t value) {
    return put_varint(to, static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
}

uint8_t *put_packed_run_header(uint8_t *to, size_t count) {
    return put_varint(to, (count + RUN_GROUP - 1) / RUN_GROUP << 1 | 1);
}

// Packs value(0) to value(count - 1), lowest bit first. Writes up to a word beyond what it returns.
uint8_t *put_bits(uint8_t *to, size_t count, unsigned width, auto value) {
    uint64_t word = 0;
    unsigned used = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = value(i);
        word |= bits << used;
        if (used + width >= 64) {
            std::memcpy(to, &word, sizeof word);
            to += sizeof word;
            word = bits >> 1 >> (63 - used);
        }
        used = (used + width) % 64;
    }
    std::memcpy(to, &word, sizeof word);
    return to + (used + 7) / 8;
}

uint8_t *put_plain(uint8_t *to, std::span<const uint8_t> values) {
    return std::copy(values.begin(), values.end(), to);
}

// As put_bits, with AT_ONCE values to a step. They fit a word, and `count` is a multiple of that.
template <size_t AT_ONCE>
uint8_t *put_groups(uint8_t *to, size_t count, unsigned width, auto value) {
    return put_bits(to, count / AT_ONCE, AT_ONCE * width, [value, width](size_t group) {
        uint64_t bits = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < AT_ONCE; i++)
            bits |= uint64_t{value(group * AT_ONCE + i)} << i * width;
        return bits;
    });
}

// One bit-packed run, in which Snappy finds what repeats.
uint8_t *put_indices(uint8_t *to, std::span<const uint16_t> indices, unsigned width) {
    *to++ = width;
    if (indices.empty()) return to;
    auto put = [width](uint8_t *at, const uint16_t *from, size_t count) {
        return put_groups<4>(at, count, width, [from](size_t i) { return from[i]; });
    };
    const size_t whole = indices.size() / RUN_GROUP * RUN_GROUP;
    to = put(put_packed_run_header(to, indices.size()), indices.data(), whole);
    std::array<uint16_t, RUN_GROUP> last{};
    std::copy(indices.begin() + whole, indices.end(), last.begin());
    return whole < indices.size() ? put(to, last.data(), RUN_GROUP) : to;
}

template <typename Integer> uint8_t *put_deltas(uint8_t *to, std::span<const Integer> values) {
    to = put_varint(put_varint(to, BLOCK), BLOCK / MINIBLOCK);
    to = put_zigzag(put_varint(to, values.size()), values.empty() ? 0 : values[0]);
    for (size_t first = 1; first < values.size(); first += BLOCK) {
        const size_t count = std::min(BLOCK, values.size() - first);
        std::array<int64_t, BLOCK> deltas;
        int64_t least = INT64_MAX;
        for (size_t i = 0; i < count; i++)
            least = std::min(least, deltas[i] = values[first + i] - values[first + i - 1]);
        std::fill(deltas.begin() + count, deltas.end(), least);
        uint8_t *widths = put_zigzag(to, least);
        to = std::fill_n(widths, BLOCK / MINIBLOCK, 0);
        for (size_t start = 0; start < count; start += MINIBLOCK) {
            auto excess = [&](size_t i) {
                return static_cast<uint64_t>(deltas[start + i] - least);
            };
            uint64_t all = 0;
            for (size_t i = 0; i < MINIBLOCK; i++) all |= excess(i);
            const unsigned width = *widths++ = std::bit_width(all);
            to = width <= 16   ? put_groups<4>(to, MINIBLOCK, width, excess)
                 : width <= 32 ? put_groups<2>(to, MINIBLOCK, width, excess)
                               : put_bits(to, MINIBLOCK, width, excess);
        }
    }
    return to;
}

} // namespace

Pages::Pages(const arrow::ArrayVector &pieces, parquet::PageWriter *writer, arrow::MemoryPool *pool)
    : writer_(writer), pool_(pool), page_(parquet::AllocateBuffer(pool)),
      compressed_(parquet::AllocateBuffer(pool)) {
    for (const auto &piece : pieces) {
        rows_ += piece->length();
        nulls_ += piece->null_count();
    }
    if (!nulls_) return;
    PARQUET_ASSIGN_OR_THROW(validity_, arrow::AllocateBitmap(rows_, pool));
    std::memset(validity_->mutable_data(), 0xff, validity_->size());
    int64_t done = 0;
    for (const auto &piece : pieces) {
        if (piece->null_count())
            arrow::internal::CopyBitmap(piece->null_bitmap_data(), piece->offset(), piece->length(),
                                        validity_->mutable_data(), done);
        done += piece->length();
    }
}

// The definition levels are one run: of ones, or of the validity bits as they are.
uint8_t *Pages::begin_page(int64_t end_row, size_t most_bytes) {
    int64_t rows = end_row - written_, bitmap_bytes = (rows + 7) / 8;
    PARQUET_THROW_NOT_OK(page_->Resize(2 * HEADER_BYTES + bitmap_bytes + most_bytes, false));
    uint8_t *levels = page_->mutable_data() + sizeof(uint32_t), *to;
    if (nulls_) {
        to = put_packed_run_header(levels, rows);
        to[bitmap_bytes - 1] = 0;
        arrow::internal::CopyBitmap(validity_->data(), written_, rows, to, 0);
        to += bitmap_bytes;
    } else {
        to = put_varint(levels, rows << 1);
        *to++ = 1;
    }
    auto size = static_cast<uint32_t>(to - levels);
    std::memcpy(page_->mutable_data(), &size, sizeof size);
    return to;
}

void Pages::end_page(const uint8_t *end, int64_t end_row, Encoding::type encoding) {
    arrow::Buffer page(page_->data(), end - page_->data());
    writer_->Compress(page, compressed_.get());
    auto rows = static_cast<int32_t>(end_row - std::exchange(written_, end_row));
    writer_->WriteDataPage(parquet::DataPageV1(compressed_, rows, encoding, Encoding::RLE,
                                               Encoding::RLE, page.size()));
}

// With the lengths apart, Snappy has less to read, and passes quickly over text that is random.
void Pages::add_texts(std::span<const int32_t> lengths, std::span<const uint8_t> bytes,
                      int64_t end_row) {
    uint8_t *to = begin_page(end_row, 2 * lengths.size_bytes() + MOST_PADDING + bytes.size());
    end_page(put_plain(put_deltas(to, lengths), bytes), end_row, Encoding::DELTA_LENGTH_BYTE_ARRAY);
}

template <typename Item>
void Pages::add_pages(std::span<const Item> items, size_t items_per_value, Encoding::type encoding,
                      auto put) {
    while (written_ < rows_) {
        int64_t rows = std::min(PAGE_ROWS, rows_ - written_), end_row = written_ + rows;
        if (nulls_) rows = arrow::internal::CountSetBits(validity_->data(), written_, rows);
        auto own = items.first(rows * items_per_value);
        items = items.subspan(own.size());
        uint8_t *to = begin_page(end_row, own.size_bytes() + MOST_PADDING);
        end_page(put(to, own), end_row, encoding);
    }
}

void Pages::add_plain(std::span<const uint8_t> values, size_t width) {
    add_pages(values, width, Encoding::PLAIN, put_plain);
}

void Pages::add_booleans(std::span<const uint8_t> values) {
    add_pages(values, 1, Encoding::PLAIN, [](uint8_t *to, auto own) {
        return put_bits(to, own.size(), 1, [own](size_t i) { return own[i]; });
    });
}

void Pages::add_dictionary(std::span<const uint8_t> entries, size_t count,
                           std::span<const uint16_t> indices) {
    has_dictionary_ = true;
    writer_->WriteDictionaryPage({std::make_shared<arrow::Buffer>(entries.data(), entries.size()),
                                  static_cast<int32_t>(count), Encoding::PLAIN});
    const unsigned width = std::max<unsigned>(std::bit_width(count - 1), 1);
    add_pages(indices, 1, Encoding::RLE_DICTIONARY,
              [width](uint8_t *to, auto own) { return put_indices(to, own, width); });
}

template <typename Integer> void Pages::add_deltas(std::span<const Integer> values) {
    add_pages(values, 1, Encoding::DELTA_BINARY_PACKED, put_deltas<Integer>);
}

template void Pages::add_deltas(std::span<const int32_t>);
template void Pages::add_deltas(std::span<const int64_t>);

} // namespace tenon
