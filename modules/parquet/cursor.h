// cursor.h: reads rows of one file, with the table's columns and types rather than the file's.
// Each flat column keeps its own place in the row group, and passes over pages that are not asked
// for.
#pragma once

#include "file.h"
#include "flat_reader.h"

#include <arrow/record_batch.h>

#include <span>

namespace tenon {

constexpr int64_t COLUMN_HEAP_BYTES = 12 << 10;     // for each that is read
constexpr int64_t BATCH_BYTES_PER_COLUMN = 8 << 10; // at least, or a batch's upkeep would tell

} // namespace tenon

struct tn_parquet_cursor {
  public:
    tn_parquet_cursor(tenon::Footer footer, tenon::Pool *pool)
        : pool_(pool), footer_(std::move(footer)) {}

    arrow::Status open(tn_parquet_source source, const arrow::Schema &table,
                       std::span<const size_t> columns);
    arrow::Status advance(tn_parquet_rows wanted, tn_parquet_stretch *stretch);
    arrow::Status read(size_t index, std::span<const uint16_t> picks, tn_parquet_part *part);
    bool find_bounds(size_t group, size_t column, int64_t *least, int64_t *most) const;

  private:
    struct Release {
        void operator()(ArrowArray *array) const;
    };

    struct Column {
        const parquet::arrow::SchemaField *field = nullptr; // unless the file lacks it
        int place = -1;                                     // among the others, unless it is flat
        bool has_other_type = false;                        // than the table's
        bool is_read = false;                               // in this stretch
        std::unique_ptr<tenon::FlatReader> flat;
        std::unique_ptr<ArrowArray, Release> exported;
    };

    arrow::Status enter(int group);
    arrow::Status read_others(int64_t most);
    int64_t rows_that_fit() const;
    arrow::Status lend(size_t column, std::shared_ptr<arrow::Array> given, tn_parquet_part *part);

    tenon::Pool *pool_;
    tenon::Footer footer_;
    tenon::Charge charge_;
    std::shared_ptr<arrow::io::RandomAccessFile> bytes_;
    std::unique_ptr<parquet::arrow::FileReader> file_;
    std::shared_ptr<arrow::Schema> wanted_;
    std::vector<Column> columns_;

    // The columns that are not flat, which libparquet's Arrow layer reads.
    std::vector<int> other_leaves_;
    std::unique_ptr<arrow::RecordBatchReader> others_;
    std::shared_ptr<arrow::RecordBatch> other_rows_;
    int64_t other_width_ = 0;

    int group_ = -1;
    int64_t first_ = 0, end_ = 0; // of the stretch
    int64_t most_rows_ = 0;       // of the next
};
