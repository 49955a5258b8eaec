#include "pool.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace tenon {
namespace {

constexpr size_t KEEP_FROM = 16 << 10;

// Larger buffers are for a page or a column, which fills them.
constexpr int64_t POPULATE_ABOVE = 256 << 10;

// In one call, which takes half as long as a fault for each page. Older systems refuse.
void populate(const uint8_t *address, size_t size) {
#ifdef MADV_POPULATE_WRITE
    const uintptr_t start = std::bit_cast<uintptr_t>(address), lead = start % getpagesize();
    madvise(std::bit_cast<void *>(start - lead), lead + size, MADV_POPULATE_WRITE);
#endif
}

// With few distinct sizes, a freed buffer soon finds a new use.
size_t capacity_for(int64_t size) {
    size_t step = std::max<size_t>(std::bit_floor(static_cast<size_t>(size)) / 4, 64);
    return (size + step - 1) / step * step;
}

} // namespace

Pool::~Pool() {
    for (const auto &[capacity, addresses] : idle_)
        for (uint8_t *address : addresses) memory_.release(memory_.owner, address);
}

arrow::Result<Charge> Pool::charge(int64_t bytes) {
    if (!memory_.charge(memory_.owner, bytes)) return arrow::Status::OutOfMemory("out of memory");
    return Charge(memory_.owner,
                  [refund = memory_.refund, bytes](void *owner) { refund(owner, bytes); });
}

uint8_t *Pool::reuse(size_t capacity) {
    if (capacity < KEEP_FROM) return nullptr;
    std::lock_guard held(lock_);
    auto &addresses = idle_[capacity];
    if (addresses.empty()) return nullptr;
    uint8_t *address = addresses.back();
    addresses.pop_back();
    idle_bytes_ -= capacity;
    return address;
}

bool Pool::keep(uint8_t *address, size_t capacity) {
    if (capacity < KEEP_FROM) return false;
    std::lock_guard held(lock_);
    if (idle_bytes_ + capacity > memory_.most_idle) return false;
    idle_[capacity].push_back(address);
    idle_bytes_ += capacity;
    return true;
}

arrow::Status Pool::Allocate(int64_t size, int64_t /*alignment*/, uint8_t **out) {
    if (size < 0) return arrow::Status::Invalid("a size is negative");
    *out = reuse(capacity_for(size));
    if (*out) return arrow::Status::OK();
    *out = static_cast<uint8_t *>(memory_.allocate(memory_.owner, capacity_for(size)));
    if (!*out) return arrow::Status::OutOfMemory("out of memory");
    if (size > POPULATE_ABOVE) populate(*out, size);
    return arrow::Status::OK();
}

arrow::Status Pool::Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                               uint8_t **address) {
    if (size >= 0 && capacity_for(size) == capacity_for(old_size)) return arrow::Status::OK();
    uint8_t *moved;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, &moved));
    std::memcpy(moved, *address, std::min(old_size, size));
    Free(*address, old_size, alignment);
    *address = moved;
    return arrow::Status::OK();
}

void Pool::Free(uint8_t *address, int64_t size, int64_t /*alignment*/) {
    if (!keep(address, capacity_for(size))) memory_.release(memory_.owner, address);
}

} // namespace tenon
