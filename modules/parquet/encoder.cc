#include "encoder.h"

#include "dictionary.h"
#include "size.h"
#include "views.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <arrow/io/interfaces.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

namespace tenon {
namespace {

constexpr int64_t BLOCK_BYTES = 256 << 10;
// Between checks of the sizes of a page and a dictionary.
constexpr int64_t STEP_ROWS = 4096, STEP_BYTES = 512 << 10;

using arrow::Result;
using arrow::Status;
using parquet::arrow::FileWriter;

class Blocks final : public arrow::io::OutputStream {
  public:
    explicit Blocks(arrow::MemoryPool *pool) : pool_(pool) {}

    using OutputStream::Write;

    Status Write(const void *from, int64_t size) override {
        for (int64_t done = 0, step; done < size; done += step, size_ += step) {
            int64_t used = size_ % BLOCK_BYTES;
            if (!used) {
                ARROW_ASSIGN_OR_RAISE(blocks_.emplace_back(),
                                      arrow::AllocateBuffer(BLOCK_BYTES, pool_));
            }
            step = std::min(size - done, BLOCK_BYTES - used);
            std::memcpy(blocks_.back()->mutable_data() + used,
                        static_cast<const char *>(from) + done, step);
        }
        return Status::OK();
    }

    Result<int64_t> Tell() const override { return size_; }
    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }

    arrow::BufferVector range(int64_t from, int64_t to) const {
        arrow::BufferVector pieces;
        for (int64_t step; from < to; from += step) {
            step = std::min(to - from, BLOCK_BYTES - from % BLOCK_BYTES);
            pieces.push_back(
                arrow::SliceBuffer(blocks_[from / BLOCK_BYTES], from % BLOCK_BYTES, step));
        }
        return pieces;
    }

  private:
    arrow::MemoryPool *pool_;
    arrow::BufferVector blocks_;
    int64_t size_ = 0;
};

// The indexes and statistics that are left out are those that encode_footer does not carry over.
parquet::WriterProperties::Builder file_properties(Pool *pool) {
    parquet::WriterProperties::Builder properties;
    properties.memory_pool(pool)
        ->compression(arrow::Compression::SNAPPY)
        ->max_statistics_size(LONGEST_BOUND)
        ->enable_store_decimal_as_integer()
        ->enable_page_checksum()
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
    return properties;
}

void copy_chunk(const parquet::ColumnChunkMetaData &chunk, int64_t shift,
                const parquet::EncodedStatistics *statistics,
                parquet::ColumnChunkMetaDataBuilder *to) {
    std::map<parquet::Encoding::type, int32_t> dictionary_pages, data_pages;
    for (const auto &kind : chunk.encoding_stats()) {
        bool is_dictionary = kind.page_type == parquet::PageType::DICTIONARY_PAGE;
        (is_dictionary ? dictionary_pages : data_pages)[kind.encoding] = kind.count;
    }
    auto given = chunk.encoded_statistics();
    if (statistics || given) to->SetStatistics(statistics ? *statistics : *given);
    bool has_dictionary = chunk.has_dictionary_page();
    to->Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0,
               /*index_page_offset=*/-1, chunk.data_page_offset() + shift,
               chunk.total_compressed_size(), chunk.total_uncompressed_size(), has_dictionary,
               has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
               data_pages);
}

using OwnStatistics = std::map<int, parquet::EncodedStatistics>; // by leaf column

void copy_group(const parquet::FileMetaData &file, int64_t shift, const OwnStatistics &own,
                parquet::RowGroupMetaDataBuilder *to) {
    auto group = file.RowGroup(0);
    to->set_num_rows(group->num_rows());
    for (int i = 0; i < group->num_columns(); i++)
        copy_chunk(*group->ColumnChunk(i), shift, own.contains(i) ? &own.at(i) : nullptr,
                   to->NextColumnChunk());
    to->Finish(group->total_byte_size());
}

// Dictionaries stay apart, as united they might outgrow their index type.
Result<std::shared_ptr<arrow::ChunkedArray>> in_one_piece(arrow::ArrayVector pieces, Pool *pool) {
    if (pieces.size() == 1 || pieces[0]->type_id() == arrow::Type::DICTIONARY)
        return std::make_shared<arrow::ChunkedArray>(std::move(pieces));
    ARROW_ASSIGN_OR_RAISE(auto whole, arrow::Concatenate(pieces, pool));
    return std::make_shared<arrow::ChunkedArray>(whole);
}

