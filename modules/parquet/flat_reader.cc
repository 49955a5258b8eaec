#include "flat_reader.h"

#include "texts.h"

#include <arrow/util/bitmap_generate.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <limits>
#include <span>

namespace tenon {
namespace {

constexpr int64_t STEP_ROWS = 1024; // whose levels and texts stay in the nearest cache
constexpr char TOO_FEW_ROWS[] = "a column has not as many rows as the footer says";

using parquet::ParquetException;

// Knows where in its column the latest page ends, and does not unpack those that end too early.
class WatchedPages final : public parquet::PageReader {
  public:
    explicit WatchedPages(std::unique_ptr<PageReader> inner) : inner_(std::move(inner)) {
        inner_->set_data_page_filter([this](const parquet::DataPageStats &page) {
            first_row = std::exchange(end_row, end_row + page.num_values);
            return end_row <= wanted_row;
        });
    }

    std::shared_ptr<parquet::Page> NextPage() override {
        auto page = inner_->NextPage();
        const auto *data = dynamic_cast<const parquet::DataPage *>(page.get());
        has_slack = data && data->encoding() != parquet::Encoding::DELTA_BYTE_ARRAY;
        return page;
    }

    void set_max_page_header_size(uint32_t size) override {
        inner_->set_max_page_header_size(size);
    }

    int64_t first_row = 0, end_row = 0, wanted_row = 0;
    bool has_slack = false; // Its texts lie in the pool's memory.

  private:
    std::unique_ptr<PageReader> inner_;
};

struct Source {
    const parquet::ColumnDescriptor *column;
    std::unique_ptr<parquet::PageReader> pages;
    std::shared_ptr<arrow::DataType> type;
    arrow::MemoryPool *pool;
};

template <typename Type> class Reader : public FlatReader {
  public:
    explicit Reader(Source source)
        : type_(std::move(source.type)), pool_(source.pool),
          pages_(new WatchedPages(std::move(source.pages))),
          reader_(std::static_pointer_cast<parquet::TypedColumnReader<Type>>(
              parquet::ColumnReader::Make(source.column, std::unique_ptr<WatchedPages>(pages_),
                                          pool_))) {}

    void skip(int64_t rows) final {
        pages_->wanted_row = row_ + rows;
        if (pages_->wanted_row >= pages_->end_row) {
            skip_in_page(pages_->end_row - row_);
            if (!reader_->HasNext()) throw ParquetException(TOO_FEW_ROWS);
            row_ = pages_->first_row;
        }
        skip_in_page(pages_->wanted_row - row_);
    }

  protected:
    using Value = typename Type::c_type;

    // Reads some of the rows from `first` up to `end` and returns how many. NULLs are zeros.
    int64_t read_some(int64_t first, int64_t end, Value *to) {
        std::array<int16_t, STEP_ROWS> levels;
        int64_t present = 0;
        const int64_t rows = reader_->ReadBatch(std::min(end - first, STEP_ROWS), levels.data(),
                                                nullptr, to, &present);
        if (rows <= 0) throw ParquetException(TOO_FEW_ROWS);
        row_ += rows;
        if (present == rows) return rows;
        if (!reader_->descr()->max_definition_level() ||
            std::count(&levels[0], &levels[0] + rows, 0) != rows - present)
            throw ParquetException("a page has not as many values as its levels say");
        if (!validity_) {
            PARQUET_ASSIGN_OR_THROW(validity_, arrow::AllocateBitmap(end, pool_));
            std::memset(validity_->mutable_data(), 0xff, validity_->size());
        }
        nulls_ += rows - present;
        mark_nulls({levels.data(), static_cast<size_t>(rows)}, first);
        const Value zero{};
        for (int64_t row = rows; row--;) { // NULLs come at random, so nothing branches on them
            const bool is_present = levels[row];
            const Value *choices[] = {&zero, &to[present -= is_present]};
            to[row] = *choices[is_present];
        }
        return rows;
    }

    std::shared_ptr<arrow::ArrayData> finish(int64_t rows, arrow::BufferVector buffers) {
        buffers.insert(buffers.begin(), std::exchange(validity_, {}));
        return arrow::ArrayData::Make(type_, rows, std::move(buffers), std::exchange(nulls_, 0));
    }

    std::shared_ptr<arrow::DataType> type_;
    arrow::MemoryPool *pool_;
    WatchedPages *pages_; // owned by the reader

  private:
    void skip_in_page(int64_t rows) {
        if (rows && reader_->Skip(rows) != rows) throw ParquetException(TOO_FEW_ROWS);
        row_ += rows;
    }

    void mark_nulls(std::span<const int16_t> levels, int64_t first) {
        const int64_t end = first + std::ssize(levels);
        uint8_t *bits = validity_->mutable_data();
        arrow::internal::GenerateBitsUnrolled(bits, first, std::ssize(levels),
                                              [at = levels.begin()]() mutable { return !!*at++; });
        if (end % 8) bits[end / 8] |= 0xff << end % 8; // which that clears
    }

    std::shared_ptr<parquet::TypedColumnReader<Type>> reader_;
    std::shared_ptr<arrow::Buffer> validity_;
    int64_t row_ = 0, nulls_ = 0;
};

// `Number` is Arrow's form. A decimal's bytes come highest first.
template <typename Type, typename Number = typename Type::c_type>
class Numbers final : public Reader<Type> {
  public:
    explicit Numbers(Source source) : Numbers(source.column->type_length(), std::move(source)) {}

