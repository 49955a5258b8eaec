// texts.h: the values of a column of text or binary, whatever its layout.
#pragma once

#include <arrow/array.h>

namespace tenon {

inline bool is_text(arrow::Type::type id) {
    return arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id);
}

// A piece of a column of text that came as indices, under the contract of writer_add.
struct CodedTexts {
    explicit CodedTexts(const arrow::ArrayData &piece)
        : codes(piece.GetValues<uint16_t>(1)), offsets(piece.dictionary->GetValues<int32_t>(1)),
          bytes(piece.dictionary->GetValues<char>(2, 0)), entries(piece.dictionary->length) {}

    static const std::shared_ptr<arrow::DataType> &type() {
        static const auto coded = arrow::dictionary(arrow::uint16(), arrow::binary());
        return coded;
    }

    static bool is_form_of(const arrow::ArrayData &piece) { return piece.type == type(); }

    std::string_view entry(size_t code) const {
        return {bytes + offsets[code], static_cast<size_t>(offsets[code + 1] - offsets[code])};
    }

    std::string_view GetView(int64_t row) const { return entry(codes[row]); }

    const uint16_t *codes;
    const int32_t *offsets;
    const char *bytes;
    int64_t entries;
};

// Calls use(texts) with something that has GetView(row).
auto with_texts(const arrow::Array &piece, auto use) {
    const arrow::Type::type id = piece.type_id();
    if (CodedTexts::is_form_of(*piece.data())) return use(CodedTexts(*piece.data()));
    if (arrow::is_binary_like(id)) return use(static_cast<const arrow::BinaryArray &>(piece));
    if (arrow::is_large_binary_like(id))
        return use(static_cast<const arrow::LargeBinaryArray &>(piece));
    return use(static_cast<const arrow::BinaryViewArray &>(piece));
}

// Calls visit(text, row) for all that are not NULL, for as long as it returns true.
bool each_text(const arrow::Array &piece, auto visit) {
    return with_texts(
        piece, [&](const auto &texts) __attribute__((flatten)) {
            const bool has_nulls = piece.null_count();
            for (int64_t row = 0, rows = piece.length(); row < rows; row++)
                if (!(has_nulls && piece.IsNull(row)) && !visit(texts.GetView(row), row))
                    return false;
            return true;
        });
}

} // namespace tenon
