// number_reader.cc: the flat reader of numbers, which it gives as an Arrow array.
#include "flat_reader.h"

#include <arrow/c/abi.h>
#include <parquet/encoding.h>

#include <cstring>

namespace tenon {
namespace {

constexpr char TOO_FEW_VALUES[] = "a page has not as many values as its levels say";

// `Number` is Arrow's form, but that a boolean takes a byte.
template <typename Type, typename Number = typename Type::c_type>
class Numbers final : public FlatReader {
  public:
    explicit Numbers(const Chunk &chunk) : FlatReader(chunk) {}

    tn_parquet_part part() override {
        buffers_ = {nulls_ ? packed(is_valid_, &validity_) : nullptr, values_};
        if constexpr (std::is_same_v<Number, bool>) buffers_[1] = packed(values_, &bits_);
        array_.length = filled_;
        array_.null_count = nulls_;
        array_.n_buffers = std::ssize(buffers_);
        array_.buffers = buffers_.data();
        array_.release = [](ArrowArray *array) { array->release = nullptr; };
        tn_parquet_part part{};
        part.array = &array_;
        return part;
    }

    int64_t width() const override { return sizeof(Number); }

  private:
    using Stored = typename Type::c_type;

    // Whether plain pages are arrays of it.
    static constexpr bool IS_AS_STORED = std::is_arithmetic_v<Stored> && sizeof(Stored) > 1;

    void begin(int64_t rows) override { values_.reserve(rows); }

    void take_dictionary(const Page &page) override {
        entries_.reserve(page.count);
        enter_page(page);
        for (int64_t done = 0; done < page.count; done += STEP_ROWS)
            decode_to(entries_ + done, std::min(page.count - done, STEP_ROWS));
    }

    void enter_page(const Page &page) override {
        plain_ = page.values;
        decoder_.reset();
        if (plain_.empty() || (IS_AS_STORED && page.encoding == parquet::Encoding::PLAIN)) return;
        decoder_ = parquet::MakeTypedDecoder<Type>(page.encoding, &column_, pool_);
        decoder_->SetData(static_cast<int>(page.count), plain_.data(),
                          static_cast<int>(plain_.size()));
    }

    void look_up(std::span<const uint32_t> indices) override {
        const Number *entries = entries_;
        Number *to = values_ + filled_;
#pragma GCC unroll 4
        for (uint32_t index : indices) *to++ = entries[index];
    }

    void decode(int64_t count) override {
        if (count) decode_to(values_ + filled_, count);
    }

    void pass_over(int64_t count) override {
        if (!decoder_) return void(take_plain(count));
        std::array<Stored, STEP_ROWS> dropped;
        decode_stored(dropped.data(), count);
    }

    void spread(int64_t present, int64_t rows) override {
        spread_as<Number>(values_, {}, present, rows);
    }

    void keep_values(std::span<const uint16_t> picks) override { keep_as<Number>(values_, picks); }

    const uint8_t *take_plain(int64_t count) {
        const size_t size = count * sizeof(Stored);
        require(size <= plain_.size(), TOO_FEW_VALUES);
        return std::exchange(plain_, plain_.subspan(size)).data();
    }

    void decode_stored(Stored *to, int64_t count) {
        if (decoder_)
            require(decoder_->Decode(to, static_cast<int>(count)) == count, TOO_FEW_VALUES);
        else
            std::memcpy(to, take_plain(count), count * sizeof(Stored));
    }

    void decode_to(Number *to, int64_t count) {
        if constexpr (std::is_same_v<Number, Stored>) {
            decode_stored(to, count);
        } else {
            std::array<Stored, STEP_ROWS> step;
            decode_stored(step.data(), count);
            for (int64_t i = 0; i < count; i++) to[i] = converted(step[i]);
        }
    }

    Number converted(std::integral auto value) const { return static_cast<Number>(value); }

    // A decimal's bytes come highest first.
    Number converted(parquet::FixedLenByteArray bytes) const {
        Number value = bytes.ptr[0] & 0x80 ? -1 : 0;
        for (int i = 0; i < column_.type_length(); i++) value = value << 8 | bytes.ptr[i];
        return value;
    }

    const uint8_t *packed(const bool *flags, Room<uint8_t> *room) const {
        uint8_t *bits = room->reserve((filled_ + 7) / 8);
        for (int64_t i = 0; i < filled_; i += 8) {
            uint64_t eight;
            std::memcpy(&eight, flags + i, sizeof eight);
            bits[i / 8] = (eight & 0x0101010101010101) * 0x0102040810204080 >> 56;
        }
        return bits;
    }

    Room<Number> values_{pool_}, entries_{pool_};
    Room<uint8_t> validity_{pool_}, bits_{pool_};
    std::span<const uint8_t> plain_; // the rest of the page, unless a decoder has that
    std::unique_ptr<typename parquet::EncodingTraits<Type>::Decoder> decoder_;
    std::array<const void *, 2> buffers_{};
    ArrowArray array_{};
};

template <typename... Types> std::unique_ptr<FlatReader> open(const Chunk &chunk) {
    return std::make_unique<Numbers<Types...>>(chunk);
}

template <typename Stored> NumbersOpener opener_of_integers(const arrow::DataType &type) {
    using arrow::Type;
    switch (type.id()) {
    case Type::INT8:
    case Type::UINT8: return open<Stored, int8_t>;
    case Type::INT16:
    case Type::UINT16: return open<Stored, int16_t>;
    case Type::DECIMAL128: return open<Stored, __int128_t>;
    case Type::INT32:
    case Type::UINT32:
    case Type::INT64:
    case Type::UINT64:
    case Type::DATE32:
    case Type::TIME32:
    case Type::TIME64:
    case Type::TIMESTAMP:
    case Type::DURATION:
        return type.byte_width() == sizeof(typename Stored::c_type) ? open<Stored> : nullptr;
    default: return nullptr;
    }
}

} // namespace

NumbersOpener opener_of_numbers(const parquet::ColumnDescriptor &column,
                                const arrow::DataType &type) {
    using arrow::Type;
    switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
        return type.id() == Type::BOOL ? open<parquet::BooleanType> : nullptr;
    case parquet::Type::INT32: return opener_of_integers<parquet::Int32Type>(type);
    case parquet::Type::INT64: return opener_of_integers<parquet::Int64Type>(type);
    case parquet::Type::FLOAT: return type.id() == Type::FLOAT ? open<parquet::FloatType> : nullptr;
    case parquet::Type::DOUBLE:
        return type.id() == Type::DOUBLE ? open<parquet::DoubleType> : nullptr;
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        return type.id() == Type::DECIMAL128 && column.type_length() > 0 &&
                       column.type_length() <= type.byte_width()
                   ? open<parquet::FLBAType, __int128_t>
                   : nullptr;
    default: return nullptr;
    }
}

} // namespace tenon
