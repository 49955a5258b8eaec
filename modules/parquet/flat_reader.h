// flat_reader.h: reads a column of numbers or text straight into Arrow's buffers. libparquet's own
// Arrow layer takes each text through a builder, and makes a bitmap even where nothing is NULL.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/file_reader.h>

namespace tenon {

class FlatReader {
  public:
    // Null unless `type`, which libparquet gives the leaf, has the bytes that the file has.
    static std::unique_ptr<FlatReader> open(parquet::RowGroupReader *group, int leaf,
                                            std::shared_ptr<arrow::DataType> type,
                                            arrow::MemoryPool *pool);
    virtual ~FlatReader() = default;

    // Throws, as libparquet does.
    virtual std::shared_ptr<arrow::Array> read(int64_t rows) = 0;
};

} // namespace tenon
