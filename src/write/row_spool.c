#include "write/row_spool.h"

#define SIZE_BYTES sizeof(uint64_t)

static tn_status spill(tn_row_spool *spool) {
    uint64_t size = spool->size, offset;
    spool->size = 0;
    TN_TRY(tn_spill_append(spool->ctx, &spool->earlier, &size, SIZE_BYTES, &offset));
    return tn_spill_append(spool->ctx, &spool->earlier, spool->block.data, size, &offset);
}

tn_status tn_row_spool_add(tn_row_spool *spool, const tn_batch *batch, size_t fields, size_t row,
                           char delimiter, tn_text *cells) {
    size_t size = SIZE_BYTES, block_size = spool->ctx->limits.output_size - TN_SLACK;
    for (size_t i = 0; i < fields; i++)
        size += ((const tn_text *)batch->columns[i].values)[row].size + 1;
    if (spool->size && spool->size + size > block_size) TN_TRY(spill(spool));
    if (!spool->size)
        TN_TRY(tn_buffer_reserve(spool->ctx, &spool->block, tn_max(size, block_size)));
    char *start = spool->block.data + spool->size + SIZE_BYTES, *to = start;
    for (size_t i = 0; i < fields; i++) {
        to = tn_copy(to, ((const tn_text *)batch->columns[i].values)[row]);
        *to++ = delimiter;
    }
    *cells = (tn_text){start, (size_t)(to - start) - 1};
    tn_store64(start - SIZE_BYTES, cells->size);
    spool->size += SIZE_BYTES + cells->size;
    return TN_OK;
}

static tn_status read_block(const tn_row_spool *spool, tn_spooled_row_taker *take, void *argument) {
    for (size_t at = 0; at < spool->size;) {
        tn_text cells = {spool->block.data + at + SIZE_BYTES, tn_load64(spool->block.data + at)};
        TN_TRY(take(argument, cells));
        at += SIZE_BYTES + cells.size;
    }
    return TN_OK;
}

tn_status tn_row_spool_read(tn_row_spool *spool, tn_spooled_row_taker *take, void *argument) {
    const tn_spill_file *earlier = &spool->earlier;
    if (!earlier->file.size) return read_block(spool, take, argument);
    TN_TRY(spill(spool));
    for (uint64_t at = 0, size; at < earlier->file.size; at += SIZE_BYTES + size) {
        TN_TRY(tn_spill_read(spool->ctx, earlier, &size, SIZE_BYTES, at));
        TN_TRY(tn_spill_read(spool->ctx, earlier, spool->block.data, size, at + SIZE_BYTES));
        spool->size = size;
        TN_TRY(read_block(spool, take, argument));
    }
    return TN_OK;
}

void tn_row_spool_destroy(tn_row_spool *spool) {
    tn_buffer_free(spool->ctx, &spool->block);
    tn_spill_close(&spool->earlier);
}
