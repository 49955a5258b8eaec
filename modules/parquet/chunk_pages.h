// chunk_pages.h: the pages of a flat column in one row group. libparquet reads their headers and
// checks their sums.
#pragma once

#include "runs.h"

#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>

namespace tenon {

struct Chunk {
    const std::shared_ptr<arrow::io::RandomAccessFile> &file;
    const parquet::FileMetaData &footer;
    const parquet::ColumnChunkMetaData &about;
    const parquet::ColumnDescriptor &column;
    arrow::MemoryPool *pool;
};

// Its bytes are followed by slack, and last until the next page is taken.
struct Page {
    bool is_dictionary = false;
    int64_t first_row = 0, count = 0; // of rows, or of entries
    parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
    Runs levels;
    std::span<const uint8_t> values;
};

// Its methods throw, as libparquet's do.
class ChunkPages {
  public:
    explicit ChunkPages(const Chunk &chunk);

    // The page that holds the row, or a dictionary that comes before it. Those in between are not
    // unpacked.
    Page next(int64_t row);

  private:
    std::span<const uint8_t> unpacked(std::span<const uint8_t> bytes);
    void split(const parquet::DataPageV1 &from, Page *page);
    void split(const parquet::DataPageV2 &from, Page *page);

    std::unique_ptr<parquet::PageReader> reader_;
    std::shared_ptr<arrow::ResizableBuffer> unsnapped_; // unless libparquet does that
    std::shared_ptr<arrow::Buffer> given_;
    bool is_optional_;
    int64_t rows_, first_row_ = 0, end_row_ = 0, wanted_row_ = 0;
};

} // namespace tenon
