#include "writer.h"

#include "size.h"

namespace {

// Of the heap, for each column of a row group and for each further piece of it.
constexpr int64_t COLUMN_BYTES = 16 << 10, PIECE_BYTES = 1 << 10;

using arrow::Status;
using tenon::size_of;

// The fewest of the first `most` rows that take `room` bytes, or else all of them.
int64_t rows_to_fill(const arrow::RecordBatch &batch, int64_t most, int64_t room) {
    if (size_of(batch, most) < room) return most;
    for (int64_t too_few = 0; most - too_few > 1;) {
        int64_t middle = too_few + (most - too_few) / 2;
        (size_of(batch, middle) < room ? too_few : most) = middle;
    }
    return most;
}

} // namespace

Status tn_parquet_writer::add(std::shared_ptr<arrow::RecordBatch> batch) {
    indices_.add(*batch);
    while (batch->num_rows()) {
        int64_t rows = rows_to_fill(*batch, std::min(batch->num_rows(), TN_ROW_GROUP_ROWS - rows_),
                                    group_bytes_ - bytes_);
        int64_t bytes = size_of(*batch, rows);
        int64_t heap = batch->num_columns() * (rows_ ? PIECE_BYTES : COLUMN_BYTES);
        ARROW_ASSIGN_OR_RAISE(filling_.charges.emplace_back(), pool_.charge(bytes + heap));
        filling_.batches.push_back(batch->Slice(0, rows));
        rows_ += rows;
        bytes_ += bytes;
        batch = batch->Slice(rows);
        if (rows_ == TN_ROW_GROUP_ROWS || bytes_ >= group_bytes_) ARROW_RETURN_NOT_OK(end_group());
    }
    return Status::OK();
}

Status tn_parquet_writer::end_group() {
    rows_ = bytes_ = 0;
    if (!encoders_) return write_group(std::exchange(filling_, {}), {});
    ARROW_RETURN_NOT_OK(await_all_but(encoders_ - 1));
    auto task = [this, rows = std::exchange(filling_, {}),
                 previous = encoding_.empty() ? Outcome() : encoding_.back()]() mutable {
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

Status tn_parquet_writer::write_group(Rows rows, const Outcome &previous) {
    ARROW_ASSIGN_OR_RAISE(auto group,
                          tenon::encode_group(schema_, std::move(rows.batches), &pool_));
    rows.charges.clear();
    if (previous.valid()) ARROW_RETURN_NOT_OK(previous.get());
    groups_.push_back({std::move(group.footer), std::max(written_, std::ssize(tenon::MAGIC))});
    return append(group.pages);
}

// The file begins only with its first row group, so a run that fails early writes nothing.
Status tn_parquet_writer::append(const arrow::BufferVector &pieces) {
    auto write = [this](std::string_view bytes) {
        written_ += std::ssize(bytes);
        bool has_worked = target_.append(target_.owner, bytes.data(), bytes.size());
        return has_worked ? Status::OK() : Status::IOError("the file cannot be written");
    };
    if (!written_) ARROW_RETURN_NOT_OK(write(tenon::MAGIC));
    for (const auto &piece : pieces) ARROW_RETURN_NOT_OK(write(std::string_view(*piece)));
    return Status::OK();
}

Status tn_parquet_writer::finish() {
    if (rows_) ARROW_RETURN_NOT_OK(end_group());
    ARROW_RETURN_NOT_OK(await_all_but(0));
    ARROW_ASSIGN_OR_RAISE(auto footer,
                          tenon::encode_footer(*indices_.widened(*schema_), groups_, &pool_));
    return append(footer);
}
