// dictionary.h: which columns get a dictionary, and the dictionaries of text.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <parquet/statistics.h>

namespace tenon {

constexpr size_t LONGEST_BOUND = 256; // in statistics, since footers are held in memory

// Judged by a sample, and true for a type that is not sampled. libparquet would find out by
// building the dictionary, which takes as long as all the rest of encoding.
bool repeats_often(const arrow::ArrayVector &pieces);

// Null unless the column is text or binary, and its dictionary is of a reasonable size. Made here,
// it gives the statistics too, for which libparquet would compare every row with both bounds.
arrow::Result<std::shared_ptr<arrow::DictionaryArray>>
with_dictionary(const arrow::ArrayVector &pieces, arrow::MemoryPool *pool);

parquet::EncodedStatistics statistics_of(const arrow::DictionaryArray &texts);

} // namespace tenon
