#include "chunk_pages.h"

#include "file.h"
#include "unsnap.h"

#include <cstring>
#include <utility>

namespace tenon {
namespace {

using parquet::ApplicationVersion;
using parquet::ParquetException;

// parquet-mr before 1.2.9 left it out of a chunk's size.
constexpr int64_t DICTIONARY_HEADER_BYTES = 100;

std::span<const uint8_t> take(std::span<const uint8_t> *bytes, size_t size) {
    if (size > bytes->size()) throw ParquetException("a page is shorter than its levels");
    return std::exchange(*bytes, bytes->subspan(size)).first(size);
}

// libparquet checks this of the pages that it unpacks.
void check_size(const parquet::DataPage &page, size_t unpacked) {
    if (std::cmp_not_equal(page.uncompressed_size(), unpacked))
        throw ParquetException("a page does not unpack to the size that its header gives");
}

std::shared_ptr<arrow::io::InputStream> stream_of(const Chunk &chunk) {
    int64_t start = chunk.about.data_page_offset(), size = chunk.about.total_compressed_size();
    if (chunk.about.has_dictionary_page() && chunk.about.dictionary_page_offset() > 0)
        start = std::min(start, chunk.about.dictionary_page_offset());
    PARQUET_ASSIGN_OR_THROW(const int64_t file_size, chunk.file->GetSize());
    if (start < 0 || size < 0 || size > file_size - start)
        throw ParquetException("a column lies outside the file");
    if (chunk.footer.writer_version().VersionLt(ApplicationVersion::PARQUET_816_FIXED_VERSION()))
        size = std::min(size + DICTIONARY_HEADER_BYTES, file_size - start);
    return reading_properties(chunk.pool).GetStream(chunk.file, start, size);
}

} // namespace

ChunkPages::ChunkPages(const Chunk &chunk)
    : is_optional_(chunk.column.max_definition_level()), rows_(chunk.about.num_values()) {
    if (chunk.about.crypto_metadata()) throw ParquetException("a column is encrypted");
    auto codec = chunk.about.compression();
    if (codec == arrow::Compression::SNAPPY && can_unsnap()) {
        codec = arrow::Compression::UNCOMPRESSED;
        unsnapped_ = parquet::AllocateBuffer(chunk.pool);
    }
    reader_ = parquet::PageReader::Open(stream_of(chunk), rows_, codec,
                                        reading_properties(chunk.pool), chunk.column,
                                        /*always_compressed=*/
                                        chunk.footer.writer_version().VersionLt(
                                            ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION()));
    reader_->set_data_page_filter([this](const parquet::DataPageStats &page) {
        first_row_ = std::exchange(end_row_, end_row_ + page.num_values);
        return end_row_ <= wanted_row_;
    });
}

std::span<const uint8_t> ChunkPages::unpacked(std::span<const uint8_t> bytes) {
    if (!unsnapped_ || bytes.empty()) return bytes;
    unsnap(bytes, unsnapped_.get());
    return unsnapped_->span_as<uint8_t>();
}

void ChunkPages::split(const parquet::DataPageV1 &from, Page *page) {
    page->values = unpacked(page->values);
    if (unsnapped_) check_size(from, page->values.size()), given_.reset();
    if (!is_optional_) return;
    if (from.definition_level_encoding() == parquet::Encoding::BIT_PACKED) {
        page->levels = Runs::of_bits(take(&page->values, (page->count + 7) / 8));
    } else if (from.definition_level_encoding() == parquet::Encoding::RLE) {
        uint32_t size;
        std::memcpy(&size, take(&page->values, sizeof size).data(), sizeof size);
        page->levels = Runs(take(&page->values, size), 1);
    } else {
        throw ParquetException("a page's levels have an unknown encoding");
    }
}

void ChunkPages::split(const parquet::DataPageV2 &from, Page *page) {
    take(&page->values, from.repetition_levels_byte_length());
    page->levels = Runs(take(&page->values, from.definition_levels_byte_length()), 1);
    if (!unsnapped_ || !from.is_compressed()) return;
    const size_t levels = from.size() - page->values.size();
    page->values = unpacked(page->values);
    check_size(from, levels + page->values.size());
}

Page ChunkPages::next(int64_t row) {
    wanted_row_ = row;
    const auto given = reader_ ? reader_->NextPage() : nullptr;
    if (!given || end_row_ > rows_)
        throw ParquetException("a column has not as many rows as the footer says");
    given_ = given->buffer();
    Page page;
    page.values = given_->span_as<uint8_t>();
    if (const auto *entries = dynamic_cast<const parquet::DictionaryPage *>(given.get())) {
        page.is_dictionary = true;
        page.count = entries->num_values();
        page.encoding = entries->encoding();
        page.values = unpacked(page.values);
        return page;
    }
    page.first_row = first_row_;
    page.count = end_row_ - first_row_;
    page.encoding = static_cast<const parquet::DataPage &>(*given).encoding();
    if (const auto *newer = dynamic_cast<const parquet::DataPageV2 *>(given.get()))
        split(*newer, &page);
    else
        split(static_cast<const parquet::DataPageV1 &>(*given), &page);
    // With one page for each of many columns, the packed bytes would be half of the memory.
    if (!given_ && end_row_ >= rows_) reader_.reset();
    return page;
}

} // namespace tenon
