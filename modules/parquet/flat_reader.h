// flat_reader.h: reads a column of numbers or text straight into Arrow's buffers. libparquet's own
// Arrow layer takes each text through a builder, makes a bitmap even where nothing is NULL, and
// cannot pass over pages.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

namespace tenon {

// Throws, as libparquet does.
class FlatReader {
  public:
    static bool can_read(const parquet::arrow::SchemaField &field,
                         const parquet::SchemaDescriptor &schema);
    static std::unique_ptr<FlatReader> open(parquet::RowGroupReader *group,
                                            const parquet::arrow::SchemaField &field,
                                            arrow::MemoryPool *pool);
    virtual ~FlatReader() = default;

    virtual std::shared_ptr<arrow::ArrayData> read(int64_t rows) = 0;
    virtual void skip(int64_t rows) = 0;
};

} // namespace tenon
