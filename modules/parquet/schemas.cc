#include "schemas.h"

#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>

namespace tenon {
namespace {

using arrow::Status;

// The names and parameters of the extension types in a field, but for those that tenon knows.
// One that is not registered in this process is only metadata.
std::string opaque_types(const arrow::Field &field) {
    const arrow::DataType *type = field.type().get();
    std::string name, parameters;
    if (type->id() == arrow::Type::EXTENSION) {
        const auto &extension = static_cast<const arrow::ExtensionType &>(*type);
        name = extension.extension_name(), parameters = extension.Serialize();
    } else if (field.metadata()) {
        name = field.metadata()->Get("ARROW:extension:name").ValueOr("");
        parameters = field.metadata()->Get("ARROW:extension:metadata").ValueOr("");
    }
    std::string all = name == "arrow.json" || name == "arrow.uuid" ? "" : name + parameters;
    for (const auto &child : type->fields()) all += opaque_types(*child);
    return all;
}

// What such a type stores means nothing in another, as with periods of two frequencies.
Status check_opaque_types(const arrow::Schema &own, const arrow::Schema &other) {
    for (const auto &field : own.fields()) {
        auto twin = other.GetFieldByName(field->name());
        if (twin && field->type()->id() != arrow::Type::NA &&
            twin->type()->id() != arrow::Type::NA && opaque_types(*field) != opaque_types(*twin))
            return Status::TypeError("column \"", field->name(),
                                     "\" differs in its extension type; convert it to one type");
    }
    return Status::OK();
}

// A column that is JSON in one file and a string in another is a string. One of the null type takes
// the other's metadata, which may hold an extension type.
std::shared_ptr<arrow::Schema> with_shared_extensions(const arrow::Schema &own,
                                                      const arrow::Schema &other) {
    arrow::FieldVector fields = own.fields();
    for (auto &field : fields) {
        auto twin = other.GetFieldByName(field->name());
        if (field->type()->id() == arrow::Type::NA && twin)
            field = field->WithMetadata(twin->metadata());
        if (field->type()->id() == arrow::Type::EXTENSION && twin &&
            twin->type()->id() != arrow::Type::NA && !twin->type()->Equals(field->type()))
            field = arrow::field(
                field->name(),
                static_cast<const arrow::ExtensionType &>(*field->type()).storage_type());
    }
    return arrow::schema(std::move(fields));
}

} // namespace

arrow::Result<std::shared_ptr<arrow::Schema>> united(const std::shared_ptr<arrow::Schema> &earlier,
                                                     const arrow::Schema &added) {
    ARROW_RETURN_NOT_OK(check_opaque_types(*earlier, added));
    if (earlier->Equals(added)) return earlier;
    ARROW_ASSIGN_OR_RAISE(auto both, arrow::UnifySchemas({with_shared_extensions(*earlier, added),
                                                          with_shared_extensions(added, *earlier)},
                                                         arrow::Field::MergeOptions::Permissive()));
    arrow::FieldVector fields = both->fields();
    for (auto &field : fields) field = field->WithNullable(true);
    return arrow::schema(std::move(fields));
}

} // namespace tenon
