#include "reader.h"

#include "flat_reader.h"
#include "size.h"

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

namespace {

constexpr int64_t COLUMN_BYTES = 12 << 10; // of the heap, for each that is read
constexpr int64_t READ_BYTES = 16 << 10;   // of a column at a time, unless a page is larger
// A footer need not tell how long the values are, so each batch is sized by the one before it.
constexpr int64_t FIRST_BATCH_ROWS = 16, BATCH_GROWTH = 8;
constexpr int64_t BATCH_ROWS = 8192, BATCH_BYTES = 512 << 10, BATCH_BYTES_PER_COLUMN = 2 << 10;

using arrow::Result;
using arrow::Status;

class SourceFile final : public arrow::io::RandomAccessFile {
  public:
    SourceFile(tn_parquet_source source, arrow::MemoryPool *pool) : source_(source), pool_(pool) {}

    using RandomAccessFile::ReadAt;

    Result<int64_t> ReadAt(int64_t offset, int64_t size, void *to) override {
        size = available(offset, size);
        if (size && !source_.read_at(source_.owner, to, size, offset))
            return Status::IOError("the file cannot be read");
        return size;
    }

    Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override {
        ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateBuffer(available(offset, size), pool_));
        ARROW_RETURN_NOT_OK(ReadAt(offset, size, buffer->mutable_data()));
        return buffer;
    }

    Result<int64_t> Read(int64_t size, void *to) override {
        return ReadAt(advance(size), size, to);
    }

    Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
        return ReadAt(advance(size), size);
    }

    Status Seek(int64_t offset) override {
        position_ = offset;
        return Status::OK();
    }

    Result<int64_t> GetSize() override { return static_cast<int64_t>(source_.size); }
    Result<int64_t> Tell() const override { return position_; }
    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }

  private:
    int64_t available(int64_t offset, int64_t size) const {
        if (offset < 0 || size < 0) return 0;
        return std::clamp<int64_t>(static_cast<int64_t>(source_.size) - offset, 0, size);
    }

    int64_t advance(int64_t size) {
        return std::exchange(position_, position_ + available(position_, size));
    }

    tn_parquet_source source_;
    arrow::MemoryPool *pool_;
    int64_t position_ = 0;
};

// One row group, with the table's columns and types rather than its file's.
class RowGroup final : public arrow::RecordBatchReader {
  public:
    std::shared_ptr<arrow::Schema> schema() const override { return wanted; }

    Status ReadNext(std::shared_ptr<arrow::RecordBatch> *out) override {
        *out = nullptr;
        std::shared_ptr<arrow::RecordBatch> batch;
        int64_t rows = std::min(batch_rows, rows_left);
        if (others) {
            file->set_batch_size(batch_rows);
            ARROW_ASSIGN_OR_RAISE(batch, others->Next());
            if (batch) ARROW_RETURN_NOT_OK(batch->Validate());
            rows = batch ? batch->num_rows() : 0;
        }
        rows_left -= rows;
        if (rows ? rows_left < 0 : rows_left > 0)
            return Status::Invalid("a row group has not as many rows as the footer says");
        if (!rows) return Status::OK();
        arrow::ArrayVector arrays(columns.size());
        for (int i = 0; i < wanted->num_fields(); i++) {
            const auto &[flat, place] = columns[i];
            auto given = flat ? flat->read(rows) : place >= 0 ? batch->column(place) : nullptr;
            ARROW_ASSIGN_OR_RAISE(arrays[i], conformed(given, rows, wanted->field(i)->type()));
        }
        *out = arrow::RecordBatch::Make(wanted, rows, std::move(arrays));
        batch_rows = rows_after(**out);
        return Status::OK();
    }

    // With neither, the file has no such column.
    struct Column {
        std::unique_ptr<tenon::FlatReader> flat;
        int place = -1; // among the others
    };

