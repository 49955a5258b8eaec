#include "flat_writer.h"

#include "dictionary.h"
#include "pages.h"

#include <arrow/util/bit_run_reader.h>
#include <parquet/schema.h>

#include <bit>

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

template <typename Number>
Scratch<Number> present_values(const arrow::ArrayVector &pieces, const Pages &pages) {
    Scratch<Number> values(pages.rows() - pages.nulls(), pages.pool());
    Number *to = values.data();
    for (const auto &piece : pieces)
        arrow::internal::VisitSetBitRunsVoid(
            piece->null_count() ? piece->null_bitmap_data() : nullptr, piece->offset(),
            piece->length(), [&](int64_t first, int64_t count) {
                to = std::copy_n(piece->data()->GetValues<Number>(1) + first, count, to);
            });
    return values;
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

// Integers from `least` to `least + range` are numbered through a table, with no hashing.
template <typename Integer>
void add_dense(std::span<Integer> values, Integer least, size_t range, Pages *pages) {
    std::vector<uint16_t> numbers(range + 1);
    std::vector<Integer> entries;
    for (Integer value : values) numbers[value - least] = true;
    for (size_t i = 0; i <= range; i++)
        if (std::exchange(numbers[i], entries.size())) entries.push_back(least + i);
    Scratch<uint16_t> indices(values.size(), pages->pool());
    for (size_t i = 0; i < values.size(); i++) indices[i] = numbers[values[i] - least];
    pages->add_dictionary(bytes_of(std::span(entries)), entries.size(), indices);
}

template <typename Type>
EncodedStatistics write_integers(const arrow::ArrayVector &pieces, const ColumnDescriptor &column,
                                 Pages *pages) {
    using Integer = typename Type::c_type;
    auto values = present_values<Integer>(pieces, *pages);
    Integer least = values[0], most = least;
    for (Integer value : values) least = std::min(least, value), most = std::max(most, value);
    const uint64_t range = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
    const size_t entries = std::min(values.size() / INTEGER_USES_TO_PAY, MOST_ENTRIES);
    if (range < entries) {
        add_dense(values, least, range, pages);
    } else if (!repeats_often(pieces) || !add_hashed(values, entries, pages)) {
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
    return statistics_of<Type>(values, column, *pages);
}

class TextBounds {
  public:
    void add(Text text) {
        const uint64_t rank = __builtin_bswap64(text.head()[0]);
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

// False, with nothing written, if the dictionary would be too large.
bool add_hashed_texts(const arrow::ArrayVector &pieces, TextBounds *bounds, Pages *pages) {
    Scratch<uint16_t> indices(pages->rows() - pages->nulls(), pages->pool());
    Entries<TextKey> entries(MOST_ENTRIES);
    uint16_t *index = indices.data();
    if (!each_text(pieces,
                   [&](Text text, int64_t) { return entries.number(TextKey(text), index++); }))
        return false;
    size_t size = 0;
    for (const TextKey &key : entries.keys()) size += sizeof(uint32_t) + key.text.size();
    if (size > MOST_ENTRY_BYTES) return false;
    Scratch<uint8_t> plain(size, pages->pool());
    uint8_t *to = plain.data();
    for (const TextKey &key : entries.keys()) {
        const auto length = static_cast<uint32_t>(key.text.size());
        std::memcpy(to, &length, sizeof length);
        to = std::copy(key.text.begin(), key.text.end(), to + sizeof length);
        bounds->add({key.text, false});
    }
    pages->add_dictionary(plain, entries.keys().size(), indices);
    return true;
}

void add_texts(const arrow::ArrayVector &pieces, TextBounds *bounds, Pages *pages) {
    Scratch<int32_t> lengths(std::min(PAGE_ROWS, pages->rows()), pages->pool());
    Scratch<uint8_t> bytes(TEXT_PAGE_BYTES, pages->pool());
    size_t count = 0, size = 0;
    auto end_page = [&](int64_t row) {
        pages->add_texts(lengths.first(std::exchange(count, 0)),
                         bytes.first(std::exchange(size, 0)), row);
    };
    each_text(pieces, [&](Text text, int64_t row) {
        if (count == lengths.size() || size + text.size() > bytes.size()) [[unlikely]] {
            if (count) end_page(row);
            if (text.size() > INT32_MAX) throw parquet::ParquetException("a value is too long");
            if (text.size() > bytes.size()) bytes = Scratch<uint8_t>(text.size(), pages->pool());
        }
        text.copy_to(bytes.data() + size); // the pool's memory has slack
        size += text.size();
        lengths[count++] = static_cast<int32_t>(text.size());
        bounds->add(text);
        return true;
    });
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
    switch (type.id()) {
    case arrow::Type::INT32:
    case arrow::Type::DATE32: return write_integers<parquet::Int32Type>;
    case arrow::Type::TIMESTAMP:
        if (static_cast<const arrow::TimestampType &>(type).unit() == arrow::TimeUnit::SECOND)
            return nullptr;
        [[fallthrough]];
    case arrow::Type::INT64: return write_integers<parquet::Int64Type>;
    case arrow::Type::FLOAT: return write_floats<parquet::FloatType>;
    case arrow::Type::DOUBLE: return write_floats<parquet::DoubleType>;
    default: return is_text(type.id()) ? write_texts : nullptr;
    }
}

} // namespace

bool is_flat(const arrow::DataType &type) { return writer_for(type); }

EncodedStatistics write_flat(const arrow::ArrayVector &pieces, const ColumnDescriptor &column,
                             parquet::PageWriter *writer, arrow::MemoryPool *pool) {
    Pages pages(pieces, writer, pool);
    auto write = pages.nulls() == pages.rows() ? write_nulls : writer_for(*pieces[0]->type());
    EncodedStatistics statistics = write(pieces, column, &pages);
    pages.close();
    return statistics;
}

} // namespace tenon
