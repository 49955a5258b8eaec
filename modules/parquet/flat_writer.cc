#include "flat_writer.h"

#include "dictionary.h"
#include "pages.h"

#include <arrow/util/bit_util.h>
#include <parquet/schema.h>

#include <bit>
#include <cmath>
#include <unordered_map>

namespace tenon {
namespace {

constexpr size_t TEXT_PAGE_BYTES = 256 << 10, MOST_ENTRY_BYTES = 2 << 20;
constexpr size_t INTEGER_USES_TO_PAY = 16; // more than for others, as deltas are small too

using parquet::ColumnDescriptor;
using parquet::EncodedStatistics;

template <typename Item> class Scratch : public std::span<Item> {
  public:
    Scratch(size_t count, arrow::MemoryPool *pool)
        : buffer_(parquet::AllocateBuffer(pool, count * sizeof(Item))) {
        std::span<Item>::operator=({buffer_->mutable_data_as<Item>(), count});
    }

  private:
    std::shared_ptr<arrow::Buffer> buffer_;
};

template <typename Item> std::span<const uint8_t> bytes_of(std::span<Item> items) {
    return {reinterpret_cast<const uint8_t *>(items.data()), items.size_bytes()};
}

// `values` need only include the least and the greatest.
template <typename Type>
EncodedStatistics statistics_of(std::span<const typename Type::c_type> values,
                                const ColumnDescriptor &column, const Pages &pages) {
    auto statistics = parquet::MakeStatistics<Type>(&column, pages.pool());
    statistics->Update(values.data(), std::ssize(values), pages.nulls());
    EncodedStatistics encoded = statistics->Encode();
    encoded.ApplyStatSizeLimits(LONGEST_BOUND);
    encoded.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
    return encoded;
}

// Puts value(row) for each row that is not NULL, and may write one more.
template <typename Item> Item *put_present(const arrow::Array &piece, Item *to, auto value) {
    const int64_t rows = piece.length(), first = piece.offset();
    if (!piece.null_count()) {
        for (int64_t row = 0; row < rows; row++) to[row] = value(row);
        return to + rows;
    }
    const uint8_t *validity = piece.null_bitmap_data();
    for (int64_t row = 0; row < rows; row++) { // NULLs come at random, so nothing branches on them
        *to = value(row);
        to += arrow::bit_util::GetBit(validity, first + row);
    }
    return to;
}

// The pool's memory has slack for the one more.
template <typename Stored, typename Given = Stored>
Scratch<Stored> present_values(const arrow::ArrayVector &pieces, const Pages &pages) {
    Scratch<Stored> values(pages.rows() - pages.nulls(), pages.pool());
    Stored *to = values.data();
    for (const auto &piece : pieces) {
        const auto *given = piece->data()->GetValues<char>(1, piece->offset() * sizeof(Given));
        to = put_present(*piece, to, [given](int64_t row) {
            Given value;
            std::memcpy(&value, given + row * sizeof value, sizeof value);
            return static_cast<Stored>(value);
        });
    }
    return values;
}

// In several lanes, which a compiler vectorises for floats too. NaNs are passed over, unless the
// first value is one.
template <typename Number> std::array<Number, 2> bounds_of(std::span<Number> values) {
    constexpr size_t LANES = 8;
    std::array<Number, LANES> least, most;
    least.fill(values[0]), most.fill(values[0]);
    auto take = [&](size_t lane, Number value) {
        least[lane] = value < least[lane] ? value : least[lane];
        most[lane] = value > most[lane] ? value : most[lane];
    };
    size_t done = 0;
    for (; done + LANES <= values.size(); done += LANES)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) take(lane, values[done + lane]);
    for (Number value : values.subspan(done)) take(0, value);
    return {std::ranges::min(least), std::ranges::max(most)};
}

// False, with nothing written, if there are more than `most` distinct values.
template <typename Number> bool add_hashed(std::span<Number> values, size_t most, Pages *pages) {
    using Bits = std::conditional_t<sizeof(Number) == sizeof(uint64_t), uint64_t, uint32_t>;
    Entries<Bits> entries(most);
    Scratch<uint16_t> indices(values.size(), pages->pool());
    for (size_t i = 0; i < values.size(); i++)
        if (!entries.number(std::bit_cast<Bits>(values[i]), &indices[i])) return false;
    pages->add_dictionary(bytes_of(entries.keys()), entries.keys().size(), indices);
    return true;
}

// The same for integers from `least` to `least + range`, which are numbered through a table.
template <typename Integer>
bool add_dense(std::span<Integer> values, Integer least, size_t range, size_t most, Pages *pages) {
    std::vector<uint16_t> numbers(range + 1);
    for (Integer value : values) numbers[value - least] = true;
    if (std::cmp_greater(std::ranges::count(numbers, 1), most)) return false;
    std::vector<Integer> entries;
    for (size_t i = 0; i <= range; i++)
        if (std::exchange(numbers[i], entries.size())) entries.push_back(least + i);
    Scratch<uint16_t> indices(values.size(), pages->pool());
    for (size_t i = 0; i < values.size(); i++) indices[i] = numbers[values[i] - least];
    pages->add_dictionary(bytes_of(std::span(entries)), entries.size(), indices);
    return true;
}

template <typename Type, typename Given = typename Type::c_type>
EncodedStatistics write_integers(const arrow::ArrayVector &pieces, const ColumnDescriptor &column,
                                 Pages *pages) {
    using Integer = typename Type::c_type;
    auto values = present_values<Integer, Given>(pieces, *pages);
    const auto [least, most] = bounds_of<Integer>(values);
    const uint64_t range = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
    const size_t entries = std::min(values.size() / INTEGER_USES_TO_PAY, MOST_ENTRIES);
    if (!(range < values.size() / USES_TO_PAY
              ? add_dense(values, least, range, entries, pages)
              : repeats_often(pieces) && add_hashed(values, entries, pages))) {
        if (range >> (8 * sizeof(Integer) - 9)) // deltas would not save a byte
            pages->add_plain(bytes_of(values), sizeof values[0]);
        else
            pages->add_deltas<Integer>(values);
    }
    return statistics_of<Type>(std::array{least, most}, column, *pages);
}

template <typename Type>
EncodedStatistics write_floats(const arrow::ArrayVector &pieces, const ColumnDescriptor &column,
                               Pages *pages) {
    auto values = present_values<typename Type::c_type>(pieces, *pages);
    if (!repeats_often(pieces) || !add_hashed(values, values.size() / USES_TO_PAY, pages))
        pages->add_plain(bytes_of(values), sizeof values[0]);
    if (std::isnan(values[0])) return statistics_of<Type>(values, column, *pages);
    return statistics_of<Type>(bounds_of<typename Type::c_type>(values), column, *pages);
}

EncodedStatistics write_booleans(const arrow::ArrayVector &pieces, const ColumnDescriptor &column,
                                 Pages *pages) {
    Scratch<uint8_t> values(pages->rows() - pages->nulls(), pages->pool());
    uint8_t *to = values.data();
    for (const auto &piece : pieces)
        to = put_present(*piece, to,
                         [bits = piece->data()->GetValues<uint8_t>(1, 0), first = piece->offset()](
                             int64_t row) { return arrow::bit_util::GetBit(bits, first + row); });
    pages->add_booleans(values);
    const std::array<bool, 2> bounds = {!std::memchr(values.data(), false, values.size()),
                                        !!std::memchr(values.data(), true, values.size())};
    return statistics_of<parquet::BooleanType>(bounds, column, *pages);
}

class TextBounds {
  public:
    // `copy` has its bytes, and then slack.
    void add(std::string_view text, const uint8_t *copy) {
        uint64_t rank;
        std::memcpy(&rank, copy, sizeof rank);
        rank = __builtin_bswap64(rank);
        if (text.size() < sizeof rank) rank &= ~(UINT64_MAX >> 8 * text.size());
        if (rank <= least_.rank && (!least_.text || text < *least_.text)) least_ = {rank, text};
        if (rank >= most_.rank && (!most_.text || text > *most_.text)) most_ = {rank, text};
    }

