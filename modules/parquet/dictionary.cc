#include "dictionary.h"

#include <bit>
#include <cmath>
#include <optional>

namespace tenon {
namespace {

// Drawing n of d values gives about n^2 / 2d repeats, while those are few. So a sample of three
// times the root of the rows has this many if each value is used just often enough.
constexpr int64_t ROOTS = 3, REPEATS = ROOTS * ROOTS * USES_TO_PAY / 2;

std::optional<std::string_view> bytes_at(const arrow::Array &array, int64_t row) {
    arrow::Type::type id = array.type_id();
    if (is_text(id) || CodedTexts::is_form_of(*array.data()))
        return with_texts(array, [row](const auto &texts) { return texts.GetView(row); });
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
    const auto wanted = static_cast<int64_t>(ROOTS * std::sqrt(static_cast<double>(present))) + 1;
    // Odd, so as not to fall in with a cycle of the data.
    const int64_t step = present / wanted | 1;
    std::vector<uint64_t> seen(std::bit_ceil<size_t>(2 * (rows / step + 1))); // hashes
    int64_t size = 0, repeats = 0;
    for (const auto &piece : pieces) {
        for (; next < piece->length(); next += step) {
            if (piece->IsNull(next)) continue;
            auto bytes = bytes_at(*piece, next);
            if (!bytes) return true;
            const uint64_t hash = hash_of(*bytes) | 1;
            size_t at = hash >> 32 & (seen.size() - 1);
            while (seen[at] && seen[at] != hash) at = (at + 1) & (seen.size() - 1);
            repeats += std::exchange(seen[at], hash) == hash;
            if (repeats == 2 * REPEATS) return true;
            size++;
        }
        next -= piece->length();
    }
    return repeats >= size / 2 || 2 * repeats * present >= USES_TO_PAY * size * size;
}

} // namespace tenon
