// encoder.h: row groups that are encoded apart from each other, and the footer that unites them.
// libparquet writes a file's row groups one after another. So each is encoded as if it were a
// file's only one, and the footer is rebuilt with the offsets that they got.
#pragma once

#include "blocks.h"
#include "pool.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <span>

namespace tenon {

constexpr std::string_view MAGIC = TN_PARQUET_MAGIC;

struct PlacedGroup {
    std::shared_ptr<arrow::Buffer> footer; // serialized, which is a tenth of the size
    int64_t offset;                        // of its pages in the file
};

// Writes the pages to a stream that stands as if after MAGIC, and returns the group's own footer.
// The bytes depend on the rows, and not on how they are cut into batches or on the threads,
// which share the columns.
arrow::Result<std::shared_ptr<arrow::Buffer>> encode_group(const arrow::Schema &schema,
                                                           std::span<const size_t> fixed_entries,
                                                           arrow::RecordBatchVector batches,
                                                           const std::shared_ptr<Blocks> &pages,
                                                           size_t threads, Pool *pool);

// All that follows the last row group.
arrow::Status encode_footer(const arrow::Schema &schema, const std::vector<PlacedGroup> &groups,
                            Blocks *to, Pool *pool);

} // namespace tenon