    // One that is cut here is still too long to be kept.
    std::array<parquet::ByteArray, 2> both() const {
        return {least_.text->substr(0, LONGEST_BOUND + 1),
                most_.text->substr(0, LONGEST_BOUND + 1)};
    }

  private:
    struct Bound {
        uint64_t rank; // the first bytes, which settle most comparisons
        std::optional<std::string_view> text;
    };

    Bound least_ = {UINT64_MAX, {}}, most_ = {0, {}};
};

// Numbers the texts of a column. Each entry of a coded piece is looked up only once.
class TextNumbers {
  public:
    // Returns the end of the indices, or null if there would be too many entries.
    uint16_t *add(const arrow::Array &piece, uint16_t *to) {
        if (CodedTexts::is_form_of(*piece.data())) return add_coded(piece, to);
        auto number = [&](std::string_view text, int64_t) { return entries_.number(text, to++); };
        return each_text(piece, number) ? to : nullptr;
    }

    std::span<const std::string_view> keys() const { return entries_.keys(); }

  private:
    uint16_t *add_coded(const arrow::Array &piece, uint16_t *to) {
        const CodedTexts coded(*piece.data());
        auto &known = by_code_[coded.offsets];
        known.resize(std::max<size_t>(known.size(), coded.entries), entries_.FREE);
        uint16_t *numbers = known.data();
        uint16_t *end = put_present(piece, to, [&coded](int64_t row) { return coded.codes[row]; });
        for (; to < end; to++) {
            if (numbers[*to] == entries_.FREE && !entries_.number(coded.entry(*to), &numbers[*to]))
                return nullptr;
            *to = numbers[*to];
        }
        return end;
    }

