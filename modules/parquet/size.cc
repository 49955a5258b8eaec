#include "size.h"

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

namespace tenon {
namespace {

using arrow::Type;

int64_t size_of(const arrow::ArrayData &array, int64_t first, int64_t count);

template <typename Offset>
int64_t size_between_offsets(const arrow::ArrayData &array, int64_t first, int64_t count) {
    const Offset *offsets = array.GetValues<Offset>(1) + first;
    int64_t items = offsets[count] - offsets[0];
    return count * int64_t{sizeof(Offset)} +
           (array.child_data.empty() ? items : size_of(*array.child_data[0], offsets[0], items));
}

int64_t size_of(const arrow::ArrayData &array, int64_t first, int64_t count) {
    if (!count) return 0;
    const arrow::DataType *type = array.type.get();
    if (type->id() == Type::EXTENSION)
        type = static_cast<const arrow::ExtensionType *>(type)->storage_type().get();
    int64_t size = 0, each = 1;
    switch (type->id()) {
    case Type::STRING:
    case Type::BINARY:
    case Type::LIST:
    case Type::MAP: return size_between_offsets<int32_t>(array, first, count);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
    case Type::LARGE_LIST: return size_between_offsets<int64_t>(array, first, count);
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW:
        for (const auto *views = array.GetValues<arrow::BinaryViewType::c_type>(1) + first;
             count--;)
            size +=
                int64_t{sizeof *views} + (array.IsValid(first + count) ? views[count].size() : 0);
        return size;
    case Type::FIXED_SIZE_LIST:
        each = static_cast<const arrow::FixedSizeListType *>(type)->list_size();
        [[fallthrough]];
    case Type::STRUCT:
        for (const auto &child : array.child_data)
            size += size_of(*child, (array.offset + first) * each, count * each);
        return size;
    default: return count * std::max(type->byte_width(), 1);
    }
}

} // namespace

int64_t size_of(const arrow::ArrayData &column, int64_t rows) { return size_of(column, 0, rows); }

int64_t size_of(const arrow::RecordBatch &batch, int64_t rows) {
    int64_t size = 0;
    for (const auto &column : batch.column_data()) size += size_of(*column, 0, rows);
    return size;
}

} // namespace tenon
