// reader.h: Parquet files as one table, and what their footers say of it.
#pragma once

#include "file.h"

#include <mutex>
#include <unordered_map>

struct tn_parquet_reader {
  public:
    explicit tn_parquet_reader(tn_parquet_memory memory) : pool_(memory) {}

    arrow::Status add(tn_parquet_source source, tn_parquet_extent *extent, bool *is_at_odds);
    const arrow::Schema &schema() const { return *schema_; }
    tn_parquet_column column(size_t index) const;
    arrow::Result<tenon::Footer> footer_of(size_t file, tn_parquet_source source);
    tenon::Pool *pool() { return &pool_; }

  private:
    struct Tally {
        double bytes = 0;
        size_t memory = 0;
        bool can_skip = true;
    };

    void tally(const parquet::arrow::FileReader &reader);

    tenon::Pool pool_;
    std::shared_ptr<arrow::Schema> schema_;
    std::unordered_map<std::string, Tally> tallies_; // by column
    std::vector<uint64_t> group_rows_;               // of the file that was added last
    uint64_t rows_ = 0;
    size_t files_ = 0;

    // Files are opened in order, so a scan parses each footer about once.
    std::mutex lock_;
    size_t latest_file_ = 0;
    tenon::Footer latest_;
};
