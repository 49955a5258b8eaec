#include "blocks.h"

#include <cstring>

namespace tenon {

using arrow::Status;

constexpr int64_t BLOCK_BYTES = 256 << 10;

Status Blocks::Write(const void *from, int64_t size) {
    for (int64_t done = 0, step; done < size; done += step, end_ += step) {
        const int64_t used = (end_ - start_) % BLOCK_BYTES;
        if (!used) {
            if (on_full && !blocks_.empty()) ARROW_RETURN_NOT_OK(on_full());
            ARROW_ASSIGN_OR_RAISE(auto block, arrow::AllocateBuffer(BLOCK_BYTES, pool_));
            blocks_.push_back(std::move(block));
        }
        step = std::min(size - done, BLOCK_BYTES - used);
        std::memcpy(blocks_.back()->mutable_data() + used, static_cast<const char *>(from) + done,
                    step);
    }
    return Status::OK();
}

Status Blocks::show(int64_t from, int64_t to, const Taker &take) const {
    for (int64_t at = from - start_, step; at < to - start_; at += step) {
        step = std::min(to - start_ - at, BLOCK_BYTES - at % BLOCK_BYTES);
        const std::string_view block(*blocks_[at / BLOCK_BYTES]);
        ARROW_RETURN_NOT_OK(take(block.substr(at % BLOCK_BYTES, step)));
    }
    return Status::OK();
}

Status Blocks::pour(const Taker &take) {
    ARROW_RETURN_NOT_OK(show(start_, end_, take));
    blocks_.clear();
    start_ = end_;
    return Status::OK();
}

} // namespace tenon
