#include "indices.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

namespace tenon {

IndexTypes::IndexTypes(const arrow::Schema &schema) {
    for (int i = 0; i < schema.num_fields(); i++) {
        const arrow::DataType &type = *schema.field(i)->type();
        if (type.id() != arrow::Type::DICTIONARY || type.bit_width() >= 32) continue;
        bool is_signed = arrow::is_signed_integer(
            *static_cast<const arrow::DictionaryType &>(type).index_type());
        size_t values = type.bit_width() == 8 ? 0x100 : 0x10000;
        narrow_.push_back({i, is_signed ? values / 2 : values, {}, {}});
    }
}

void IndexTypes::add(const arrow::RecordBatch &batch) {
    for (Narrow &own : narrow_) {
        auto entries = arrow::MakeArray(batch.column_data(own.column)->dictionary);
        if (own.latest && own.latest->Equals(entries)) continue;
        own.latest = entries;
        for (int64_t i = 0; i < entries->length() && own.hashes.size() <= own.most; i++)
            own.hashes.insert(entries->GetScalar(i).ValueOrDie()->hash());
    }
}

std::shared_ptr<arrow::Schema> IndexTypes::widened(const arrow::Schema &schema) const {
    arrow::FieldVector fields = schema.fields();
    for (const Narrow &own : narrow_) {
        if (own.hashes.size() <= own.most) continue;
        const auto &type = static_cast<const arrow::DictionaryType &>(*fields[own.column]->type());
        fields[own.column] = fields[own.column]->WithType(
            arrow::dictionary(arrow::int32(), type.value_type(), type.ordered()));
    }
    return arrow::schema(std::move(fields), schema.metadata());
}

} // namespace tenon
