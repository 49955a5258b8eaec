// runs.h: reads Parquet's mixture of repeated and bit-packed runs, in which levels and dictionary
// indices are stored. libparquet has no public decoder of it that can pass over values.
#pragma once

#include <cstdint>
#include <span>

namespace tenon {

// Slack must follow the bytes. Its methods throw if those end too early.
class Runs {
  public:
    Runs() = default;
    Runs(std::span<const uint8_t> bytes, unsigned width);

    // One run of single bits, without a header.
    static Runs of_bits(std::span<const uint8_t> bytes);

    void read(int64_t count, uint32_t *to);
    void skip(int64_t count);

    // Does so only if they are in one run of repeated ones.
    bool skip_ones(int64_t count) {
        if (!left_) begin_run();
        if (packed_ || repeated_ != 1 || left_ < count) return false;
        left_ -= count;
        return true;
    }

  private:
    void begin_run();

    std::span<const uint8_t> rest_; // after the current run
    unsigned width_ = 0;
    int64_t left_ = 0;                // of the current run
    const uint8_t *packed_ = nullptr; // its bits, unless it repeats
    int64_t next_ = 0;                // among those values
    uint32_t repeated_ = 0;
};

} // namespace tenon
