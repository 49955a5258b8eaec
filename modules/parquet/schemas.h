// schemas.h: the columns of a table whose files differ.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace tenon {

// Has the columns of both, matched by name, in types that hold the values of both.
arrow::Result<std::shared_ptr<arrow::Schema>> united(const std::shared_ptr<arrow::Schema> &earlier,
                                                     const arrow::Schema &added);

} // namespace tenon
