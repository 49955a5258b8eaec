// writer.h: cuts rows into row groups, has several encoded at once, and writes them in order.
#pragma once

#include "encoder.h"
#include "indices.h"

#include <deque>
#include <future>

struct tn_parquet_writer {
  public:
    tn_parquet_writer(tn_parquet_memory memory, tn_parquet_target target, size_t encoders,
                      std::shared_ptr<arrow::Schema> schema, const size_t *fixed_entries)
        : pool_(memory), target_(target), encoders_(encoders), schema_(std::move(schema)),
          fixed_entries_(fixed_entries, fixed_entries + schema_->num_fields()) {}

    arrow::Status add(ArrowArray *array);
    arrow::Status finish();

  private:
    using Outcome = std::shared_future<arrow::Status>;

    struct Rows {
        arrow::RecordBatchVector batches;
        std::vector<tenon::Charge> charges; // The batches are not from the pool.
    };

    // Of a batch's first rows: the memory that they take, and what they count for in a row group.
    struct Load {
        int64_t rows, bytes, weight;
    };

    Load load_of(const arrow::RecordBatch &batch, int64_t rows) const;
    Load what_fits(const arrow::RecordBatch &batch) const;
    Outcome latest() const { return encoding_.empty() ? Outcome() : encoding_.back(); }
    arrow::Status end_group();
    arrow::Status await_all_but(size_t count);
    arrow::Status write_group(Rows rows, const Outcome &previous, size_t threads = 1);
    arrow::Status pour(tenon::Blocks *bytes);

    tenon::Pool pool_;
    tn_parquet_target target_;
    size_t encoders_;
    std::shared_ptr<arrow::Schema> schema_;
    arrow::FieldVector given_ = schema_->fields(); // as the latest array had them
    std::vector<size_t> fixed_entries_;
    tenon::IndexTypes indices_{*schema_};

    Rows filling_;
    int64_t rows_ = 0, weight_ = 0;

    // For the encoder whose turn it is.
    int64_t written_ = 0;
    std::vector<tenon::PlacedGroup> groups_;

    std::deque<Outcome> encoding_; // last, since its destructor waits for the threads
};
