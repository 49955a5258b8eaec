#include "flat_reader.h"

#include "texts.h"

#include <arrow/util/bit_util.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <limits>
#include <span>

namespace tenon {
namespace {

constexpr int64_t STEP_ROWS = 1024; // whose levels and texts stay in the nearest cache

using parquet::ParquetException;

// Tells whether the texts of the latest page lie in the pool's memory, which has slack.
class WatchedPages final : public parquet::PageReader {
  public:
    explicit WatchedPages(std::unique_ptr<PageReader> inner) : inner_(std::move(inner)) {}

    std::shared_ptr<parquet::Page> NextPage() override {
        auto page = inner_->NextPage();
        const auto *data = dynamic_cast<const parquet::DataPage *>(page.get());
        has_slack = data && data->encoding() != parquet::Encoding::DELTA_BYTE_ARRAY;
        return page;
    }

    void set_max_page_header_size(uint32_t size) override {
        inner_->set_max_page_header_size(size);
    }

    bool has_slack = false;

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

  protected:
    using Value = typename Type::c_type;

    // Reads some of the rows from `first` up to `end` and returns how many. NULLs are zeros.
    int64_t read_some(int64_t first, int64_t end, Value *to) {
        std::array<int16_t, STEP_ROWS> levels;
        int64_t present = 0;
        const int64_t rows = reader_->ReadBatch(std::min(end - first, STEP_ROWS), levels.data(),
                                                nullptr, to, &present);
        if (rows <= 0) throw ParquetException("a column has not as many rows as the footer says");
        if (present == rows) return rows;
        if (!reader_->descr()->max_definition_level() ||
            std::count(&levels[0], &levels[0] + rows, 0) != rows - present)
            throw ParquetException("a page has not as many values as its levels say");
        if (!validity_) {
            PARQUET_ASSIGN_OR_THROW(validity_, arrow::AllocateBitmap(end, pool_));
            std::memset(validity_->mutable_data(), 0xff, validity_->size());
        }
        nulls_ += rows - present;
        uint8_t *bits = validity_->mutable_data();
        for (int64_t row = rows; row-- > present;) {
            to[row] = levels[row] ? to[--present] : Value{};
            arrow::bit_util::SetBitTo(bits, first + row, levels[row]);
        }
        return rows;
    }

    std::shared_ptr<arrow::Array> finish(int64_t rows, arrow::BufferVector buffers) {
        buffers.insert(buffers.begin(), std::exchange(validity_, {}));
        return arrow::MakeArray(
            arrow::ArrayData::Make(type_, rows, std::move(buffers), std::exchange(nulls_, 0)));
    }

    std::shared_ptr<arrow::DataType> type_;
    arrow::MemoryPool *pool_;
    WatchedPages *pages_; // owned by the reader

  private:
    std::shared_ptr<parquet::TypedColumnReader<Type>> reader_;
    std::shared_ptr<arrow::Buffer> validity_;
    int64_t nulls_ = 0;
};

template <typename Type> class Numbers final : public Reader<Type> {
  public:
    using Reader<Type>::Reader;

    std::shared_ptr<arrow::Array> read(int64_t rows) override {
        using Number = typename Type::c_type;
        std::shared_ptr<arrow::Buffer> values =
            parquet::AllocateBuffer(this->pool_, rows * int64_t{sizeof(Number)});
        for (int64_t row = 0; row < rows;)
            row += this->read_some(row, rows, values->mutable_data_as<Number>() + row);
        return this->finish(rows, {values});
    }
};

template <typename Offset> class Texts final : public Reader<parquet::ByteArrayType> {
  public:
    using Reader::Reader;

    std::shared_ptr<arrow::Array> read(int64_t rows) override {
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

auto maker_for(arrow::Type::type id, parquet::Type::type physical)
    -> std::unique_ptr<FlatReader> (*)(Source) {
    using arrow::Type;
    switch (physical) {
    case parquet::Type::INT32:
        return id == Type::INT32 || id == Type::DATE32 ? make<Numbers<parquet::Int32Type>>
                                                       : nullptr;
    case parquet::Type::INT64:
        return id == Type::INT64 || id == Type::TIMESTAMP ? make<Numbers<parquet::Int64Type>>
                                                          : nullptr;
    case parquet::Type::FLOAT:
        return id == Type::FLOAT ? make<Numbers<parquet::FloatType>> : nullptr;
    case parquet::Type::DOUBLE:
        return id == Type::DOUBLE ? make<Numbers<parquet::DoubleType>> : nullptr;
    case parquet::Type::BYTE_ARRAY:
        return arrow::is_binary_like(id)         ? make<Texts<int32_t>>
               : arrow::is_large_binary_like(id) ? make<Texts<int64_t>>
                                                 : nullptr;
    default: return nullptr;
    }
}

} // namespace

std::unique_ptr<FlatReader> FlatReader::open(parquet::RowGroupReader *group, int leaf,
                                             std::shared_ptr<arrow::DataType> type,
                                             arrow::MemoryPool *pool) {
    const parquet::ColumnDescriptor *column = group->metadata()->schema()->Column(leaf);
    auto make = maker_for(type->id(), column->physical_type());
    if (!make || column->max_repetition_level() || column->max_definition_level() > 1)
        return nullptr;
    return make({column, group->GetColumnPageReader(leaf), std::move(type), pool});
}

} // namespace tenon
