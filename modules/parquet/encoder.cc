#include "encoder.h"

#include "categories.h"
#include "dictionary.h"
#include "flat_writer.h"
#include "size.h"
#include "views.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <future>

namespace tenon {
namespace {

// Between checks of the sizes of a page and a dictionary.
constexpr int64_t STEP_ROWS = 4096, STEP_BYTES = 512 << 10;

using arrow::Result;
using arrow::Status;
using parquet::arrow::FileWriter;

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
    if (statistics)
        to->SetStatistics(*statistics);
    else if (auto given = chunk.encoded_statistics())
        to->SetStatistics(*given);
    bool has_dictionary = chunk.has_dictionary_page();
    to->Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0,
               /*index_page_offset=*/-1, chunk.data_page_offset() + shift,
               chunk.total_compressed_size(), chunk.total_uncompressed_size(), has_dictionary,
               has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
               data_pages);
}

void copy_group(const parquet::FileMetaData &file, int64_t shift,
                parquet::RowGroupMetaDataBuilder *to) {
    auto group = file.RowGroup(0);
    to->set_num_rows(group->num_rows());
    for (int i = 0; i < group->num_columns(); i++)
        copy_chunk(*group->ColumnChunk(i), shift, nullptr, to->NextColumnChunk());
    to->Finish(group->total_byte_size());
}

// Dictionaries that are still apart might outgrow their index type.
Result<std::shared_ptr<arrow::ChunkedArray>> in_one_piece(arrow::ArrayVector pieces, Pool *pool) {
    if (pieces.size() == 1 || pieces[0]->type_id() == arrow::Type::DICTIONARY)
        return std::make_shared<arrow::ChunkedArray>(std::move(pieces));
    ARROW_ASSIGN_OR_RAISE(auto whole, arrow::Concatenate(pieces, pool));
    return std::make_shared<arrow::ChunkedArray>(whole);
}

// The columns that are not flat, as a file of their own. Null if there are none.
Result<std::shared_ptr<parquet::FileMetaData>>
write_others(const arrow::FieldVector &fields, std::vector<arrow::ArrayVector> *columns,
             int64_t step_rows, const std::shared_ptr<Blocks> &bytes, Pool *pool) {
    auto properties = file_properties(pool);
    properties.write_batch_size(step_rows);
    arrow::FieldVector others;
    for (size_t i = 0; i < fields.size(); i++) {
        if (is_flat(*fields[i]->type())) continue;
        others.push_back(fields[i]);
        if (!repeats_often((*columns)[i])) properties.disable_dictionary(fields[i]->name());
    }
    if (others.empty()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(auto file,
                          FileWriter::Open(arrow::Schema(others), pool, bytes, properties.build()));
    ARROW_RETURN_NOT_OK(file->NewRowGroup());
    for (size_t i = 0; i < fields.size(); i++) {
        if (is_flat(*fields[i]->type())) continue;
        ARROW_ASSIGN_OR_RAISE(auto column, in_one_piece(std::move((*columns)[i]), pool));
        ARROW_RETURN_NOT_OK(file->WriteColumnChunk(column));
    }
    ARROW_RETURN_NOT_OK(file->Close());
    return file->metadata();
}

int count_leaves(const parquet::schema::Node &node) {
    if (node.is_primitive()) return 1;
    const auto &group = static_cast<const parquet::schema::GroupNode &>(node);
    int count = 0;
    for (int i = 0; i < group.field_count(); i++) count += count_leaves(*group.field(i));
    return count;
}

struct FlatColumn {
    const arrow::DataType *type;
    int leaf;
    arrow::ArrayVector pieces;

    // Once it is encoded.
    std::shared_ptr<Blocks> pages{};
    std::unique_ptr<parquet::ColumnChunkMetaDataBuilder> chunk{};
    parquet::EncodedStatistics statistics{};
};

// Writes column chunks in the order of the schema, and describes them.
class GroupBuilder {
  public:
    GroupBuilder(const parquet::SchemaDescriptor &schema, int64_t rows,
                 std::shared_ptr<Blocks> pages, Pool *pool)
        : schema_(schema), pool_(pool), pages_(std::move(pages)),
          properties_(file_properties(pool).build()),
          footer_(parquet::FileMetaDataBuilder::Make(&schema, properties_)),
          group_(footer_->AppendRowGroup()) {
        group_->set_num_rows(rows);
    }

    Status add_copy(const parquet::ColumnChunkMetaData &chunk, const Blocks &file,
                    const parquet::EncodedStatistics *statistics = nullptr) {
        int64_t start =
            chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : chunk.data_page_offset();
        describe(chunk, *pages_->Tell() - start, statistics);
        return file.show(start, start + chunk.total_compressed_size(),
                         [this](std::string_view bytes) { return pages_->Write(bytes); });
    }

    // From any thread, if it is to other pages than the group's.
    void encode(FlatColumn *flat, std::shared_ptr<Blocks> to) const {
        const parquet::ColumnDescriptor *column = schema_.Column(flat->leaf);
        flat->pages = std::move(to);
        flat->chunk = parquet::ColumnChunkMetaDataBuilder::Make(properties_, column);
        auto writer = parquet::PageWriter::Open(
            flat->pages, properties_->compression(column->path()), flat->chunk.get(), -1, -1, pool_,
            /*buffered_row_group=*/false, nullptr, nullptr, properties_->page_checksum_enabled());
        flat->statistics =
            write_flat(*flat->type, std::exchange(flat->pieces, {}), *column, writer.get(), pool_);
    }

    Status add_flat(FlatColumn flat) {
        if (!flat.pages) encode(&flat, pages_);
        auto chunk =
            parquet::ColumnChunkMetaData::Make(flat.chunk->contents(), schema_.Column(flat.leaf));
        if (flat.pages != pages_) return add_copy(*chunk, *flat.pages, &flat.statistics);
        describe(*chunk, 0, &flat.statistics);
        return Status::OK();
    }

    Result<std::shared_ptr<arrow::Buffer>> finish() {
        group_->Finish(uncompressed_size_);
        std::string text = footer_->Finish()->SerializeToString();
        return arrow::Buffer(text).CopySlice(0, std::ssize(text), pool_);
    }

  private:
    void describe(const parquet::ColumnChunkMetaData &chunk, int64_t shift,
                  const parquet::EncodedStatistics *statistics) {
        copy_chunk(chunk, shift, statistics, group_->NextColumnChunk());
        uncompressed_size_ += chunk.total_uncompressed_size();
    }

    const parquet::SchemaDescriptor &schema_;
    Pool *pool_;
    std::shared_ptr<Blocks> pages_;
    std::shared_ptr<parquet::WriterProperties> properties_;
    std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
    parquet::RowGroupMetaDataBuilder *group_;
    int64_t uncompressed_size_ = 0;
};

void encode_on_threads(const GroupBuilder &group, std::span<FlatColumn> columns, size_t threads,
                       Pool *pool) {
    std::atomic_size_t next = 0;
    auto work = [&] {
        auto pages = std::make_shared<Blocks>(pool, std::ssize(MAGIC));
        for (size_t i; (i = next++) < columns.size();) group.encode(&columns[i], pages);
    };
    std::vector<std::future<void>> helpers;
    for (size_t i = 1; i < std::min(threads, columns.size()); i++)
        helpers.push_back(std::async(work)); // A thread that the system refuses is done without.
    work();
    for (auto &helper : helpers) helper.get();
}

} // namespace