    std::shared_ptr<arrow::ArrayData> read(int64_t rows) override {
        std::shared_ptr<arrow::Buffer> values =
            parquet::AllocateBuffer(this->pool_, rows * int64_t{sizeof(Number)});
        Number *to = values->mutable_data_as<Number>();
        for (int64_t row = 0, count; row < rows; row += count) {
            if constexpr (std::is_same_v<Number, Stored>) {
                count = this->read_some(row, rows, to + row);
            } else {
                std::array<Stored, STEP_ROWS> step;
                count = this->read_some(row, rows, step.data());
                for (int64_t i = 0; i < count; i++) to[row + i] = converted(step[i]);
            }
        }
        // Packed in place, as each byte is read before it is written.
        if constexpr (std::is_same_v<Number, bool>)
            arrow::internal::GenerateBitsUnrolled(values->mutable_data(), 0, rows,
                                                  [&to] { return *to++; });
        return this->finish(rows, {values});
    }

  private:
    using Stored = typename Type::c_type;

    Numbers(int length, Source &&source) : Reader<Type>(std::move(source)), length_(length) {}

    Number converted(std::integral auto value) const { return static_cast<Number>(value); }

    Number converted(parquet::FixedLenByteArray bytes) const {
        if (!bytes.ptr) return 0;
        Number value = bytes.ptr[0] & 0x80 ? -1 : 0;
        for (int i = 0; i < length_; i++) value = value << 8 | bytes.ptr[i];
        return value;
    }

