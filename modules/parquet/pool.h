// pool.h: tenon's budget as an Arrow memory pool.
// Every batch and page allocates anew, so freed buffers are kept: new pages would have to be
// faulted in, which costs as much as decoding them.
#pragma once

#include "io/parquet/module.h"

#include <arrow/buffer.h>
#include <arrow/memory_pool.h>

#include <map>
#include <mutex>

namespace tenon {

// For memory that no pool sees. It is refunded when the last copy goes.
using Charge = std::shared_ptr<void>;

class Pool final : public arrow::MemoryPool {
  public:
    explicit Pool(tn_parquet_memory memory) : memory_(memory) {}
    ~Pool() override;

    arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override;
    arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                             uint8_t **address) override;
    void Free(uint8_t *address, int64_t size, int64_t alignment) override;

    arrow::Result<Charge> charge(int64_t bytes);

    arrow::Result<Charge> charge_footer(int64_t serialized_size) {
        constexpr int64_t growth_when_parsed = 12;
        return charge(serialized_size * growth_when_parsed);
    }

    // The budget keeps the accounts.
    int64_t bytes_allocated() const override { return 0; }
    int64_t total_bytes_allocated() const override { return 0; }
    int64_t num_allocations() const override { return 0; }
    std::string backend_name() const override { return "tenon"; }

  private:
    uint8_t *reuse(size_t capacity);
    bool keep(uint8_t *address, size_t capacity);

    tn_parquet_memory memory_;
    std::mutex lock_;
    std::map<size_t, std::vector<uint8_t *>> idle_; // by capacity
    size_t idle_bytes_ = 0;
};

} // namespace tenon
