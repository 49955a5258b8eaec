// categories.h: gives the pieces of a column of Arrow's dictionary type one dictionary, which does
// not depend on where they were cut. libparquet writes a dictionary as it is given.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace tenon {

// The first `fixed` entries keep their places, and the others follow in the order of their first
// use. With SIZE_MAX all are fixed, and pieces whose dictionaries differ stay apart.
arrow::Status unite_categories(arrow::ArrayVector *pieces, size_t fixed, arrow::MemoryPool *pool);

} // namespace tenon
