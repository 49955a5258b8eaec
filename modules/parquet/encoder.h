// encoder.h: row groups that are encoded apart from each other, and the footer that unites them.
// libparquet writes a file's row groups one after another. So each is made a file of its own in
// memory, of which the pages are kept, and the footer is rebuilt with the offsets that they got.
#pragma once

#include "pool.h"

#include <arrow/record_batch.h>

namespace tenon {

constexpr std::string_view MAGIC = "PAR1";

struct EncodedGroup {
    arrow::BufferVector pages;
    std::shared_ptr<arrow::Buffer> footer; // serialized, which is a tenth of the size
};

struct PlacedGroup {
    std::shared_ptr<arrow::Buffer> footer;
    int64_t offset; // of its pages in the file
};

// The bytes depend on the rows, and not on how they are cut into batches.
arrow::Result<EncodedGroup> encode_group(const std::shared_ptr<arrow::Schema> &schema,
                                         arrow::RecordBatchVector batches, Pool *pool);

// All that follows the last row group.
arrow::Result<arrow::BufferVector>
encode_footer(const arrow::Schema &schema, const std::vector<PlacedGroup> &groups, Pool *pool);

} // namespace tenon
