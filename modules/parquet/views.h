// views.h: libparquet writes a column of string or binary views, but not views inside a list, a
// struct or a dictionary, where Polars has them.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace tenon {

// Replaces such views by large strings or binaries, which give the same pages.
arrow::Status replace_inner_views(arrow::ArrayVector *pieces, arrow::MemoryPool *pool);

} // namespace tenon
