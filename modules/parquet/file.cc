#include "file.h"

#include <arrow/io/interfaces.h>
#include <parquet/metadata.h>

namespace tenon {
namespace {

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

std::unique_ptr<parquet::ParquetFileReader> open(tn_parquet_source source, const Footer &footer,
                                                 Pool *pool) {
    return parquet::ParquetFileReader::Open(bytes_of(source, pool), reading_properties(pool),
                                            footer.metadata);
}

} // namespace

std::shared_ptr<arrow::io::RandomAccessFile> bytes_of(tn_parquet_source source, Pool *pool) {
    return std::make_shared<SourceFile>(source, pool);
}

parquet::ReaderProperties reading_properties(arrow::MemoryPool *pool) {
    parquet::ReaderProperties properties(pool);
    properties.enable_buffered_stream();
    properties.set_buffer_size(READ_BYTES);
    properties.set_page_checksum_verification(true);
    return properties;
}

Result<Footer> read_footer(tn_parquet_source source, Pool *pool) {
    auto metadata = open(source, {}, pool)->metadata();
    ARROW_ASSIGN_OR_RAISE(auto charge, pool->charge_footer(metadata->size()));
    return Footer{metadata, charge};
}

Result<std::unique_ptr<parquet::arrow::FileReader>> open_file(tn_parquet_source source,
                                                              const Footer &footer, Pool *pool) {
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(true); // or UUID and JSON would lose their types
    // In nanoseconds, the years before 1678 and after 2261 would wrap around.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    return parquet::arrow::FileReader::Make(pool, open(source, footer, pool), properties);
}

void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> *leaves) {
    if (field.is_leaf()) leaves->push_back(field.column_index);
    for (const auto &child : field.children) add_leaves(child, leaves);
}

} // namespace tenon
