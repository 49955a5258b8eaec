// size.h: how many bytes rows take.
#pragma once

#include <arrow/type_fwd.h>

namespace tenon {

// Of the batch's first rows. Unlike the size of their buffers, this is a sum over the rows, and so
// does not depend on how they are cut into batches.
int64_t size_of(const arrow::RecordBatch &batch, int64_t rows);
int64_t size_of(const arrow::ArrayData &column, int64_t rows);

} // namespace tenon
