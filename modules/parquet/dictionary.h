// dictionary.h: which columns get a dictionary, and how its entries are found.
#pragma once

#include "texts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>
#include <span>

namespace tenon {

constexpr int64_t USES_TO_PAY = 3;       // how often a value must occur, on average
constexpr size_t MOST_ENTRIES = 1 << 15; // which bounds the heap that they take

// So that no one can choose values that collide. What is written does not depend on it.
inline const uint64_t SEED = std::mt19937_64(std::random_device()())();

// Judged by a sample, and true for a type that is not sampled. Finding out by building the
// dictionary would take as long as all the rest of encoding.
bool repeats_often(const arrow::ArrayVector &pieces);

inline uint64_t hash_of(uint64_t bits) { return XXH3_64bits_withSeed(&bits, sizeof bits, SEED); }

inline uint64_t hash_of(std::string_view text) {
    return XXH3_64bits_withSeed(text.data(), text.size(), SEED);
}

// Numbers keys in the order of their first appearance.
template <typename Key> class Entries {
  public:
    static constexpr uint16_t FREE = UINT16_MAX; // is no key's number

    explicit Entries(size_t most) : most_(std::min(most, MOST_ENTRIES)) {}

    // False if there would be too many.
    [[gnu::always_inline]] bool number(const Key &key, uint16_t *to) {
        uint16_t *slot = find(key);
        *to = *slot;
        return *slot != FREE || add(key, slot, to);
    }

    std::span<const Key> keys() const { return keys_; }

  private:
    static constexpr size_t SLOTS_PER_KEY = 8; // at least; a collision is a mispredicted branch

    [[gnu::always_inline]] uint16_t *find(const Key &key) {
        for (size_t at = hash_of(key);; at++) {
            uint16_t *slot = &slots_[at & (slots_.size() - 1)];
            if (*slot == FREE || keys_[*slot] == key) return slot;
        }
    }

    [[gnu::noinline]] bool add(const Key &key, uint16_t *slot, uint16_t *to) {
        if (keys_.size() == most_) return false;
        *to = *slot = keys_.size();
        keys_.push_back(key);
        if (SLOTS_PER_KEY * keys_.size() <= slots_.size()) return true;
        slots_.assign(4 * slots_.size(), FREE);
        for (size_t i = 0; i < keys_.size(); i++) *find(keys_[i]) = i;
        return true;
    }

    size_t most_;
    std::vector<uint16_t> slots_ = std::vector<uint16_t>(1 << 10, FREE);
    std::vector<Key> keys_;
};

} // namespace tenon
