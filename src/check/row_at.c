#include "check/row_at.h"

#include "check/key_text.h"
#include "exec/tap.h"
#include "plan/logical/columns.h"

typedef struct {
    tn_tap tap; /* sees the offset, and then the key's first parts */
    int64_t offset;
    size_t part_count;
    tn_found_row *found;
} search;

static tn_status see(tn_tap *tap, unsigned worker, size_t morsel, const tn_batch *batch) {
    (void)worker, (void)morsel;
    const search *self = (search *)tap;
    const int64_t *offsets = batch->columns->values;
    if (offsets[batch->count - 1] < self->offset) return TN_OK;
    for (size_t row = 0; row < batch->count; row++) {
        if (offsets[row] != self->offset) continue;
        uint64_t lines[TN_BATCH_ROWS];
        batch->origin->find_lines(batch->origin, batch->count, lines);
        if (batch->origin->name)
            self->found->location = (tn_location){batch->origin->name, lines[row]};
        tn_text parts[TN_PARTS_SHOWN];
        for (size_t i = 1; i < tap->count; i++)
            parts[i - 1] = ((const tn_text *)batch->columns[i].values)[row];
        self->found->key = tn_key_text(parts, self->part_count);
    }
    return TN_STOP;
}

tn_status tn_find_row_at(tn_context *ctx, tn_table *table, tn_exprs key, int64_t offset,
                         tn_found_row *found) {
    tn_scan_column columns[1 + TN_PARTS_SHOWN] = {{TN_AS_OFFSET, 0, 1}};
    const size_t shown = tn_min(key.count, TN_PARTS_SHOWN);
    for (size_t i = 0; i < shown; i++) columns[1 + i] = tn_about(key.items[i])->scanned;
    *found = (tn_found_row){.location.file = table->name};
    search self = {{columns, 1 + shown, .see = see}, offset, key.count, found};
    return tn_tap_read(ctx, table, &self.tap) == TN_FAILED ? TN_FAILED : TN_OK;
}
