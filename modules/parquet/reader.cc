#include "reader.h"

#include "cursor.h"
#include "schemas.h"

#include <parquet/metadata.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

namespace {

constexpr double SKIPPABLE_PAGE_BYTES = 8 << 20; // A page is unpacked whole for any of its rows.

using arrow::Status;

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

// Not every footer says.
double count_pages(const parquet::ColumnChunkMetaData &chunk) {
    double pages = 0;
    for (const auto &kind : chunk.encoding_stats())
        if (kind.page_type != parquet::PageType::DICTIONARY_PAGE) pages += kind.count;
    return std::max(pages, 1.0);
}

// A page is held both packed and unpacked, and a dictionary decoded too. A footer does not give the
// size of the largest page.
size_t memory_to_read(const parquet::ColumnChunkMetaData &chunk) {
    const auto packed = static_cast<double>(chunk.total_compressed_size());
    double dictionary = 0;
    if (chunk.has_dictionary_page())
        dictionary = static_cast<double>(chunk.data_page_offset()) -
                     static_cast<double>(chunk.dictionary_page_offset());
    double share = std::min(1.0, 2 / count_pages(chunk)) +
                   2 * std::clamp(dictionary / std::max(packed, 1.0), 0.0, 1.0);
    double bytes = share * (packed + static_cast<double>(chunk.total_uncompressed_size()));
    return static_cast<size_t>(std::clamp(bytes, 0.0, 0x1p40)) + 2 * tenon::READ_BYTES +
           tenon::COLUMN_HEAP_BYTES + tenon::BATCH_BYTES_PER_COLUMN;
}

} // namespace

arrow::Result<tenon::Footer> tn_parquet_reader::footer_of(size_t file, tn_parquet_source source) {
    std::lock_guard held(lock_);
    if (latest_.metadata && latest_file_ == file) return latest_;
    latest_ = {};
    latest_file_ = file;
    ARROW_ASSIGN_OR_RAISE(latest_, tenon::read_footer(source, &pool_));
    return latest_;
}

void tn_parquet_reader::tally(const parquet::arrow::FileReader &reader) {
    auto metadata = reader.parquet_reader()->metadata();
    for (const auto &field : reader.manifest().schema_fields) {
        std::vector<int> leaves;
        tenon::add_leaves(field, &leaves);
        Tally &total = tallies_[field.field->name()];
        total.can_skip &= tenon::FlatReader::can_read(field, *metadata->schema());
        for (int i = 0; i < metadata->num_row_groups(); i++) {
            size_t memory = 0;
            for (int leaf : leaves) {
                auto chunk = metadata->RowGroup(i)->ColumnChunk(leaf);
                total.bytes += decoded_bytes(*chunk);
                memory += memory_to_read(*chunk);
                total.can_skip &= static_cast<double>(chunk->total_uncompressed_size()) <=
                                  SKIPPABLE_PAGE_BYTES * count_pages(*chunk);
            }
            total.memory = std::max(total.memory, memory);
        }
    }
}

Status tn_parquet_reader::add(tn_parquet_source source, tn_parquet_extent *extent,
                              bool *is_at_odds) {
    ARROW_ASSIGN_OR_RAISE(auto footer, footer_of(files_++, source));
    ARROW_ASSIGN_OR_RAISE(auto reader, tenon::open_file(source, footer, &pool_));
    std::shared_ptr<arrow::Schema> own;
    ARROW_RETURN_NOT_OK(reader->GetSchema(&own));
    tally(*reader);
    group_rows_.clear();
    for (int i = 0; i < footer.metadata->num_row_groups(); i++) {
        int64_t rows = footer.metadata->RowGroup(i)->num_rows();
        if (rows < 0) return Status::Invalid("a number of rows is negative");
        group_rows_.push_back(rows);
        rows_ += rows;
    }
    *extent = {group_rows_.data(), group_rows_.size()};

    auto schema = tenon::united(schema_ ? schema_ : own->RemoveMetadata(), *own);
    *is_at_odds = !schema.ok();
    return std::move(schema).Value(&schema_);
}

tn_parquet_column tn_parquet_reader::column(size_t index) const {
    const Tally &total = tallies_.find(schema_->field(static_cast<int>(index))->name())->second;
    return {std::max(total.bytes / static_cast<double>(std::max<uint64_t>(rows_, 1)), 1.0),
            total.memory, total.can_skip};
}
