// cursor.h: reads rows of one file, with the table's columns and types rather than the file's.
// It keeps its place in a row group, so that going forward there passes over whole pages unread.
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
    arrow::Result<std::shared_ptr<arrow::RecordBatch>> read(tn_parquet_rows wanted);
    bool find_bounds(size_t group, size_t column, int64_t *least, int64_t *most) const;

  private:
    struct Column {
        const parquet::arrow::SchemaField *field = nullptr; // unless the file lacks it
        int place = -1;                                     // among the others, unless it is flat
        std::unique_ptr<tenon::FlatReader> flat;
    };

    arrow::Status enter(int group);
    arrow::Status go_to(int group, int64_t row);
    arrow::Result<std::shared_ptr<arrow::RecordBatch>> read_others(int64_t rows);
    arrow::Result<std::shared_ptr<arrow::ArrayData>>
    conformed(std::shared_ptr<arrow::ArrayData> given, int64_t rows, int column) const;

    tenon::Pool *pool_;
    tenon::Footer footer_;
    tenon::Charge charge_;
    std::unique_ptr<parquet::arrow::FileReader> file_;
    std::shared_ptr<arrow::Schema> wanted_;
    std::vector<Column> columns_;

    // The columns that are not flat, which libparquet's Arrow layer reads.
    std::vector<int> other_leaves_;
    std::unique_ptr<arrow::RecordBatchReader> others_;

    int group_ = -1;
    int64_t row_ = 0, batch_rows_ = 0;
};
