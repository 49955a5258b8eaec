/* bundles.h: keeps the product of a hot key out of the sort that restores row order.
 * The key's right rows are written once, in their order, as a *bundle* in a temporary file. One
 * stub is joined and sorted in their place, and its position says where the bundle is. As the
 * sorted rows are passed on, each that has a stub becomes a row for each of the bundle's. */
#ifndef TN_BUNDLES_H
#define TN_BUNDLES_H

#include "exec/sort/sorter.h"
#include "join/join.h"

/* Zeroed, it has none. */
typedef struct {
    tn_context *ctx;
    const tn_join_spec *spec;
    tn_row_layout layout;
    tn_spill_traffic *traffic;
    tn_spill_file file;
    tn_buffer unwritten;
    size_t unwritten_size, longest_row;
    uint64_t count;
} tn_bundles;

/* Whether a join may have bundles of rows up to that size. */
bool tn_can_bundle(const tn_join_spec *spec, size_t longest_row);

/* Does nothing if it has been done. */
void tn_bundles_init(tn_bundles *self, const tn_join_spec *spec, tn_spill_traffic *traffic);
void tn_bundles_destroy(tn_bundles *self);

/* One worker at a time writes. This begins a bundle, and returns its stub's position. */
uint64_t tn_bundles_begin(tn_bundles *self);

/* Adds the rows [first, end) of a batch of the right's payload to the latest bundle. */
TN_CHECKED tn_status tn_bundles_add(tn_bundles *self, const tn_batch *batch, size_t first,
                                    size_t end);
TN_CHECKED tn_status tn_bundles_flush(tn_bundles *self);

/* As tn_sorter_drain, for a sorter of the join's rows, some of which have stubs. */
TN_CHECKED tn_status tn_bundles_drain(const tn_bundles *self, tn_sorter *sorter, size_t memory,
                                      tn_sink *sink);

#endif
