#include "dictionary.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/util/bitmap_ops.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <optional>

namespace tenon {
namespace {

constexpr int64_t SAMPLE_ROWS = 1024;
constexpr int64_t USES_TO_PAY = 3; // how often a value must occur, on average
constexpr int64_t MOST_ENTRY_BYTES = 1 << 20, MOST_ENTRIES = 1 << 16;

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

// Numbers texts in the order of their first appearance.
class Entries {
  public:
    // -1 if there would be too many.
    int32_t number_of(std::string_view text) {
        auto hash = static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()));
        Slot *slot = find(hash, text);
        if (slot->number >= 0) return slot->number;
        bytes_ += std::ssize(text);
        if (bytes_ > MOST_ENTRY_BYTES || std::ssize(texts_) == MOST_ENTRIES) return -1;
        *slot = {hash, static_cast<int32_t>(texts_.size())};
        texts_.push_back(text);
        if (2 * texts_.size() > slots_.size()) grow();
        return static_cast<int32_t>(texts_.size()) - 1;
    }

    const std::vector<std::string_view> &texts() const { return texts_; }

  private:
    struct Slot {
        uint32_t hash = 0;
        int32_t number = -1;
    };

    Slot *find(uint32_t hash, std::string_view text) {
        for (size_t at = hash;; at++) {
            Slot *slot = &slots_[at & (slots_.size() - 1)];
            if (slot->number < 0 || (slot->hash == hash && texts_[slot->number] == text))
                return slot;
        }
    }

    void grow() {
        for (Slot old : std::exchange(slots_, std::vector<Slot>(4 * slots_.size())))
            if (old.number >= 0) *find(old.hash, texts_[old.number]) = old;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(2048);
    std::vector<std::string_view> texts_;
    int64_t bytes_ = 0;
};

template <typename Array>
bool number_rows(const arrow::Array &piece, Entries *entries, int32_t *to) {
    bool has_nulls = piece.null_count();
    for (int64_t row = 0; row < piece.length(); row++) {
        to[row] =
            has_nulls && piece.IsNull(row) ? 0 : entries->number_of(text_at<Array>(piece, row));
        if (to[row] < 0) return false;
    }
    return true;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> validity_of(const arrow::ArrayVector &pieces,
                                                          int64_t rows, arrow::MemoryPool *pool) {
    ARROW_ASSIGN_OR_RAISE(auto bits, arrow::AllocateBitmap(rows, pool));
    std::memset(bits->mutable_data(), 0xff, bits->size());
    int64_t done = 0;
    for (const auto &piece : pieces) {
        if (piece->null_count())
            arrow::internal::CopyBitmap(piece->null_bitmap_data(), piece->offset(), piece->length(),
                                        bits->mutable_data(), done);
        done += piece->length();
    }
    return bits;
}

} // namespace

bool repeats_often(const arrow::ArrayVector &pieces) {
    int64_t rows = 0, next = 0, present = 0;
    for (const auto &piece : pieces) {
        rows += piece->length();
        present += piece->length() - piece->null_count();
    }
    int64_t step = rows / SAMPLE_ROWS | 1; // odd, so as not to fall in with a cycle of the data
    std::vector<size_t> hashes;
    for (const auto &piece : pieces) {
        for (; next < piece->length(); next += step) {
            if (piece->IsNull(next)) continue;
            auto bytes = bytes_at(*piece, next);
            if (!bytes) return true;
            hashes.push_back(XXH3_64bits(bytes->data(), bytes->size()));
        }
        next -= piece->length();
    }
    std::sort(hashes.begin(), hashes.end());
    int64_t size = std::ssize(hashes),
            repeats = hashes.end() - std::unique(hashes.begin(), hashes.end());
    // Drawing `size` of d values gives about size^2 / 2d repeats, while those are few.
    return repeats >= size / 2 || 2 * repeats * present >= USES_TO_PAY * size * size;
}

arrow::Result<std::shared_ptr<arrow::DictionaryArray>>
with_dictionary(const arrow::ArrayVector &pieces, arrow::MemoryPool *pool) {
    arrow::Type::type id = pieces[0]->type_id();
    auto number = arrow::is_binary_like(id)         ? number_rows<arrow::BinaryArray>
                  : arrow::is_large_binary_like(id) ? number_rows<arrow::LargeBinaryArray>
                  : arrow::is_binary_view_like(id)  ? number_rows<arrow::BinaryViewArray>
                                                    : nullptr;
    if (!number) return nullptr;
    int64_t rows = 0, done = 0;
    for (const auto &piece : pieces) rows += piece->length();
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr numbers,
                          arrow::AllocateBuffer(rows * int64_t{sizeof(int32_t)}, pool));
    Entries entries;
    for (const auto &piece : pieces) {
        if (!number(*piece, &entries, numbers->mutable_data_as<int32_t>() + done)) return nullptr;
        done += piece->length();
    }
    if (entries.texts().empty()) return nullptr;

    arrow::BinaryBuilder builder(pool);
    for (std::string_view text : entries.texts()) ARROW_RETURN_NOT_OK(builder.Append(text));
    ARROW_ASSIGN_OR_RAISE(auto texts, builder.Finish());
    ARROW_ASSIGN_OR_RAISE(auto validity, validity_of(pieces, rows, pool));
    return std::make_shared<arrow::DictionaryArray>(
        arrow::dictionary(arrow::int32(), arrow::binary()),
        std::make_shared<arrow::Int32Array>(rows, numbers, validity), texts);
}

parquet::EncodedStatistics statistics_of(const arrow::DictionaryArray &texts) {
    const arrow::Array &entries = *texts.dictionary();
    std::string_view least = text_at<arrow::BinaryArray>(entries, 0), most = least;
    for (int64_t i = 1; i < entries.length(); i++) {
        least = std::min(least, text_at<arrow::BinaryArray>(entries, i));
        most = std::max(most, text_at<arrow::BinaryArray>(entries, i));
    }
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(texts.null_count());
    if (std::max(least.size(), most.size()) > LONGEST_BOUND) return statistics;
    statistics.set_min(std::string(least)).set_max(std::string(most));
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    return statistics;
}

} // namespace tenon
