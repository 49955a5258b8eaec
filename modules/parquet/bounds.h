// bounds.h: the statistics of a text column. libparquet compares each value in full with both
// bounds, which takes a third of its time for such a column.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/statistics.h>

namespace tenon {

bool has_own_statistics(const arrow::DataType &type);
parquet::EncodedStatistics statistics_of(const arrow::Array &texts);

} // namespace tenon
