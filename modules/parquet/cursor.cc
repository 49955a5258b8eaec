#include "cursor.h"

#include "size.h"

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

namespace {

// A footer need not tell how long the values are, so each batch is sized by the one before it.
constexpr int64_t FIRST_BATCH_ROWS = 16, BATCH_GROWTH = 8;
constexpr int64_t BATCH_ROWS = 8192, BATCH_BYTES = 512 << 10;

using arrow::Result;
using arrow::Status;
using tenon::FlatReader;

int64_t rows_after(const arrow::RecordBatch &batch, int64_t allowed) {
    int64_t rows = batch.num_rows();
    int64_t bytes = std::max(BATCH_BYTES, tenon::BATCH_BYTES_PER_COLUMN * batch.num_columns());
    int64_t fitting = bytes / (1 + tenon::size_of(batch, rows) / rows);
    return std::clamp<int64_t>(fitting, 1,
                               std::min(std::max(BATCH_GROWTH * rows, allowed), BATCH_ROWS));
}

template <typename Typed>
bool copy_bounds(const parquet::Statistics &known, int64_t *least, int64_t *most) {
    if (known.physical_type() != Typed::type_num) return false;
    const auto &typed = static_cast<const parquet::TypedStatistics<Typed> &>(known);
    *least = typed.min(), *most = typed.max();
    return *least <= *most;
}

} // namespace

Status tn_parquet_cursor::open(tn_parquet_source source, const arrow::Schema &table,
                               std::span<const size_t> columns) {
    ARROW_ASSIGN_OR_RAISE(file_, tenon::open_file(source, footer_, pool_));
    std::shared_ptr<arrow::Schema> own;
    ARROW_RETURN_NOT_OK(file_->GetSchema(&own));
    const bool is_alike = own->field_names() == table.field_names(); // then names may repeat
    arrow::FieldVector wanted;
    int others = 0;
    for (size_t index : columns) {
        int place = static_cast<int>(index);
        wanted.push_back(table.field(place));
        if (!is_alike) place = own->GetFieldIndex(wanted.back()->name());
        Column &column = columns_.emplace_back();
        if (place < 0) continue;
        column.field = &file_->manifest().schema_fields[place];
        if (FlatReader::can_read(*column.field, *footer_.metadata->schema())) continue;
        tenon::add_leaves(*column.field, &other_leaves_);
        column.place = others++;
    }
    wanted_ = arrow::schema(std::move(wanted));
    batch_rows_ = FIRST_BATCH_ROWS;
    const int64_t leaves = std::ssize(columns) - others + std::ssize(other_leaves_);
    return pool_->charge(leaves * tenon::COLUMN_HEAP_BYTES).Value(&charge_);
}

Status tn_parquet_cursor::enter(int group) {
    group_ = group;
    row_ = 0;
    others_.reset();
    auto chunks = file_->parquet_reader()->RowGroup(group);
    for (Column &column : columns_)
        if (column.field && column.place < 0)
            column.flat = FlatReader::open(chunks.get(), *column.field, pool_);
    if (other_leaves_.empty()) return Status::OK();
    return file_->GetRecordBatchReader({group}, other_leaves_).Value(&others_);
}

Result<std::shared_ptr<arrow::RecordBatch>> tn_parquet_cursor::read_others(int64_t rows) {
    file_->set_batch_size(rows);
    ARROW_ASSIGN_OR_RAISE(auto batch, others_->Next());
    if (!batch || batch->num_rows() > rows)
        return Status::Invalid("a row group has not as many rows as the footer says");
    ARROW_RETURN_NOT_OK(batch->Validate());
    return batch;
}

Status tn_parquet_cursor::go_to(int group, int64_t row) {
    if (group != group_ || row < row_) ARROW_RETURN_NOT_OK(enter(group));
    if (row == row_) return Status::OK();
    for (Column &column : columns_)
        if (column.flat) column.flat->skip(row - row_);
    while (others_ && row_ < row) {
        ARROW_ASSIGN_OR_RAISE(auto dropped, read_others(std::min(batch_rows_, row - row_)));
        row_ += dropped->num_rows();
        batch_rows_ = rows_after(*dropped, batch_rows_);
    }
    row_ = row;
    return Status::OK();
}

Result<std::shared_ptr<arrow::ArrayData>>
tn_parquet_cursor::conformed(std::shared_ptr<arrow::ArrayData> given, int64_t rows,
                             int column) const {
    const auto &type = wanted_->field(column)->type();
    if (!given) {
        ARROW_ASSIGN_OR_RAISE(auto nulls, arrow::MakeArrayOfNull(type, rows, pool_));
        return nulls->data();
    }
    if (given->type->Equals(type)) return given;
    arrow::compute::ExecContext context(pool_);
    ARROW_ASSIGN_OR_RAISE(
        auto cast,
        arrow::compute::Cast(given, type, arrow::compute::CastOptions::Safe(), &context));
    return cast.array();
}

Result<std::shared_ptr<arrow::RecordBatch>> tn_parquet_cursor::read(tn_parquet_rows wanted) {
    ARROW_RETURN_NOT_OK(go_to(static_cast<int>(wanted.group), static_cast<int64_t>(wanted.first)));
    int64_t rows = std::min(batch_rows_, static_cast<int64_t>(wanted.end - wanted.first));
    std::shared_ptr<arrow::RecordBatch> others;
    if (others_) {
        ARROW_ASSIGN_OR_RAISE(others, read_others(rows));
        rows = others->num_rows();
    }
    arrow::ArrayDataVector arrays(columns_.size());
    for (int i = 0; i < wanted_->num_fields(); i++) {
        const Column &column = columns_[i];
        auto given = column.flat    ? column.flat->read(rows)
                     : column.field ? others->column_data(column.place)
                                    : nullptr;
        ARROW_ASSIGN_OR_RAISE(arrays[i], conformed(std::move(given), rows, i));
    }
    auto batch = arrow::RecordBatch::Make(wanted_, rows, std::move(arrays));
    row_ += rows;
    batch_rows_ = rows_after(*batch, batch_rows_);
    return batch;
}

bool tn_parquet_cursor::find_bounds(size_t group, size_t column, int64_t *least,
                                    int64_t *most) const {
    const parquet::arrow::SchemaField *field = columns_[column].field;
    if (!field || !field->is_leaf()) return false;
    const arrow::DataType &own = *field->field->type();
    const arrow::DataType &wanted = *wanted_->field(static_cast<int>(column))->type();
    const bool is_as_stored =
        arrow::is_signed_integer(own)
            ? arrow::is_signed_integer(wanted)
            : (own.id() == arrow::Type::DATE32 || own.id() == arrow::Type::TIMESTAMP) &&
                  own.Equals(wanted);
    if (!is_as_stored) return false;
    // Null if the writer is known to have got them wrong.
    auto known = footer_.metadata->RowGroup(static_cast<int>(group))
                     ->ColumnChunk(field->column_index)
                     ->statistics();
    return known && known->HasMinMax() &&
           (copy_bounds<parquet::Int32Type>(*known, least, most) ||
            copy_bounds<parquet::Int64Type>(*known, least, most));
}
