#include "join/taken_rows.h"

#include "exec/sort/position.h"

tn_status tn_taken_rows_init(tn_context *ctx, tn_taken_rows *taken, tn_input_extent extent,
                             size_t memory) {
    static const char zeros[4 * TN_KIB];
    const uint64_t rows = extent.morsels * extent.most_rows;
    const size_t size = tn_min(rows / 8 + 1, memory);
    *taken = (tn_taken_rows){ctx, extent.most_rows, 8 * size, .file = TN_SPILL_FILE_INIT};
    TN_TRY(tn_buffer_reserve(ctx, &taken->bits, size));
    memset(taken->bits.data, 0, size);
    for (uint64_t row = taken->resident_rows; row < rows; row += sizeof zeros)
        TN_TRY(tn_spill_append(ctx, &taken->file, zeros, sizeof zeros, &(uint64_t){0}));
    return TN_OK;
}

void tn_taken_rows_free(tn_taken_rows *taken) {
    if (!taken->ctx) return;
    tn_buffer_free(taken->ctx, &taken->bits);
    tn_spill_close(&taken->file);
}

static uint64_t place_of(const tn_taken_rows *taken, uint64_t position) {
    return (position >> TN_ROW_BITS) * taken->morsel_rows + (uint32_t)position;
}

tn_status tn_taken_rows_add(tn_taken_rows *taken, tn_row *row) {
    if (tn_row_is_marked(row)) return TN_OK;
    tn_row_mark(row);
    return tn_taken_rows_add_at(taken, tn_row_position(row));
}

tn_status tn_taken_rows_add_at(tn_taken_rows *taken, uint64_t position) {
    const uint64_t place = place_of(taken, position);
    if (place >= taken->resident_rows)
        return tn_spill_overwrite(taken->ctx, &taken->file, &(uint8_t){1}, 1,
                                  place - taken->resident_rows);
    __atomic_fetch_or((uint8_t *)taken->bits.data + place / 8, 1U << place % 8, __ATOMIC_RELAXED);
    return TN_OK;
}

/* A batch's rows are neighbours in one morsel. */
tn_status tn_taken_rows_select_others(const tn_taken_rows *taken, const tn_batch *batch,
                                      tn_selection *others) {
    const uint8_t *bits = (const uint8_t *)taken->bits.data;
    uint8_t is_taken[TN_BATCH_ROWS];
    uint64_t place = batch->count ? place_of(taken, *batch->positions) : 0;
    size_t row = 0;
    for (; row < batch->count && place < taken->resident_rows; row++, place++)
        is_taken[row] = bits[place / 8] >> place % 8 & 1;
    if (row < batch->count)
        TN_TRY(tn_spill_read(taken->ctx, &taken->file, is_taken + row, batch->count - row,
                             place - taken->resident_rows));
    others->count = 0;
    for (row = 0; row < batch->count; row++) {
        others->rows[others->count] = (uint16_t)row;
        others->count += !is_taken[row];
    }
    return TN_OK;
}
