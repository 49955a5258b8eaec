#include "views.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

namespace tenon {
namespace {

using arrow::ArrayData;
using arrow::Result;

class Replacer {
  public:
    explicit Replacer(arrow::MemoryPool *pool) : context_(pool) {}

    Result<std::shared_ptr<ArrayData>> without_views(const std::shared_ptr<ArrayData> &given) {
        std::shared_ptr<arrow::DataType> type = given->type;
        if (arrow::is_binary_view_like(type->id())) {
            bool is_text = type->id() == arrow::Type::STRING_VIEW;
            ARROW_ASSIGN_OR_RAISE(
                auto cast,
                arrow::compute::Cast(given, is_text ? arrow::large_utf8() : arrow::large_binary(),
                                     arrow::compute::CastOptions::Safe(), &context_));
            return cast.array();
        }
        auto made = given->Copy();
        if (type->id() == arrow::Type::EXTENSION) {
            made->type = static_cast<const arrow::ExtensionType &>(*type).storage_type();
            ARROW_ASSIGN_OR_RAISE(auto storage, without_views(made));
            return storage == made ? given : storage;
        }
        if (given->dictionary) {
            ARROW_ASSIGN_OR_RAISE(made->dictionary, entries_of(given->dictionary));
            const auto &own = static_cast<const arrow::DictionaryType &>(*type);
            made->type = arrow::dictionary(own.index_type(), made->dictionary->type, own.ordered());
            return made->type->Equals(type) ? given : made;
        }
        arrow::FieldVector fields = type->fields();
        for (size_t i = 0; i < fields.size(); i++) {
            ARROW_ASSIGN_OR_RAISE(made->child_data[i], without_views(given->child_data[i]));
            fields[i] = fields[i]->WithType(made->child_data[i]->type);
        }
        if (made->child_data == given->child_data) return given;
        made->type = with_fields(*type, fields);
        return made;
    }

  private:
    static std::shared_ptr<arrow::DataType> with_fields(const arrow::DataType &type,
                                                        const arrow::FieldVector &fields) {
        switch (type.id()) {
        case arrow::Type::LIST: return arrow::list(fields[0]);
        case arrow::Type::LARGE_LIST: return arrow::large_list(fields[0]);
        case arrow::Type::MAP: return std::make_shared<arrow::MapType>(fields[0]);
        case arrow::Type::FIXED_SIZE_LIST:
            return arrow::fixed_size_list(
                fields[0], static_cast<const arrow::FixedSizeListType &>(type).list_size());
        default: return arrow::struct_(fields);
        }
    }

    // Pieces mostly share one dictionary, which is then copied only once.
    Result<std::shared_ptr<ArrayData>> entries_of(const std::shared_ptr<ArrayData> &given) {
        if (!arrow::is_binary_view_like(given->type->id())) return without_views(given);
        if (!given_entries_ || !arrow::MakeArray(given)->Equals(arrow::MakeArray(given_entries_))) {
            ARROW_ASSIGN_OR_RAISE(made_entries_, without_views(given));
            given_entries_ = given;
        }
        return made_entries_;
    }

    arrow::compute::ExecContext context_;
    std::shared_ptr<ArrayData> given_entries_, made_entries_;
};

} // namespace

arrow::Status replace_inner_views(arrow::ArrayVector *pieces, arrow::MemoryPool *pool) {
    Replacer replacer(pool);
    for (auto &piece : *pieces) {
        ARROW_ASSIGN_OR_RAISE(auto data, replacer.without_views(piece->data()));
        if (data == piece->data()) break;
        piece = arrow::MakeArray(data);
    }
    return arrow::Status::OK();
}

} // namespace tenon
