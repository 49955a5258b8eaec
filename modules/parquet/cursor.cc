#include "cursor.h"

#include "size.h"

#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/compute/cast.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

namespace {

// A footer need not tell how long the values are, so each stretch is sized by the one before it.
constexpr int64_t FIRST_BATCH_ROWS = 16, BATCH_GROWTH = 8, BATCH_BYTES = 256 << 10;

constexpr char WRONG_ROW_COUNT[] = "a row group has not as many rows as the footer says";

using arrow::Status;
using tenon::FlatReader;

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
    bytes_ = tenon::bytes_of(source, pool_);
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
        column.has_other_type = !column.field->field->type()->Equals(wanted.back()->type());
        if (FlatReader::can_read(*column.field, *footer_.metadata->schema())) continue;
        tenon::add_leaves(*column.field, &other_leaves_);
        column.place = others++;
    }
    wanted_ = arrow::schema(std::move(wanted));
    most_rows_ = FIRST_BATCH_ROWS;
    const int64_t leaves = std::ssize(columns) - others + std::ssize(other_leaves_);
    return pool_->charge(leaves * tenon::COLUMN_HEAP_BYTES).Value(&charge_);
}

Status tn_parquet_cursor::enter(int group) {
    group_ = group;
    end_ = 0;
    others_.reset();
    const parquet::FileMetaData &footer = *footer_.metadata;
    const auto chunks = footer.RowGroup(group);
    for (Column &column : columns_) {
        if (!column.field || column.place >= 0) continue;
        const int leaf = column.field->column_index;
        const auto chunk = chunks->ColumnChunk(leaf);
        if (chunk->num_values() != chunks->num_rows()) return Status::Invalid(WRONG_ROW_COUNT);
        column.flat =
            FlatReader::open({bytes_, footer, *chunk, *footer.schema()->Column(leaf), pool_},
                             *column.field->field->type());
    }
    if (other_leaves_.empty()) return Status::OK();
    return file_->GetRecordBatchReader({group}, other_leaves_).Value(&others_);
}

int64_t tn_parquet_cursor::rows_that_fit() const {
    int64_t width = 1 + other_width_;
    for (const Column &column : columns_)
        width += column.flat ? std::clamp<int64_t>(column.flat->width(), 0, INT32_MAX) : 0;
    const int64_t bytes =
        std::max(BATCH_BYTES, tenon::BATCH_BYTES_PER_COLUMN * std::ssize(columns_));
    return std::clamp<int64_t>(bytes / width, 1, most_rows_);
}

Status tn_parquet_cursor::read_others(int64_t most) {
    file_->set_batch_size(most);
    other_rows_.reset();
    ARROW_ASSIGN_OR_RAISE(other_rows_, others_->Next());
    const int64_t rows = other_rows_ ? other_rows_->num_rows() : 0;
    if (!rows || rows > most) return Status::Invalid(WRONG_ROW_COUNT);
    ARROW_RETURN_NOT_OK(other_rows_->Validate());
    other_width_ = tenon::size_of(*other_rows_, rows) / rows;
    end_ += rows;
    return Status::OK();
}

Status tn_parquet_cursor::advance(tn_parquet_rows wanted, tn_parquet_stretch *stretch) {
    for (Column &column : columns_) column.is_read = false, column.exported.reset();
    const int group = static_cast<int>(wanted.group);
    first_ = static_cast<int64_t>(wanted.first);
    if (group != group_ || first_ < end_) ARROW_RETURN_NOT_OK(enter(group));
    while (others_ && end_ < first_)
        ARROW_RETURN_NOT_OK(read_others(std::min(rows_that_fit(), first_ - end_)));
    const int64_t fitting = rows_that_fit();
    const int64_t rows = std::min(fitting, static_cast<int64_t>(wanted.end) - first_);
    if (others_)
        ARROW_RETURN_NOT_OK(read_others(rows));
    else
        end_ = first_ + rows;
    most_rows_ = std::min<int64_t>(std::max(BATCH_GROWTH * rows, fitting), TN_STRETCH_ROWS);
    *stretch = {static_cast<size_t>(end_ - first_), !others_};
    return Status::OK();
}

void tn_parquet_cursor::Release::operator()(ArrowArray *array) const {
    ArrowArrayRelease(array);
    delete array;
}

Status tn_parquet_cursor::lend(size_t column, std::shared_ptr<arrow::Array> given,
                               tn_parquet_part *part) {
    if (columns_[column].has_other_type) {
        arrow::compute::ExecContext context(pool_);
        const auto &type = wanted_->field(static_cast<int>(column))->type();
        ARROW_ASSIGN_OR_RAISE(
            given,
            arrow::compute::Cast(*given, type, arrow::compute::CastOptions::Safe(), &context));
    }
    columns_[column].exported.reset(new ArrowArray{});
    *part = {};
    part->array = columns_[column].exported.get();
    return arrow::ExportArray(*given, part->array);
}

Status tn_parquet_cursor::read(size_t index, std::span<const uint16_t> picks,
                               tn_parquet_part *part) {
    Column &column = columns_[index];
    const int64_t rows = picks.empty() ? end_ - first_ : std::ssize(picks);
    if (column.place >= 0) return lend(index, other_rows_->column(column.place), part);
    if (!column.flat) {
        const auto &type = wanted_->field(static_cast<int>(index))->type();
        ARROW_ASSIGN_OR_RAISE(auto nulls, arrow::MakeArrayOfNull(type, rows, pool_));
        return lend(index, nulls, part);
    }
    if (std::exchange(column.is_read, true)) {
        if (!picks.empty()) column.flat->keep(picks);
    } else if (picks.empty()) {
        column.flat->read(first_, rows);
    } else {
        column.flat->read(first_, picks);
    }
    *part = column.flat->part();
    if (!part->array || !column.has_other_type) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto own, arrow::ImportArray(part->array, column.field->field->type()));
    return lend(index, own, part);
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
