#include "join/range/block_reaches.h"

#include "join/range/skyline.h"

/* Reaches and floors are cut to this size, which can only make a block seem to reach. */
#define KEPT_BYTES 51

typedef struct {
    tn_skyline_links links;
    uint8_t size;
    char reach[KEPT_BYTES];
} entry;

typedef struct {
    const tn_block_reaches *reaches;
    tn_text bound;
    tn_status status;
} search;

static int compare(const entry *block, tn_text bound) {
    bound.size = tn_min(bound.size, KEPT_BYTES);
    return tn_text_order((tn_text){block->reach, block->size}, bound);
}

static int visit(void *argument, uint32_t number, tn_skyline_links *links) {
    search *self = argument;
    const tn_block_reaches *reaches = self->reaches;
    const size_t index = number - 1;
    entry block = {0};
    if (index < reaches->resident_count) {
        block = ((const entry *)reaches->resident.data)[index];
    } else if (self->status == TN_OK) {
        self->status = tn_spill_read(reaches->sweep->ctx, &reaches->file, &block, sizeof block,
                                     (index - reaches->resident_count) * sizeof block);
        reaches->sweep->join->stats->traffic.read += sizeof block;
        if (self->status != TN_OK) block = (entry){0};
    }
    *links = block.links;
    return compare(&block, self->bound);
}

typedef struct {
    tn_block_reaches *reaches;
    tn_run_reader reader;
    const tn_row_layout *layout;
    tn_range_columns columns;
    tn_buffer last_head; /* of the block before */
    size_t last_head_size;
} building;

static tn_text head_of_last_row(building *self) {
    const tn_run_block *block = self->reader.block;
    tn_row *row = tn_run_row(block, block->count - 1);
    return tn_key_head(tn_row_long_key(self->layout, row),
                       tn_row_text(self->layout, row, self->columns.tail));
}

static tn_text furthest_reach(building *self, tn_text head) {
    tn_text furthest = {head.data, 0};
    for (size_t end = self->reader.block->count; end; end--) {
        tn_row *row = tn_run_row(self->reader.block, end - 1);
        if (!tn_begins_with(tn_row_long_key(self->layout, row), head)) break;
        tn_text reach = tn_as_high(tn_row_text(self->layout, row, self->columns.reach));
        if (tn_compare_bytes(reach, furthest) > 0) furthest = reach;
    }
    return furthest;
}

static tn_status store(tn_block_reaches *reaches, size_t index, const entry *block) {
    if (index < reaches->resident_count) {
        ((entry *)reaches->resident.data)[index] = *block;
        return TN_OK;
    }
    uint64_t offset;
    reaches->sweep->join->stats->traffic.written += sizeof *block;
    return tn_spill_append(reaches->sweep->ctx, &reaches->file, block, sizeof *block, &offset);
}

static tn_status add_block(building *self, uint32_t number) {
    TN_TRY(tn_run_read(&self->reader, number));
    tn_text head = head_of_last_row(self);
    bool continues =
        number && tn_begins_with(head, (tn_text){self->last_head.data, self->last_head_size});
    search further = {self->reaches, furthest_reach(self, head), TN_OK};
    entry block = {.links = tn_skyline_link(visit, &further, continues ? number : 0),
                   .size = (uint8_t)tn_min(further.bound.size, KEPT_BYTES)};
    TN_TRY(further.status);
    memcpy(block.reach, further.bound.data, block.size);
    TN_TRY(tn_buffer_reserve(self->reaches->sweep->ctx, &self->last_head, head.size));
    memcpy(self->last_head.data, head.data, self->last_head_size = head.size);
    return store(self->reaches, number, &block);
}

tn_status tn_block_reaches_build(tn_block_reaches *reaches, const tn_sweep *sweep,
                                 const tn_sorted_run *run, size_t memory) {
    tn_context *ctx = sweep->ctx;
    const uint64_t count = tn_sorted_run_blocks(run);
    *reaches = (tn_block_reaches){sweep, .resident_count = tn_min(count, memory / sizeof(entry)),
                                  .file = TN_SPILL_FILE_INIT};
    if (count > TN_SKYLINE_MAX) return tn_fail(ctx, "too many intervals; allow more memory");
    TN_TRY(tn_buffer_reserve(ctx, &reaches->resident, reaches->resident_count * sizeof(entry)));
    building self = {reaches,
                     {.run = run},
                     &sweep->emitter->layouts[tn_other(sweep->outer)],
                     .columns = tn_range_columns_of(sweep)};
    tn_status status = TN_OK;
    for (uint32_t number = 0; status == TN_OK && number < count; number++)
        status = add_block(&self, number);
    tn_run_reader_free(&self.reader);
    tn_buffer_free(ctx, &self.last_head);
    return status;
}

void tn_block_reaches_free(tn_block_reaches *reaches) {
    if (!reaches->sweep) return;
    tn_buffer_free(reaches->sweep->ctx, &reaches->resident);
    tn_spill_close(&reaches->file);
}

tn_status tn_block_reaches_skip(const tn_block_reaches *reaches, tn_text floor, uint64_t *end) {
    search reaching = {reaches, floor, TN_OK};
    *end = tn_skyline_find(visit, &reaching, (uint32_t)*end, 0);
    return reaching.status;
}
