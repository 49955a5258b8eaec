/* sweep.h: the joins that do not hash, and what they share.
 *
 * A sweep goes over the rows of one side, the outer, finds their partners in the other, and emits
 * the pairs and the outer rows that come out alone. If inner rows must come out alone too, a second
 * sweep with the roles swapped emits just those. So no algorithm keeps match flags beyond its
 * memory. */
#ifndef TN_SWEEP_H
#define TN_SWEEP_H

#include "exec/seekable.h"
#include "join/emit.h"
#include "join/hash/hash_join.h"

typedef struct {
    tn_spill_traffic traffic;    /* the algorithm's own temporary files */
    _Atomic uint64_t revisited;  /* bytes of rows read again from memory, and of an index's pages */
    _Atomic uint64_t rows_found; /* outer rows that an index found a partner for */
    size_t peak_memory;
    uint64_t passes;        /* over the inner input, by a nested loop */
    tn_sort_stats sorts[2]; /* of the inputs, by side */
    tn_sort_stats order;    /* of the result */
    bool fell_back;         /* an input's order or an index proved bad, and was done without */
    const tn_hash_stats *hashing; /* if a hash join then did all the work */
} tn_sweep_stats;

typedef struct {
    tn_operator op;
    tn_join_spec spec;
    tn_algorithm algorithm;
    tn_side outer;                  /* in the first sweep; a merge on keys always has the left */
    const tn_seekable *seekable[2]; /* of an input that is just a scan of such a table; else NULL */
    /* What samples suggest; nothing is trusted. A range join's input is sorted by its bound. */
    bool seems_sorted[2];
    uint64_t parts_by_size; /* a bit for each key that is in TN_BY_SIZE_THEN_BYTES */
    double bound_sizes[2];  /* expected, of a range join's bounds */
    bool has_rising_times; /* an as-of join's bounds are of integers or doubles, and seem to rise */
    /* If it has pieces: the right's times, proved to rise. Bounds are then bare integers. */
    tn_bare_column bare_times;
    const tn_table *timed_table; /* that those are of */
    bool sorts_output;           /* a merge must give its rows by the bytes of the left's one key */
    bool may_hash; /* instead, if the inner's order or index proves bad before a row is emitted */
    tn_side hashed_side;
    tn_index *index;          /* of the first sweep's inner table; NULL to build one */
    const size_t *index_keys; /* which of the join's keys its leading columns are */
    size_t index_key_count;
    tn_sweep_stats *stats;
} tn_sweep_join;

/* The caller sets the fields from `seekable` to `index_key_count`. Lasts as the query does. NULL if
 * memory ran out. */
tn_sweep_join *tn_sweep_join_new(const tn_join_spec *spec, tn_algorithm algorithm, tn_side outer);

/* How a join's memory is divided between its algorithm and the restoring of order. */
size_t tn_sweep_memory(const tn_join_spec *spec);
size_t tn_sweep_order_memory(const tn_join_spec *spec);

typedef struct {
    tn_context *ctx;
    const tn_sweep_join *join;
    tn_emitter *emitter;
    tn_side outer;
    tn_join_rules rules; /* no inner row comes out alone */
    bool is_second;
    bool has_given_way; /* to a hash join */
    /* Their batches have hashed keys, positions where the stored rows have them, and as columns the
     * payload and then the keys. Their schema is the payload. */
    const tn_operator *inputs[2];
    size_t memory;
    struct tn_sweeping *state;
} tn_sweep;

static inline void tn_sweep_note_memory(const tn_sweep *sweep, size_t bytes) {
    tn_sweep_stats *stats = sweep->join->stats;
    stats->peak_memory = tn_max(stats->peak_memory, bytes);
}

/* For an algorithm whose premise has proved bad before it has emitted a row or used an input up.
 * If this is true, it just returns, and the join is done by hashing. */
bool tn_sweep_give_way(tn_sweep *sweep);

/* Makes `inputs[side]` one that can be run again, by storing its rows if need be. */
TN_CHECKED tn_status tn_sweep_make_repeatable(tn_sweep *sweep, tn_side side);

/* Before the pipelines that emit, which end in a tn_order_stage. `in_order`: there is just one, it
 * has the outer rows in their input's order, and each one's partners in theirs. May be called again
 * with false, between pipelines, if all rows still to come are after all that have been emitted. */
TN_CHECKED tn_status tn_sweep_start_emitting(tn_sweep *sweep, bool in_order);

/* For an algorithm that gives a left row only one of its matches, once it has run the right input.
 * If the join keeps the right rows that are not taken, this has them noted, within `memory`. */
TN_CHECKED tn_status tn_sweep_note_taken_rows(tn_sweep *sweep, size_t memory);

/* The algorithms. Each frees all that it holds before it returns. */
tn_status tn_sweep_merge(tn_sweep *sweep);
tn_status tn_sweep_range(tn_sweep *sweep);
tn_status tn_sweep_index(tn_sweep *sweep);
tn_status tn_sweep_nested_loop(tn_sweep *sweep);
tn_status tn_sweep_block_nested_loop(tn_sweep *sweep);

#endif
