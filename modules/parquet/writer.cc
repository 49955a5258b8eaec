#include "writer.h"

#include "flat_writer.h"
#include "size.h"
#include "texts.h"

#include <arrow/array/data.h>
#include <arrow/c/bridge.h>

namespace {

// Of the heap, for each column of a row group and for each further piece of it.
constexpr int64_t COLUMN_BYTES = 16 << 10, PIECE_BYTES = 1 << 10;

constexpr int64_t BYTES_PER_THREAD = 256 << 10; // fewer are encoded before it has started

using arrow::Status;

// As if the texts had not come coded, since the row groups must not depend on that.
int64_t size_of_coded(const arrow::ArrayData &column, const arrow::DataType &type, int64_t rows) {
    const tenon::CodedTexts coded(column);
    int64_t size = rows * (arrow::is_binary_view_like(type.id())
                               ? int64_t{sizeof(arrow::BinaryViewType::c_type)}
                               : arrow::offset_bit_width(type.id()) / 8);
    for (int64_t row = 0; row < rows; row++) size += std::ssize(coded.GetView(row));
    return size;
}

} // namespace

// A column that is not flat is also held in one piece, and as pages.
tn_parquet_writer::Load tn_parquet_writer::load_of(const arrow::RecordBatch &batch,
                                                   int64_t rows) const {
    Load load{rows, 0, 0};
    const auto &columns = batch.column_data();
    for (int i = 0; i < batch.num_columns(); i++) {
        const arrow::DataType &type = *schema_->field(i)->type();
        const int64_t size = tenon::CodedTexts::is_form_of(*columns[i])
                                 ? size_of_coded(*columns[i], type, rows)
                                 : tenon::size_of(*columns[i], rows);
        load.bytes += size;
        load.weight += size * (tenon::is_flat(type) ? 1 : 3);
    }
    return load;
}

// The fewest of the first rows that fill the row group, or else all of them.
tn_parquet_writer::Load tn_parquet_writer::what_fits(const arrow::RecordBatch &batch) const {
    const int64_t room = TN_ROW_GROUP_BYTES - weight_;
    Load load = load_of(batch, std::min(batch.num_rows(), TN_ROW_GROUP_ROWS - rows_));
    for (int64_t too_few = 0; load.weight >= room && load.rows - too_few > 1;) {
        const Load fewer = load_of(batch, too_few + (load.rows - too_few) / 2);
        if (fewer.weight < room)
            too_few = fewer.rows;
        else
            load = fewer;
    }
    return load;
}

Status tn_parquet_writer::add(ArrowArray *array) {
    for (int i = 0; i < schema_->num_fields(); i++) {
        const auto &field = schema_->field(i);
        const bool is_coded = array->children[i]->dictionary && tenon::is_text(field->type()->id());
        if (is_coded != (given_[i] != field))
            given_[i] = is_coded ? field->WithType(tenon::CodedTexts::type()) : field;
    }
    ARROW_ASSIGN_OR_RAISE(auto batch, arrow::ImportRecordBatch(array, arrow::schema(given_)));
    indices_.add(*batch);
    for (int64_t left = batch->num_rows(), rows; left; left -= rows) {
        const Load load = what_fits(*batch);
        int64_t heap = batch->num_columns() * (rows_ ? PIECE_BYTES : COLUMN_BYTES);
        ARROW_ASSIGN_OR_RAISE(filling_.charges.emplace_back(), pool_.charge(load.bytes + heap));
        rows_ += rows = load.rows;
        weight_ += load.weight;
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
Status tn_parquet_writer::write_group(Rows rows, const Outcome &previous, size_t threads) {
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
    ARROW_ASSIGN_OR_RAISE(auto footer,
                          tenon::encode_group(*schema_, fixed_entries_, std::move(rows.batches),
                                              pages, threads, &pool_));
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
    // The workers have nothing left to do, so their cores take the last row group's columns.
    const size_t threads = std::min<size_t>(encoders_, weight_ / BYTES_PER_THREAD);
    if (rows_) ARROW_RETURN_NOT_OK(write_group(std::exchange(filling_, {}), latest(), threads));
    ARROW_RETURN_NOT_OK(await_all_but(0));
    tenon::Blocks footer(&pool_);
    ARROW_RETURN_NOT_OK(
        tenon::encode_footer(*indices_.widened(*schema_), groups_, &footer, &pool_));
    return pour(&footer);
}
