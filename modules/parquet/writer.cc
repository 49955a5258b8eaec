#include "writer.h"

#include "flat_writer.h"
#include "size.h"

#include <arrow/array/data.h>

namespace {

// Of the heap, for each column of a row group and for each further piece of it.
constexpr int64_t COLUMN_BYTES = 16 << 10, PIECE_BYTES = 1 << 10;

using arrow::Status;

// The memory that the batch's first rows take until they are written. A column that is not flat is
// also held in one piece, and as pages.
int64_t weight_of(const arrow::RecordBatch &batch, int64_t rows) {
    int64_t weight = 0;
    for (const auto &column : batch.column_data())
        weight += tenon::size_of(*column, rows) * (tenon::is_flat(*column->type) ? 1 : 3);
    return weight;
}

// The fewest of the first `most` rows that weigh `room`, or else all of them.
int64_t rows_to_fill(const arrow::RecordBatch &batch, int64_t most, int64_t room) {
    if (weight_of(batch, most) < room) return most;
    for (int64_t too_few = 0; most - too_few > 1;) {
        int64_t middle = too_few + (most - too_few) / 2;
        (weight_of(batch, middle) < room ? too_few : most) = middle;
    }
    return most;
}

} // namespace

Status tn_parquet_writer::add(std::shared_ptr<arrow::RecordBatch> batch) {
    indices_.add(*batch);
    for (int64_t left = batch->num_rows(), rows; left; left -= rows) {
        rows = rows_to_fill(*batch, std::min(left, TN_ROW_GROUP_ROWS - rows_),
                            TN_ROW_GROUP_BYTES - weight_);
        int64_t heap = batch->num_columns() * (rows_ ? PIECE_BYTES : COLUMN_BYTES);
        ARROW_ASSIGN_OR_RAISE(filling_.charges.emplace_back(),
                              pool_.charge(tenon::size_of(*batch, rows) + heap));
        rows_ += rows;
        weight_ += weight_of(*batch, rows);
        filling_.batches.push_back(rows < left ? batch->Slice(0, rows) : batch);
        batch = rows < left ? batch->Slice(rows) : nullptr;
        if (rows_ == TN_ROW_GROUP_ROWS || weight_ >= TN_ROW_GROUP_BYTES)
            ARROW_RETURN_NOT_OK(end_group());
    }
    return Status::OK();
}

Status tn_parquet_writer::end_group() {
    rows_ = weight_ = 0;
    if (!encoders_) return write_group(std::exchange(filling_, {}), {});
    ARROW_RETURN_NOT_OK(await_all_but(encoders_ - 1));
    auto task = [this, rows = std::exchange(filling_, {}), previous = latest()]() mutable {
        return write_group(std::move(rows), std::exchange(previous, {}));
    };
    encoding_.push_back(std::async(std::launch::async, std::move(task)));
    return Status::OK();
}

Status tn_parquet_writer::await_all_but(size_t count) {
    for (; encoding_.size() > count; encoding_.pop_front())
        ARROW_RETURN_NOT_OK(encoding_.front().get());
    return Status::OK();
}

// Pages are kept only until the previous group has been written.
Status tn_parquet_writer::write_group(Rows rows, const Outcome &previous) {
    constexpr int64_t start = std::ssize(tenon::MAGIC);
    auto pages = std::make_shared<tenon::Blocks>(&pool_, start);
    auto pour_in_turn = [&] {
        if (previous.valid()) ARROW_RETURN_NOT_OK(previous.get());
        return pour(pages.get());
    };
    pages->on_full = [&] {
        const bool must_wait = previous.valid() && previous.wait_for(std::chrono::seconds(0)) !=
                                                       std::future_status::ready;
        return must_wait ? Status::OK() : pour_in_turn();
    };
    ARROW_ASSIGN_OR_RAISE(auto footer, tenon::encode_group(*schema_, fixed_entries_,
                                                           std::move(rows.batches), pages, &pool_));
    rows.charges.clear();
    ARROW_RETURN_NOT_OK(pour_in_turn());
    groups_.push_back({std::move(footer), written_ - (*pages->Tell() - start)});
    return Status::OK();
}

// The file begins only with its first row group, so a run that fails early writes nothing.
Status tn_parquet_writer::pour(tenon::Blocks *bytes) {
    auto write = [this](std::string_view piece) {
        written_ += std::ssize(piece);
        bool has_worked = target_.append(target_.owner, piece.data(), piece.size());
        return has_worked ? Status::OK() : Status::IOError("the file cannot be written");
    };
    if (!written_) ARROW_RETURN_NOT_OK(write(tenon::MAGIC));
    return bytes->pour(write);
}

Status tn_parquet_writer::finish() {
    if (encoders_) ARROW_RETURN_NOT_OK(await_all_but(encoders_ - 1));
    if (rows_) ARROW_RETURN_NOT_OK(write_group(std::exchange(filling_, {}), latest()));
    ARROW_RETURN_NOT_OK(await_all_but(0));
    tenon::Blocks footer(&pool_);
    ARROW_RETURN_NOT_OK(
        tenon::encode_footer(*indices_.widened(*schema_), groups_, &footer, &pool_));
    return pour(&footer);
}
