#include "bounds.h"

#include <arrow/array.h>
#include <arrow/util/endian.h>

namespace tenon {
namespace {

constexpr size_t PREFIX_BYTES = sizeof(uint64_t);
constexpr size_t LONGEST_BOUND = 256; // footers are held in memory

// A number that orders as the text's first bytes do. `end` is that of the readable memory.
[[gnu::always_inline]] inline uint64_t prefix_of(std::string_view text, const char *end) {
    uint64_t word = 0;
    if (text.empty()) return 0;
    if (end - text.data() >= int64_t{PREFIX_BYTES})
        std::memcpy(&word, text.data(), PREFIX_BYTES);
    else
        std::memcpy(&word, text.data(), text.size());
    size_t surplus = PREFIX_BYTES - std::min(text.size(), PREFIX_BYTES);
    return arrow::bit_util::FromBigEndian(word) & ~uint64_t{0} << 8 * surplus;
}

struct Bound {
    std::string_view text;
    uint64_t prefix;

    // Without a branch, as a column of few values often equals a bound.
    bool needs_comparing(std::string_view other, uint64_t other_prefix) const {
        size_t undecided = (other.size() ^ text.size()) | text.size() / (PREFIX_BYTES + 1);
        return std::min<size_t>(other_prefix == prefix, undecided);
    }
};

template <typename Array> void set_bounds(const Array &texts, parquet::EncodedStatistics *to) {
    const char *end =
        reinterpret_cast<const char *>(texts.raw_data()) + texts.value_offset(texts.length());
    int64_t row = 0;
    while (texts.IsNull(row)) row++;
    Bound least{texts.GetView(row), prefix_of(texts.GetView(row), end)}, most = least;
    for (bool has_nulls = texts.null_count(); row < texts.length(); row++) {
        if (has_nulls && texts.IsNull(row)) continue;
        std::string_view text = texts.GetView(row);
        uint64_t prefix = prefix_of(text, end);
        if (prefix < least.prefix || (least.needs_comparing(text, prefix) && text < least.text))
            least = {text, prefix};
        if (prefix > most.prefix || (most.needs_comparing(text, prefix) && text > most.text))
            most = {text, prefix};
    }
    if (std::max(least.text.size(), most.text.size()) > LONGEST_BOUND) return;
    to->set_min(std::string(least.text)).set_max(std::string(most.text));
    to->is_min_value_exact = to->is_max_value_exact = true;
}

} // namespace

bool has_own_statistics(const arrow::DataType &type) {
    return arrow::is_base_binary_like(type.id());
}

parquet::EncodedStatistics statistics_of(const arrow::Array &texts) {
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(texts.null_count());
    if (texts.null_count() == texts.length()) return statistics;
    if (arrow::is_binary_like(texts.type_id()))
        set_bounds(static_cast<const arrow::BinaryArray &>(texts), &statistics);
    else
        set_bounds(static_cast<const arrow::LargeBinaryArray &>(texts), &statistics);
    return statistics;
}

} // namespace tenon