    arrow::MemoryPool *pool = nullptr;
    std::shared_ptr<arrow::Schema> wanted;
    int64_t rows_left = 0, batch_rows = FIRST_BATCH_ROWS;
    tenon::Charge footer_charge, columns_charge;
    std::unique_ptr<parquet::arrow::FileReader> file;
    std::vector<Column> columns;
    std::unique_ptr<arrow::RecordBatchReader> others; // if any column is not flat

  private:
    static int64_t rows_after(const arrow::RecordBatch &batch) {
        int64_t rows = std::max<int64_t>(batch.num_rows(), 1);
        int64_t bytes = std::max(BATCH_BYTES, BATCH_BYTES_PER_COLUMN * batch.num_columns());
        int64_t fitting = bytes / (1 + tenon::size_of(batch, batch.num_rows()) / rows);
        return std::clamp<int64_t>(fitting, 1, std::min(BATCH_GROWTH * rows, BATCH_ROWS));
    }

    Result<std::shared_ptr<arrow::Array>>
    conformed(const std::shared_ptr<arrow::Array> &column, int64_t rows,
              const std::shared_ptr<arrow::DataType> &type) const {
        if (!column) return arrow::MakeArrayOfNull(type, rows, pool);
        if (column->type()->Equals(type)) return column;
        arrow::compute::ExecContext context(pool);
        return arrow::compute::Cast(*column, type, arrow::compute::CastOptions::Safe(), &context);
    }
};

parquet::ReaderProperties file_properties(arrow::MemoryPool *pool) {
    parquet::ReaderProperties properties(pool);
    properties.enable_buffered_stream();
    properties.set_buffer_size(READ_BYTES);
    properties.set_page_checksum_verification(true);
    return properties;
}

void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> *leaves) {
    if (field.is_leaf()) leaves->push_back(field.column_index);
    for (const auto &child : field.children) add_leaves(child, leaves);
}

// Without size statistics, the least and the greatest value stand for those of a dictionary.
double decoded_bytes(const parquet::ColumnChunkMetaData &chunk) {
    if (auto sizes = chunk.size_statistics(); sizes && sizes->unencoded_byte_array_data_bytes)
        return static_cast<double>(*sizes->unencoded_byte_array_data_bytes);
    double width = sizeof(int64_t);
    if (auto known = chunk.encoded_statistics(); known && known->has_min && known->has_max)
        width = static_cast<double>(known->min().size() + known->max().size()) / 2;
    return std::max(static_cast<double>(chunk.total_uncompressed_size()),
                    width * static_cast<double>(chunk.num_values()));
}

// A page is held both packed and unpacked, and a dictionary decoded too. A footer does not give the
// size of the largest page, nor always the number of pages.
size_t memory_to_read(const parquet::ColumnChunkMetaData &chunk) {
    double pages = 0, packed = static_cast<double>(chunk.total_compressed_size());
    for (const auto &kind : chunk.encoding_stats())
        if (kind.page_type != parquet::PageType::DICTIONARY_PAGE) pages += kind.count;
    double dictionary = 0;
    if (chunk.has_dictionary_page())
        dictionary = static_cast<double>(chunk.data_page_offset()) -
                     static_cast<double>(chunk.dictionary_page_offset());
    double share = std::min(1.0, 2 / std::max(pages, 1.0)) +
                   2 * std::clamp(dictionary / std::max(packed, 1.0), 0.0, 1.0);
    double bytes = share * (packed + static_cast<double>(chunk.total_uncompressed_size()));
    return static_cast<size_t>(std::clamp(bytes, 0.0, 0x1p40)) + 2 * READ_BYTES + COLUMN_BYTES;
}