    int length_;
};

template <typename Offset> class Texts final : public Reader<parquet::ByteArrayType> {
  public:
    using Reader::Reader;

    std::shared_ptr<arrow::ArrayData> read(int64_t rows) override {
        auto offsets = parquet::AllocateBuffer(pool_, (rows + 1) * int64_t{sizeof(Offset)});
        auto bytes = parquet::AllocateBuffer(pool_);
        Offset *ends = offsets->template mutable_data_as<Offset>();
        *ends++ = 0;
        for (int64_t row = 0, count; row < rows; row += count) {
            count = read_some(row, rows, step_.data());
            int64_t size = bytes->size(), end = size;
            for (int64_t i = 0; i < count; i++) ends[row + i] = end += step_[i].len;
            if (end > std::numeric_limits<Offset>::max())
                throw ParquetException("a batch has too much text");
            if (end > bytes->capacity()) // with room for more rows that are like these
                PARQUET_THROW_NOT_OK(
                    bytes->Reserve(std::min(end * rows / (row + count), 8 * end) * 9 / 8));
            PARQUET_THROW_NOT_OK(bytes->Resize(end, /*shrink_to_fit=*/false));
            copy_step(count, bytes->mutable_data() + size);
        }
        return finish(rows, {offsets, bytes});
    }

  private:
    void copy_step(int64_t count, uint8_t *to) const {
        const bool has_slack = pages_->has_slack;
        for (auto [size, from] : std::span(step_.data(), count)) {
            if (size) Text{{reinterpret_cast<const char *>(from), size}, has_slack}.copy_to(to);
            to += size;
        }
    }

    static inline thread_local std::array<parquet::ByteArray, STEP_ROWS> step_;
};

template <typename Made> std::unique_ptr<FlatReader> make(Source source) {
    return std::make_unique<Made>(std::move(source));
}

using Maker = std::unique_ptr<FlatReader> (*)(Source);

template <typename Stored> Maker maker_of_integers(const arrow::DataType &type) {
    using arrow::Type;
    switch (type.id()) {
    case Type::INT8:
    case Type::UINT8: return make<Numbers<Stored, int8_t>>;
    case Type::INT16:
    case Type::UINT16: return make<Numbers<Stored, int16_t>>;
    case Type::DECIMAL128: return make<Numbers<Stored, __int128_t>>;
    case Type::INT32:
    case Type::UINT32:
    case Type::INT64:
    case Type::UINT64:
    case Type::DATE32:
    case Type::TIME32:
    case Type::TIME64:
    case Type::TIMESTAMP:
    case Type::DURATION:
        return type.byte_width() == sizeof(typename Stored::c_type) ? make<Numbers<Stored>>
                                                                    : nullptr;
    default: return nullptr;
    }
}

Maker maker_for(const parquet::arrow::SchemaField &field, const parquet::SchemaDescriptor &schema) {
    using arrow::Type;
    if (!field.is_leaf()) return nullptr;
    const parquet::ColumnDescriptor &column = *schema.Column(field.column_index);
    if (column.max_repetition_level() || column.max_definition_level() > 1) return nullptr;
    const arrow::DataType &type = *field.field->type();
    switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
        return type.id() == Type::BOOL ? make<Numbers<parquet::BooleanType>> : nullptr;
    case parquet::Type::INT32: return maker_of_integers<parquet::Int32Type>(type);
    case parquet::Type::INT64: return maker_of_integers<parquet::Int64Type>(type);
    case parquet::Type::FLOAT:
        return type.id() == Type::FLOAT ? make<Numbers<parquet::FloatType>> : nullptr;
    case parquet::Type::DOUBLE:
        return type.id() == Type::DOUBLE ? make<Numbers<parquet::DoubleType>> : nullptr;
    case parquet::Type::BYTE_ARRAY:
        return arrow::is_binary_like(type.id())         ? make<Texts<int32_t>>
               : arrow::is_large_binary_like(type.id()) ? make<Texts<int64_t>>
                                                        : nullptr;
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        return type.id() == Type::DECIMAL128 && column.type_length() > 0 &&
                       column.type_length() <= type.byte_width()
                   ? make<Numbers<parquet::FLBAType, __int128_t>>
                   : nullptr;
    default: return nullptr;
    }
}

} // namespace

bool FlatReader::can_read(const parquet::arrow::SchemaField &field,
                          const parquet::SchemaDescriptor &schema) {
    return maker_for(field, schema);
}

std::unique_ptr<FlatReader> FlatReader::open(parquet::RowGroupReader *group,
                                             const parquet::arrow::SchemaField &field,
                                             arrow::MemoryPool *pool) {
    const parquet::SchemaDescriptor &schema = *group->metadata()->schema();
    return maker_for(field, schema)({schema.Column(field.column_index),
                                     group->GetColumnPageReader(field.column_index),
                                     field.field->type(), pool});
}

} // namespace tenon
