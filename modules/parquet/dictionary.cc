#include "dictionary.h"

#include <optional>

namespace tenon {
namespace {

constexpr int64_t SAMPLE_ROWS = 1024;

template <typename Array> std::string_view text_at(const arrow::Array &array, int64_t row) {
    return static_cast<const Array &>(array).GetView(row);
}

std::optional<std::string_view> bytes_at(const arrow::Array &array, int64_t row) {
    arrow::Type::type id = array.type_id();
    if (arrow::is_binary_like(id)) return text_at<arrow::BinaryArray>(array, row);
    if (arrow::is_large_binary_like(id)) return text_at<arrow::LargeBinaryArray>(array, row);
    if (arrow::is_binary_view_like(id)) return text_at<arrow::BinaryViewArray>(array, row);
    int64_t width = array.type()->byte_width();
    if (width <= 0 || id == arrow::Type::DICTIONARY || id == arrow::Type::EXTENSION) return {};
    return std::string_view(array.data()->GetValues<char>(1, (array.offset() + row) * width),
                            width);
}

} // namespace

bool repeats_often(const arrow::ArrayVector &pieces) {
    int64_t rows = 0, next = 0, present = 0;
    for (const auto &piece : pieces) {
        rows += piece->length();
        present += piece->length() - piece->null_count();
    }
    int64_t step = rows / SAMPLE_ROWS | 1; // odd, so as not to fall in with a cycle of the data
    std::array<uint64_t, 4 * SAMPLE_ROWS> seen{}; // hashes, of which a sample fills under half
    int64_t size = 0, repeats = 0;
    for (const auto &piece : pieces) {
        for (; next < piece->length(); next += step) {
            if (piece->IsNull(next)) continue;
            auto bytes = bytes_at(*piece, next);
            if (!bytes) return true;
            const uint64_t hash = XXH3_64bits_withSeed(bytes->data(), bytes->size(), SEED) | 1;
            size_t at = (hash >> 32) % seen.size();
            while (seen[at] && seen[at] != hash) at = (at + 1) % seen.size();
            repeats += std::exchange(seen[at], hash) == hash;
            size++;
        }
        next -= piece->length();
    }
    // Drawing `size` of d values gives about size^2 / 2d repeats, while those are few.
    return repeats >= size / 2 || 2 * repeats * present >= USES_TO_PAY * size * size;
}

} // namespace tenon