// The names and parameters of the extension types in a field, but for those that tenon knows.
// One that is not registered in this process is only metadata.
std::string opaque_types(const arrow::Field &field) {
    const arrow::DataType *type = field.type().get();
    std::string name, parameters;
    if (type->id() == arrow::Type::EXTENSION) {
        const auto &extension = static_cast<const arrow::ExtensionType &>(*type);
        name = extension.extension_name(), parameters = extension.Serialize();
    } else if (field.metadata()) {
        name = field.metadata()->Get("ARROW:extension:name").ValueOr("");
        parameters = field.metadata()->Get("ARROW:extension:metadata").ValueOr("");
    }
    std::string all = name == "arrow.json" || name == "arrow.uuid" ? "" : name + parameters;
    for (const auto &child : type->fields()) all += opaque_types(*child);
    return all;
}

// What such a type stores means nothing in another, as with periods of two frequencies.
Status check_opaque_types(const arrow::Schema &own, const arrow::Schema &other) {
    for (const auto &field : own.fields()) {
        auto twin = other.GetFieldByName(field->name());
        if (twin && field->type()->id() != arrow::Type::NA &&
            twin->type()->id() != arrow::Type::NA && opaque_types(*field) != opaque_types(*twin))
            return Status::TypeError("column \"", field->name(),
                                     "\" differs in its extension type; convert it to one type");
    }
    return Status::OK();
}

// A column that is JSON in one file and a string in another is a string. One of the null type takes
// the other's metadata, which may hold an extension type.
std::shared_ptr<arrow::Schema> with_shared_extensions(const arrow::Schema &own,
                                                      const arrow::Schema &other) {
    arrow::FieldVector fields = own.fields();
    for (auto &field : fields) {
        auto twin = other.GetFieldByName(field->name());
        if (field->type()->id() == arrow::Type::NA && twin)
            field = field->WithMetadata(twin->metadata());
        if (field->type()->id() == arrow::Type::EXTENSION && twin &&
            twin->type()->id() != arrow::Type::NA && !twin->type()->Equals(field->type()))
            field = arrow::field(
                field->name(),
                static_cast<const arrow::ExtensionType &>(*field->type()).storage_type());
    }
    return arrow::schema(std::move(fields));
}

} // namespace

auto tn_parquet_reader::footer_of(size_t file, tn_parquet_source source) -> Result<Footer> {
    std::lock_guard held(lock_);
    if (latest_.metadata && latest_.file == file) return latest_;
    latest_ = {};
    auto metadata = parquet::ParquetFileReader::Open(std::make_shared<SourceFile>(source, &pool_),
                                                     file_properties(&pool_))
                        ->metadata();
    ARROW_ASSIGN_OR_RAISE(auto charge, pool_.charge_footer(metadata->size()));
    return latest_ = {file, metadata, charge};
}

Result<std::unique_ptr<parquet::arrow::FileReader>>
tn_parquet_reader::file_reader(tn_parquet_source source, const Footer &footer) {
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(true); // or UUID and JSON would lose their types
    properties.set_batch_size(FIRST_BATCH_ROWS);
    // In nanoseconds, the years before 1678 and after 2261 would wrap around.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    auto file = parquet::ParquetFileReader::Open(std::make_shared<SourceFile>(source, &pool_),
                                                 file_properties(&pool_), footer.metadata);
    return parquet::arrow::FileReader::Make(&pool_, std::move(file), properties);
}

void tn_parquet_reader::tally(const parquet::arrow::FileReader &reader) {
    auto metadata = reader.parquet_reader()->metadata();
    for (const auto &field : reader.manifest().schema_fields) {
        std::vector<int> leaves;
        add_leaves(field, &leaves);
        Tally &total = tallies_[field.field->name()];
        for (int i = 0; i < metadata->num_row_groups(); i++) {
            size_t memory = 0;
            for (int leaf : leaves) {
                auto chunk = metadata->RowGroup(i)->ColumnChunk(leaf);
                total.bytes += decoded_bytes(*chunk);
                memory += memory_to_read(*chunk);
            }
            total.memory = std::max(total.memory, memory);
        }
    }
}

