#include "io/arrow/row_numbers.h"

#include "base/bits.h"
#include "io/arrow/layout.h"

/* The bits that any of the rows' chunks have, and that all have; and whether any row is missing, or
 * does not follow the one before it. */
typedef struct {
    uint32_t any, all, missing, gaps;
} survey;

/* With a constant count, the compiler vectorises this. */
static TN_ALWAYS_INLINE void look_at(const int64_t *restrict numbers, size_t count,
                                     uint32_t expected, uint32_t *restrict places, survey *seen) {
    survey so_far = *seen;
    for (size_t i = 0; i < count; i++, expected++) {
        uint32_t chunk = (uint32_t)((uint64_t)numbers[i] >> TN_CHUNK_SHIFT),
                 none = -(uint32_t)!chunk;
        places[i] = (uint32_t)numbers[i];
        so_far.any |= chunk;
        so_far.all &= chunk | none;
        so_far.missing |= none;
        so_far.gaps |= places[i] ^ expected;
    }
    *seen = so_far;
}

static TN_ALWAYS_INLINE void flag_rows(const int64_t *restrict numbers, size_t count,
                                       bool *restrict flags) {
    for (size_t i = 0; i < count; i++)
        flags[i] = (uint32_t)((uint64_t)numbers[i] >> TN_CHUNK_SHIFT);
}

TN_VECTORISED tn_status tn_arrow_rows_of(tn_context *ctx, const int64_t *numbers, size_t count,
                                         tn_buffer *room, tn_arrow_rows *rows) {
    enum { STEP = TN_BATCH_ROWS };
    const size_t listed = (count + TN_PLACES_AHEAD) * sizeof(uint32_t);
    TN_TRY(tn_buffer_reserve(ctx, room, listed + tn_bitmap_size(count)));
    uint32_t *places = (uint32_t *)room->data, first = (uint32_t)*numbers;
    memset(places + count, 0, TN_PLACES_AHEAD * sizeof *places);
    survey seen = {.all = UINT32_MAX};
    size_t done = 0;
    for (; done + STEP <= count; done += STEP)
        look_at(numbers + done, STEP, first + (uint32_t)done, places + done, &seen);
    look_at(numbers + done, count - done, first + (uint32_t)done, places + done, &seen);
    size_t chunk = seen.any == seen.all ? seen.any : 0;
    *rows =
        (tn_arrow_rows){numbers, places, count, chunk, chunk && !seen.gaps && !seen.missing, NULL};
    if (!seen.missing) return TN_OK;
    uint8_t *present = (uint8_t *)room->data + listed;
    for (done = 0; done < count; done += STEP) {
        bool flags[STEP] = {0};
        if (done + STEP <= count)
            flag_rows(numbers + done, STEP, flags);
        else
            flag_rows(numbers + done, count - done, flags);
        tn_pack_bits(present + done / 8, flags, tn_min(count - done, STEP));
    }
    rows->present = present;
    return TN_OK;
}

static bool are_in_step(const int64_t *numbers, size_t first, size_t second) {
    return numbers[second] - numbers[first] == (int64_t)second - (int64_t)first;
}

/* The row closest to `outside` that is in step with `inside`, by halving. */
static size_t edge_of_run(const int64_t *numbers, size_t inside, size_t outside) {
    for (size_t middle; (middle = (inside + outside + (outside < inside)) / 2) != inside;)
        *(are_in_step(numbers, inside, middle) ? &inside : &outside) = middle;
    return inside;
}

size_t tn_arrow_cut_at_run(const int64_t *numbers, size_t count, size_t least) {
    const size_t step = least / 2;
    for (size_t row = 0; row + step < count; row += step) {
        if (!are_in_step(numbers, row, row + step) || !are_in_step(numbers, row, row + 1)) continue;
        const size_t first = are_in_step(numbers, 0, row) ? 0 : edge_of_run(numbers, row, 0);
        while (row + step < count && are_in_step(numbers, row, row + step)) row += step;
        const size_t end = edge_of_run(numbers, row, tn_min(row + step, count)) + 1;
        if (end - first >= least) return first ? first : end;
    }
    return count;
}
