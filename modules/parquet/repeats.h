// repeats.h: whether a dictionary would pay for a column. libparquet would find out by building
// one, which takes as long as all the rest of encoding.
#pragma once

#include <arrow/type_fwd.h>

namespace tenon {

// Judged by a sample of the rows. True for a type that is not sampled.
bool repeats_often(const arrow::ArrayVector &pieces);

} // namespace tenon
