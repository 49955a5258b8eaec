// pages.h: the pages of a flat column. libparquet compresses them, and adds headers and checksums.
#pragma once

#include <arrow/buffer.h>
#include <arrow/type_fwd.h>
#include <parquet/column_writer.h>

#include <span>

namespace tenon {

constexpr int64_t PAGE_ROWS = 16 << 10;

// Its methods throw, as libparquet's do.
class Pages {
  public:
    Pages(const arrow::ArrayVector &pieces, parquet::PageWriter *writer, arrow::MemoryPool *pool);

    int64_t rows() const { return rows_; }
    int64_t nulls() const { return nulls_; }
    arrow::MemoryPool *pool() const { return pool_; }

    // Values leave out the NULLs. These are for the rows from the last page's end up to `end_row`.
    void add_texts(std::span<const int32_t> lengths, std::span<const uint8_t> bytes,
                   int64_t end_row);

    // These take the whole column.
    void add_plain(std::span<const uint8_t> values, size_t width);
    void add_booleans(std::span<const uint8_t> values);
    void add_dictionary(std::span<const uint8_t> entries, size_t count,
                        std::span<const uint16_t> indices);
    // The values' range is narrower than their type by more than a byte.
    template <typename Integer> void add_deltas(std::span<const Integer> values);

    void close() { writer_->Close(has_dictionary_, /*fallback=*/false); }

  private:
    template <typename Item>
    void add_pages(std::span<const Item> items, size_t items_per_value,
                   parquet::Encoding::type encoding, auto put);
    uint8_t *begin_page(int64_t end_row, size_t most_bytes);
    void end_page(const uint8_t *end, int64_t end_row, parquet::Encoding::type encoding);

    parquet::PageWriter *writer_;
    arrow::MemoryPool *pool_;
    int64_t rows_ = 0, nulls_ = 0, written_ = 0;
    bool has_dictionary_ = false;
    std::shared_ptr<arrow::Buffer> validity_; // if there are NULLs
    std::shared_ptr<arrow::ResizableBuffer> page_, compressed_;
};

} // namespace tenon
