// reader.h: Parquet files as one table, read a row group at a time.
#pragma once

#include "pool.h"

#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include <mutex>
#include <span>
#include <unordered_map>

struct tn_parquet_reader {
  public:
    explicit tn_parquet_reader(tn_parquet_memory memory) : pool_(memory) {}

    arrow::Status add(tn_parquet_source source, tn_parquet_extent *extent, bool *is_at_odds);
    const arrow::Schema &schema() const { return *schema_; }
    tn_parquet_column column(size_t index) const;
    arrow::Result<std::shared_ptr<arrow::RecordBatchReader>>
    open(size_t file, tn_parquet_source source, int row_group, std::span<const size_t> columns);

  private:
    struct Footer {
        size_t file = 0;
        std::shared_ptr<parquet::FileMetaData> metadata;
        tenon::Charge charge;
    };
    struct Tally {
        double bytes = 0;
        size_t memory = 0;
    };

    arrow::Result<Footer> footer_of(size_t file, tn_parquet_source source);
    arrow::Result<std::unique_ptr<parquet::arrow::FileReader>> file_reader(tn_parquet_source source,
                                                                           const Footer &footer);
    void tally(const parquet::arrow::FileReader &reader);

    tenon::Pool pool_;
    std::shared_ptr<arrow::Schema> schema_;
    std::unordered_map<std::string, Tally> tallies_; // by column
    uint64_t rows_ = 0;
    size_t files_ = 0;
    std::mutex lock_;
    Footer latest_; // Row groups are opened in order, so a scan parses each footer once.
};
