// pool.h: tenon's budget as an Arrow memory pool.
#pragma once

#include "io/parquet/module.h"

#include <arrow/buffer.h>
#include <arrow/memory_pool.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace tenon {

class Pool final : public arrow::MemoryPool {
  public:
    explicit Pool(tn_parquet_memory memory) : memory_(memory) {}

    arrow::Status Allocate(int64_t size, int64_t /*alignment*/, uint8_t **out) override {
        if (size < 0) return arrow::Status::Invalid("a size is negative");
        *out = static_cast<uint8_t *>(memory_.allocate(memory_.owner, capacity_for(size)));
        return *out ? arrow::Status::OK() : arrow::Status::OutOfMemory("out of memory");
    }

    arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                             uint8_t **address) override {
        if (size >= 0 && capacity_for(size) <= capacity_for(old_size)) return arrow::Status::OK();
        uint8_t *moved;
        ARROW_RETURN_NOT_OK(Allocate(size, alignment, &moved));
        std::memcpy(moved, *address, old_size);
        Free(*address, old_size, alignment);
        *address = moved;
        return arrow::Status::OK();
    }

    void Free(uint8_t *address, int64_t /*size*/, int64_t /*alignment*/) override {
        memory_.release(memory_.owner, address);
    }

    // Footers are parsed into the heap, which no pool sees. A buffer that is never touched stands
    // for one in the budget.
    arrow::Result<std::shared_ptr<arrow::Buffer>> charge_footer(int64_t serialized_size) {
        constexpr int64_t growth_when_parsed = 12;
        return arrow::AllocateBuffer(serialized_size * growth_when_parsed, this);
    }

    // The budget keeps the accounts.
    int64_t bytes_allocated() const override { return 0; }
    int64_t total_bytes_allocated() const override { return 0; }
    int64_t num_allocations() const override { return 0; }
    std::string backend_name() const override { return "tenon"; }

  private:
    // With few distinct sizes, the budget can mostly hand out pages that are already resident.
    static size_t capacity_for(size_t size) {
        size_t step = std::max<size_t>(std::bit_floor(size) / 4, 64);
        return (size + step - 1) / step * step;
    }

    tn_parquet_memory memory_;
};

} // namespace tenon