Result<std::shared_ptr<arrow::Buffer>> encode_group(const arrow::Schema &schema,
                                                    std::span<const size_t> fixed_entries,
                                                    arrow::RecordBatchVector batches,
                                                    const std::shared_ptr<Blocks> &pages,
                                                    size_t threads, Pool *pool) {
    int64_t rows = 0, given = 1; // bytes, of the columns that are not flat
    for (const auto &batch : batches) rows += batch->num_rows();
    std::vector<arrow::ArrayVector> columns(schema.num_fields());
    for (const auto &batch : std::exchange(batches, {}))
        for (int i = 0; i < schema.num_fields(); i++) columns[i].push_back(batch->column(i));

    arrow::FieldVector fields = schema.fields();
    for (int i = 0; i < schema.num_fields(); i++) {
        if (is_flat(*fields[i]->type())) continue;
        for (const auto &piece : columns[i]) given += size_of(*piece->data(), piece->length());
        ARROW_RETURN_NOT_OK(replace_inner_views(&columns[i], pool));
        if (fields[i]->type()->id() == arrow::Type::DICTIONARY)
            ARROW_RETURN_NOT_OK(unite_categories(&columns[i], fixed_entries[i], pool));
        fields[i] = fields[i]->WithType(columns[i][0]->type());
    }
    const arrow::Schema written(fields);
    std::shared_ptr<parquet::SchemaDescriptor> leaves;
    ARROW_RETURN_NOT_OK(
        parquet::arrow::ToParquetSchema(&written, *file_properties(pool).build(), &leaves));

    auto bytes = std::make_shared<Blocks>(pool);
    int64_t step_rows = std::clamp<int64_t>(rows * STEP_BYTES / given, 1, STEP_ROWS);
    ARROW_ASSIGN_OR_RAISE(auto others, write_others(fields, &columns, step_rows, bytes, pool));
    GroupBuilder group(*leaves, rows, pages, pool);
    std::vector<FlatColumn> flats;
    for (int i = 0, leaf = 0; i < schema.num_fields();
         leaf += count_leaves(*leaves->group_node()->field(i++)))
        if (is_flat(*fields[i]->type()))
            flats.push_back({fields[i]->type().get(), leaf, std::move(columns[i])});
    if (threads > 1) encode_on_threads(group, flats, threads, pool);
    auto chunks = others ? others->RowGroup(0) : nullptr;
    for (int i = 0, flat = 0, other = 0; i < schema.num_fields(); i++) {
        if (is_flat(*fields[i]->type()))
            ARROW_RETURN_NOT_OK(group.add_flat(std::move(flats[flat++])));
        else
            for (int left = count_leaves(*leaves->group_node()->field(i)); left--;)
                ARROW_RETURN_NOT_OK(group.add_copy(*chunks->ColumnChunk(other++), *bytes));
    }
    return group.finish();
}

Status encode_footer(const arrow::Schema &schema, const std::vector<PlacedGroup> &groups,
                     Blocks *to, Pool *pool) {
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
                   group.offset - std::ssize(MAGIC), footer->AppendRowGroup());
    }
    return parquet::arrow::WriteFileMetaData(*footer->Finish(model->key_value_metadata()), to);
}

} // namespace tenon
