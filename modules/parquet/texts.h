// texts.h: the values of a column of text or binary, whatever its layout.
#pragma once

#include <arrow/array.h>

#include <array>
#include <cstring>

namespace tenon {

// Copies and comparisons of this fixed size need no branch on a short text's length.
constexpr size_t HEAD_BYTES = 32;

struct Text : std::string_view {
    using Head = std::array<uint64_t, HEAD_BYTES / sizeof(uint64_t)>;

    bool has_slack; // HEAD_BYTES can be read from its start

    // The first bytes, and then zeros.
    Head head() const {
        static constexpr auto masks = [] {
            std::array<uint8_t, 2 * HEAD_BYTES> bytes{};
            std::fill_n(bytes.begin(), HEAD_BYTES, 0xff);
            return bytes;
        }();
        const size_t kept = std::min(size(), HEAD_BYTES);
        char spare[HEAD_BYTES];
        const char *from = data();
        if (!has_slack) [[unlikely]] {
            std::memset(spare, 0, sizeof spare);
            copy(spare, kept);
            from = spare;
        }
        auto word = [&](size_t at) {
            uint64_t bytes, mask;
            std::memcpy(&bytes, from + at, sizeof bytes);
            std::memcpy(&mask, &masks[HEAD_BYTES - kept + at], sizeof mask);
            return bytes & mask;
        };
        return {word(0), word(8), word(16), word(24)};
    }

    // May write HEAD_BYTES, however short the text is.
    void copy_to(uint8_t *to) const {
        if (has_slack && size() <= HEAD_BYTES)
            std::memcpy(to, data(), HEAD_BYTES);
        else
            copy(reinterpret_cast<char *>(to), size());
    }
};

inline bool is_text(arrow::Type::type id) {
    return arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id);
}

template <typename Array>
[[gnu::flatten]] bool each_text_as(const arrow::Array &piece, int64_t first, auto &visit) {
    const auto &texts = static_cast<const Array &>(piece);
    const char *end = nullptr;
    if constexpr (requires { texts.value_data(); })
        if (const auto &bytes = texts.value_data())
            end = bytes->template data_as<char>() + bytes->size();
    const bool has_nulls = piece.null_count();
    for (int64_t row = 0, rows = piece.length(); row < rows; row++) {
        if (has_nulls && piece.IsNull(row)) continue;
        std::string_view text = texts.GetView(row);
        if (!visit(Text{text, end && end - text.data() >= int64_t{HEAD_BYTES}}, first + row))
            return false;
    }
    return true;
}

// Calls visit(text, row) for all that are not NULL, for as long as it returns true.
bool each_text(const arrow::ArrayVector &pieces, auto visit) {
    int64_t first = 0;
    for (const auto &piece : pieces) {
        arrow::Type::type id = piece->type_id();
        if (!(arrow::is_binary_like(id) ? each_text_as<arrow::BinaryArray>(*piece, first, visit)
              : arrow::is_large_binary_like(id)
                  ? each_text_as<arrow::LargeBinaryArray>(*piece, first, visit)
                  : each_text_as<arrow::BinaryViewArray>(*piece, first, visit)))
            return false;
        first += piece->length();
    }
    return true;
}

} // namespace tenon