    Entries<std::string_view> entries_{MOST_ENTRIES};
    std::unordered_map<const void *, std::vector<uint16_t>> by_code_;
};

// False, with nothing written, if the dictionary would be too large.
bool add_hashed_texts(const arrow::ArrayVector &pieces, TextBounds *bounds, Pages *pages) {
    Scratch<uint16_t> indices(pages->rows() - pages->nulls(), pages->pool());
    TextNumbers entries;
    uint16_t *index = indices.data();
    for (const auto &piece : pieces)
        if (!(index = entries.add(*piece, index))) return false;
    size_t size = 0;
    for (std::string_view text : entries.keys()) size += sizeof(uint32_t) + text.size();
    if (size > MOST_ENTRY_BYTES) return false;
    Scratch<uint8_t> plain(size, pages->pool());
    uint8_t *to = plain.data();
    for (std::string_view text : entries.keys()) {
        const auto length = static_cast<uint32_t>(text.size());
        std::memcpy(to, &length, sizeof length);
        to += sizeof length;
        to += text.copy(reinterpret_cast<char *>(to), length);
        bounds->add(text, to - length);
    }
    pages->add_dictionary(plain, entries.keys().size(), indices);
    return true;
}

// Of a piece's bytes, if they lie in one buffer.
const char *end_of_bytes(const arrow::Array &piece) {
    if (!arrow::is_base_binary_like(piece.type_id())) return nullptr;
    const auto &bytes = piece.data()->buffers[2];
    return bytes ? bytes->data_as<char>() + bytes->size() : nullptr;
}

void add_texts(const arrow::ArrayVector &pieces, TextBounds *bounds, Pages *pages) {
    constexpr int64_t SHORT = 32; // A copy of this size needs no branch on the text's length.
    Scratch<int32_t> lengths(std::min(PAGE_ROWS, pages->rows()), pages->pool());
    Scratch<uint8_t> bytes(TEXT_PAGE_BYTES, pages->pool());
    size_t count = 0, size = 0;
    auto end_page = [&](int64_t row) {
        pages->add_texts(lengths.first(std::exchange(count, 0)),
                         bytes.first(std::exchange(size, 0)), row);
    };
    int64_t first = 0;
    for (const auto &piece : pieces) {
        each_text(*piece, [&, end = end_of_bytes(*piece)](std::string_view text, int64_t row) {
            if (count == lengths.size() || size + text.size() > bytes.size()) [[unlikely]] {
                if (count) end_page(first + row);
                if (text.size() > INT32_MAX) throw parquet::ParquetException("a value is too long");
                if (text.size() > bytes.size())
                    bytes = Scratch<uint8_t>(text.size(), pages->pool());
            }
            uint8_t *to = bytes.data() + size; // the pool's memory has slack
            if (text.size() <= SHORT && end && end - text.data() >= SHORT)
                std::memcpy(to, text.data(), SHORT);
            else
                text.copy(reinterpret_cast<char *>(to), text.size());
            size += text.size();
            lengths[count++] = static_cast<int32_t>(text.size());
            bounds->add(text, to);
            return true;
        });
        first += piece->length();
    }
    end_page(pages->rows());
}

EncodedStatistics write_texts(const arrow::ArrayVector &pieces, const ColumnDescriptor &column,
                              Pages *pages) {
    TextBounds bounds;
    if (!repeats_often(pieces) || !add_hashed_texts(pieces, &bounds, pages))
        add_texts(pieces, &bounds, pages);
    return statistics_of<parquet::ByteArrayType>(bounds.both(), column, *pages);
}

EncodedStatistics write_nulls(const arrow::ArrayVector &, const ColumnDescriptor &, Pages *pages) {
    pages->add_plain({}, /*width=*/0);
    return EncodedStatistics().set_null_count(pages->nulls());
}

auto writer_for(const arrow::DataType &type) -> decltype(&write_nulls) {
    using arrow::Type, parquet::Int32Type, parquet::Int64Type;
    switch (type.id()) {
    case Type::BOOL: return write_booleans;
    case Type::INT8: return write_integers<Int32Type, int8_t>;
    case Type::UINT8: return write_integers<Int32Type, uint8_t>;
    case Type::INT16: return write_integers<Int32Type, int16_t>;
    case Type::UINT16: return write_integers<Int32Type, uint16_t>;
    case Type::INT32:
    case Type::DATE32: return write_integers<Int32Type>;
    case Type::TIMESTAMP:
        if (static_cast<const arrow::TimestampType &>(type).unit() == arrow::TimeUnit::SECOND)
            return nullptr;
        [[fallthrough]];
    case Type::TIME64:
    case Type::DURATION:
    case Type::INT64: return write_integers<Int64Type>;
    case Type::DECIMAL128: {
        const int digits = static_cast<const arrow::DecimalType &>(type).precision();
        return digits <= std::numeric_limits<int32_t>::digits10
                   ? write_integers<Int32Type, __int128_t>
               : digits <= std::numeric_limits<int64_t>::digits10
                   ? write_integers<Int64Type, __int128_t>
                   : nullptr;
    }
    case Type::FLOAT: return write_floats<parquet::FloatType>;
    case Type::DOUBLE: return write_floats<parquet::DoubleType>;
    default: return is_text(type.id()) ? write_texts : nullptr;
    }
}

} // namespace

bool is_flat(const arrow::DataType &type) { return writer_for(type); }

EncodedStatistics write_flat(const arrow::DataType &type, const arrow::ArrayVector &pieces,
                             const ColumnDescriptor &column, parquet::PageWriter *writer,
                             arrow::MemoryPool *pool) {
    Pages pages(pieces, writer, pool);
    auto write = pages.nulls() == pages.rows() ? write_nulls : writer_for(type);
    EncodedStatistics statistics = write(pieces, column, &pages);
    pages.close();
    return statistics;
}

} // namespace tenon