Result<std::shared_ptr<arrow::Buffer>>
serialized(const parquet::FileMetaData &file,
           const std::map<int, parquet::EncodedStatistics> &by_field, Pool *pool) {
    const parquet::SchemaDescriptor &schema = *file.schema();
    OwnStatistics own;
    for (const auto &[field, statistics] : by_field)
        own[schema.ColumnIndex(*schema.group_node()->field(field))] = statistics;
    auto footer = parquet::FileMetaDataBuilder::Make(&schema, file_properties(pool).build());
    copy_group(file, 0, own, footer->AppendRowGroup());
    std::string bytes = footer->Finish()->SerializeToString();
    return arrow::Buffer(bytes).CopySlice(0, std::ssize(bytes), pool);
}

} // namespace

Result<EncodedGroup> encode_group(const std::shared_ptr<arrow::Schema> &schema,
                                  arrow::RecordBatchVector batches, Pool *pool) {
    int64_t rows = 0, given = 1;
    for (const auto &batch : batches) {
        rows += batch->num_rows();
        given += size_of(*batch, batch->num_rows());
    }
    std::vector<arrow::ArrayVector> columns(schema->num_fields());
    for (const auto &batch : std::exchange(batches, {}))
        for (int i = 0; i < schema->num_fields(); i++) columns[i].push_back(batch->column(i));

    auto properties = file_properties(pool);
    properties.write_batch_size(std::clamp<int64_t>(rows * STEP_BYTES / given, 1, STEP_ROWS));
    arrow::FieldVector fields = schema->fields();
    std::map<int, parquet::EncodedStatistics> statistics;
    for (int i = 0; i < schema->num_fields(); i++) {
        ARROW_RETURN_NOT_OK(replace_inner_views(&columns[i], pool));
        fields[i] = fields[i]->WithType(columns[i][0]->type());
        if (!repeats_often(columns[i])) {
            properties.disable_dictionary(fields[i]->name());
            continue;
        }
        ARROW_ASSIGN_OR_RAISE(auto texts, with_dictionary(columns[i], pool));
        if (!texts) continue;
        columns[i] = {texts};
        fields[i] = fields[i]->WithType(texts->type()); // which gives the same pages
        statistics[i] = statistics_of(*texts);
        properties.disable_statistics(fields[i]->name());
    }

    auto bytes = std::make_shared<Blocks>(pool);
    ARROW_ASSIGN_OR_RAISE(auto file,
                          FileWriter::Open(arrow::Schema(fields), pool, bytes, properties.build()));
    ARROW_RETURN_NOT_OK(file->NewRowGroup());
    for (auto &pieces : columns) {
        ARROW_ASSIGN_OR_RAISE(auto column, in_one_piece(std::move(pieces), pool));
        ARROW_RETURN_NOT_OK(file->WriteColumnChunk(column));
    }
    ARROW_RETURN_NOT_OK(file->Close());
    ARROW_ASSIGN_OR_RAISE(auto footer, serialized(*file->metadata(), statistics, pool));
    int64_t start = std::ssize(MAGIC),
            size = file->metadata()->RowGroup(0)->total_compressed_size();
    return EncodedGroup{bytes->range(start, start + size), footer};
}

Result<arrow::BufferVector> encode_footer(const arrow::Schema &schema,
                                          const std::vector<PlacedGroup> &groups, Pool *pool) {
    auto properties = file_properties(pool).build();
    auto with_arrow_types = parquet::ArrowWriterProperties::Builder().store_schema()->build();
    ARROW_ASSIGN_OR_RAISE(auto empty, FileWriter::Open(schema, pool, std::make_shared<Blocks>(pool),
                                                       properties, with_arrow_types));
    ARROW_RETURN_NOT_OK(empty->Close());
    auto model = empty->metadata();

    int64_t size = 0;
    for (const auto &group : groups) size += group.footer->size();
    ARROW_ASSIGN_OR_RAISE(auto charge, pool->charge_footer(size));
    auto footer = parquet::FileMetaDataBuilder::Make(model->schema(), properties);
    for (const auto &group : groups) {
        auto length = static_cast<uint32_t>(group.footer->size());
        copy_group(*parquet::FileMetaData::Make(group.footer->data(), &length),
                   group.offset - std::ssize(MAGIC), {}, footer->AppendRowGroup());
    }

    Blocks bytes(pool);
    ARROW_RETURN_NOT_OK(
        parquet::arrow::WriteFileMetaData(*footer->Finish(model->key_value_metadata()), &bytes));
    return bytes.range(0, *bytes.Tell());
}

} // namespace tenon
