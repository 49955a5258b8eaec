// flat_writer.h: encodes a column of numbers or text. With all of it at hand, that takes a few
// tight loops, where libparquet's column writers hash, compare and count levels for each value.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/column_writer.h>
#include <parquet/statistics.h>

namespace tenon {

constexpr size_t LONGEST_BOUND = 256; // in statistics, since footers are held in memory

// Text, booleans, floats, and what Parquet stores as an integer with the same value and order.
bool is_flat(const arrow::DataType &type);

// For an optional column. Throws, as libparquet does.
parquet::EncodedStatistics write_flat(const arrow::DataType &type, const arrow::ArrayVector &pieces,
                                      const parquet::ColumnDescriptor &column,
                                      parquet::PageWriter *writer, arrow::MemoryPool *pool);

} // namespace tenon