Status tn_parquet_reader::add(tn_parquet_source source, tn_parquet_extent *extent,
                              bool *is_at_odds) {
    ARROW_ASSIGN_OR_RAISE(auto footer, footer_of(files_++, source));
    ARROW_ASSIGN_OR_RAISE(auto reader, file_reader(source, footer));
    std::shared_ptr<arrow::Schema> own;
    ARROW_RETURN_NOT_OK(reader->GetSchema(&own));
    tally(*reader);
    *extent = {0, static_cast<size_t>(footer.metadata->num_row_groups())};
    for (int i = 0; i < footer.metadata->num_row_groups(); i++) {
        int64_t rows = footer.metadata->RowGroup(i)->num_rows();
        if (rows < 0) return Status::Invalid("a number of rows is negative");
        extent->rows += rows;
    }
    rows_ += extent->rows;

    if (!schema_) schema_ = own->RemoveMetadata();
    Status agreement = check_opaque_types(*schema_, *own);
    *is_at_odds = !agreement.ok();
    ARROW_RETURN_NOT_OK(agreement);
    if (schema_->Equals(own)) return Status::OK();
    auto unified = arrow::UnifySchemas(
        {with_shared_extensions(*schema_, *own), with_shared_extensions(*own, *schema_)},
        arrow::Field::MergeOptions::Permissive());
    *is_at_odds = !unified.ok();
    ARROW_RETURN_NOT_OK(unified);
    arrow::FieldVector fields = (*unified)->fields();
    for (auto &field : fields) field = field->WithNullable(true);
    schema_ = arrow::schema(std::move(fields));
    return Status::OK();
}

tn_parquet_column tn_parquet_reader::column(size_t index) const {
    const Tally &total = tallies_.find(schema_->field(static_cast<int>(index))->name())->second;
    return {std::max(total.bytes / static_cast<double>(std::max<uint64_t>(rows_, 1)), 1.0),
            total.memory};
}

Result<std::shared_ptr<arrow::RecordBatchReader>>
tn_parquet_reader::open(size_t file, tn_parquet_source source, int row_group,
                        std::span<const size_t> columns) {
    auto group = std::make_shared<RowGroup>();
    ARROW_ASSIGN_OR_RAISE(auto footer, footer_of(file, source));
    ARROW_ASSIGN_OR_RAISE(group->file, file_reader(source, footer));
    std::shared_ptr<arrow::Schema> own;
    ARROW_RETURN_NOT_OK(group->file->GetSchema(&own));

    arrow::FieldVector wanted;
    std::vector<int> leaves;
    int found = 0, flat = 0;
    auto chunks = group->file->parquet_reader()->RowGroup(row_group);
    bool is_alike = own->field_names() == schema_->field_names(); // then names may repeat
    for (size_t index : columns) {
        int place = static_cast<int>(index);
        wanted.push_back(schema_->field(place));
        if (!is_alike) place = own->GetFieldIndex(wanted.back()->name());
        RowGroup::Column &column = group->columns.emplace_back();
        if (place < 0) continue;
        const auto &field = group->file->manifest().schema_fields[place];
        if (field.is_leaf())
            column.flat = tenon::FlatReader::open(chunks.get(), field.column_index,
                                                  field.field->type(), &pool_);
        flat += !!column.flat;
        if (column.flat) continue;
        add_leaves(field, &leaves);
        column.place = found++;
    }
    ARROW_ASSIGN_OR_RAISE(group->columns_charge,
                          pool_.charge((flat + std::ssize(leaves)) * COLUMN_BYTES));
    if (found) {
        ARROW_ASSIGN_OR_RAISE(group->others,
                              group->file->GetRecordBatchReader({row_group}, leaves));
    }
    group->pool = &pool_;
    group->wanted = arrow::schema(std::move(wanted));
    group->rows_left = footer.metadata->RowGroup(row_group)->num_rows();
    group->footer_charge = footer.charge;
    return group;
}
