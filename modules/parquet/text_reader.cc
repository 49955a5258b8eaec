// text_reader.cc: the flat reader of text. Texts stay where they are, in the dictionary or the
// page, and are copied only if the page has to go before they do.
#include "flat_reader.h"

#include <parquet/encoding.h>

#include <atomic>
#include <cstring>

namespace tenon {
namespace {

constexpr char TOO_FEW_VALUES[] = "a page has not as many texts as its levels say";
constexpr char SLACK[64] = {};
constexpr tn_parquet_text NO_TEXT = {SLACK, 0};

std::atomic<uint64_t> dictionaries = TN_FIRST_PARQUET_DICTIONARY;

class Texts final : public FlatReader {
  public:
    explicit Texts(const Chunk &chunk)
        : FlatReader(chunk), mean_size_(chunk.about.total_uncompressed_size() /
                                        std::max<int64_t>(chunk.about.num_values(), 1)) {}

    tn_parquet_part part() override {
        tn_parquet_part part{};
        part.texts = is_coded_ ? entries_ : texts_;
        part.codes = is_coded_ ? &codes_[0] : nullptr;
        part.entries = entry_count_;
        part.dictionary = dictionary_;
        part.is_valid = nulls_ ? &is_valid_[0] : nullptr;
        part.longest = longest_;
        return part;
    }

    int64_t width() const override {
        // Long texts may follow the short ones that were read last.
        return int64_t{sizeof(tn_parquet_text)} +
               std::max(added_bytes_ / std::max<int64_t>(rows_, 1), mean_size_);
    }

  private:
    void begin(int64_t rows) override {
        codes_.reserve(rows_ = rows);
        is_coded_ = true;
        copies_.clear();
        loose_ = added_bytes_ = 0;
    }

    void leave_page() override {
        if (!is_coded_) copy_loose(filled_);
    }

    void take_dictionary(const Page &page) override {
        const std::span<uint8_t> bytes(entry_bytes_.reserve(std::ssize(page.values)),
                                       page.values.size());
        std::ranges::copy(page.values, bytes.begin());
        plain_ = bytes;
        const int64_t before = added_bytes_;
        decode_plain(entries_.reserve(page.count + 1), page.count);
        added_bytes_ = before;
        entries_[entry_count_ = page.count] = NO_TEXT;
        dictionary_ = dictionaries++;
    }

    void enter_page(const Page &page) override {
        plain_ = page.values;
        decoder_.reset();
        if (plain_.empty() || page.encoding == parquet::Encoding::PLAIN) return;
        decoder_ =
            parquet::MakeTypedDecoder<parquet::ByteArrayType>(page.encoding, &column_, pool_);
        decoder_->SetData(static_cast<int>(page.count), plain_.data(),
                          static_cast<int>(plain_.size()));
    }

    void look_up(std::span<const uint32_t> indices) override {
        if (is_coded_ && !dictionary_) stop_coding(); // There are only NULLs.
        if (is_coded_)
            std::ranges::copy(indices, codes_ + filled_);
        else
            for (size_t i = 0; i < indices.size(); i++) texts_[filled_ + i] = entries_[indices[i]];
    }

    void decode(int64_t count) override {
        if (is_coded_) stop_coding();
        tn_parquet_text *to = texts_ + filled_;
        if (!decoder_ || !count) return decode_plain(to, count);
        for (auto [size, bytes] : decode_step(count)) add(to++, size ? bytes : plain_.data(), size);
        // These lie in the decoder, until its next call.
        if (decoder_->encoding() == parquet::Encoding::DELTA_BYTE_ARRAY)
            copy_loose(filled_ + count);
    }

    void pass_over(int64_t count) override {
        if (decoder_) return void(decode_step(count));
        while (count--) take_plain();
    }

    void spread(int64_t present, int64_t rows) override {
        if (is_coded_)
            spread_as<uint32_t>(codes_, entry_count_, present, rows);
        else
            spread_as<tn_parquet_text>(texts_, NO_TEXT, present, rows);
        if (loose_ > filled_) loose_ = filled_ + rows;
    }

    void keep_values(std::span<const uint16_t> picks) override {
        if (is_coded_)
            keep_as<uint32_t>(codes_, picks);
        else
            keep_as<tn_parquet_text>(texts_, picks);
    }

    void stop_coding() {
        is_coded_ = false;
        texts_.reserve(rows_);
        for (; loose_ < filled_; loose_++) texts_[loose_] = entries_[codes_[loose_]];
    }

    void add(tn_parquet_text *to, const uint8_t *bytes, size_t size) {
        *to = {reinterpret_cast<const char *>(bytes), size};
        longest_ = std::max(longest_, size);
        added_bytes_ += static_cast<int64_t>(size);
    }

    std::span<const uint8_t> take_plain() {
        uint32_t size;
        require(plain_.size() >= sizeof size, TOO_FEW_VALUES);
        std::memcpy(&size, plain_.data(), sizeof size);
        require(plain_.size() - sizeof size >= size, TOO_FEW_VALUES);
        return std::exchange(plain_, plain_.subspan(sizeof size + size)).subspan(sizeof size, size);
    }

    void decode_plain(tn_parquet_text *__restrict to, int64_t count) {
        while (count--) {
            const auto text = take_plain();
            add(to++, text.data(), text.size());
        }
    }

    std::span<const parquet::ByteArray> decode_step(int64_t count) {
        static thread_local std::array<parquet::ByteArray, STEP_ROWS> step;
        require(decoder_->Decode(step.data(), static_cast<int>(count)) == count, TOO_FEW_VALUES);
        return std::span(step).first(count);
    }

    void copy_loose(int64_t end) {
        const std::span loose(texts_ + loose_, texts_ + end);
        loose_ = end;
        size_t size = 0;
        for (const auto &text : loose) size += text.size;
        char *to = copies_.emplace_back(pool_).reserve(static_cast<int64_t>(size));
        for (auto &text : loose) to = std::copy_n(std::exchange(text.data, to), text.size, to);
    }

    Room<uint8_t> entry_bytes_{pool_};
    Room<tn_parquet_text> entries_{pool_}; // and then one for NULL
    uint32_t entry_count_ = 0;
    uint64_t dictionary_ = 0;

    std::span<const uint8_t> plain_; // the rest of the page, unless a decoder has that
    std::unique_ptr<parquet::ByteArrayDecoder> decoder_;

    bool is_coded_ = true; // for as long as all the rows' texts are entries
    Room<uint32_t> codes_{pool_};
    Room<tn_parquet_text> texts_{pool_};
    std::vector<Room<char>> copies_;
    int64_t rows_ = 0, loose_ = 0; // the first row whose text may lie in the page
    int64_t mean_size_, added_bytes_ = 0;
    size_t longest_ = 0;
};

} // namespace

std::unique_ptr<FlatReader> open_texts(const Chunk &chunk) {
    return std::make_unique<Texts>(chunk);
}

} // namespace tenon
