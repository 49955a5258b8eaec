#include "join/loop/signature_index.h"

#include "join/offers.h"

#define LOOKAHEAD 16 /* rows */

typedef struct tn_signature_table table;

typedef struct {
    uint32_t tag;  /* the low half of the signature; 0 for NULL */
    uint32_t next; /* until the row is linked, its bucket */
} chain_link;

/* A batch's way along the chains of one table. */
typedef struct {
    const chain_link *links;
    const uint64_t *signatures;
    uint32_t at[TN_BATCH_ROWS];
} walk;

size_t tn_signature_index_row_bytes(const tn_join_spec *spec) {
    const size_t tables = spec->signature_count;
    return tables ? sizeof(tn_row *) +
                        tables * (sizeof(uint32_t) + sizeof(uint16_t) + sizeof(chain_link))
                  : 0;
}

/* A NULL holds 0, and no signature is even. */
static const uint64_t *signatures_in(const tn_signature_index *self, tn_side side,
                                     const tn_batch *batch, size_t which) {
    return batch->columns[self->sweep->join->spec.layouts[side].count + which].values;
}

/* There are as many buckets as rows. */
static uint32_t bucket_of(const tn_signature_index *self, uint64_t signature) {
    return (uint32_t)((signature >> 32) * self->count >> 32);
}

/* A bucket's mark has this bit of each of its signatures, which tells most strangers at once. */
static uint16_t mark_of(uint64_t signature) {
    return (uint16_t)((signature & 1) << (signature >> 1 & 15));
}

static TN_VECTORISED bool has_signature(const uint64_t *signatures, size_t count) {
    uint64_t any = 0;
    for (size_t row = 0; row < count; row++) any |= signatures[row];
    return any;
}

/* A table takes memory from its first signature on. The alternatives of NULLs seldom have one. */
static tn_status begin_table(const tn_signature_index *self, table *one, size_t rows_before) {
    tn_context *ctx = self->sweep->ctx;
    TN_TRY(tn_buffer_reserve(ctx, &one->heads, self->count * sizeof(uint32_t)));
    TN_TRY(tn_buffer_reserve(ctx, &one->marks, self->count * sizeof(uint16_t)));
    TN_TRY(tn_buffer_reserve(ctx, &one->links, self->count * sizeof(chain_link)));
    memset(one->marks.data, 0, self->count * sizeof(uint16_t));
    memset(one->links.data, 0, rows_before * sizeof(chain_link));
    one->has_rows = true;
    return TN_OK;
}

static tn_status list_rows(tn_signature_index *self, tn_side side, const tn_row_tape *tape,
                           tn_arena *arena) {
    const tn_sweep *sweep = self->sweep;
    tn_row_decoder decoder;
    TN_TRY(tn_row_decoder_init(sweep->ctx, arena, &decoder, &sweep->emitter->layouts[side]));
    tn_tape_reader reader = {0};
    tn_tape_rewind(&reader, tape);
    for (size_t first = 0, count; first < self->count; first += count) {
        tn_row **rows = (tn_row **)self->rows.data + first;
        TN_TRY(tn_tape_read(&reader, rows, sweep->ctx->batch_rows, &count));
        const tn_batch batch = tn_rows_decode(&decoder, rows, count, 0);
        for (size_t i = 0; i < sweep->join->spec.signature_count; i++) {
            const uint64_t *signatures = signatures_in(self, side, &batch, i);
            table *one = &self->tables[i];
            if (!one->has_rows && !has_signature(signatures, count)) continue;
            if (!one->has_rows) TN_TRY(begin_table(self, one, first));
            chain_link *links = (chain_link *)one->links.data + first;
            for (size_t row = 0; row < count; row++)
                links[row] =
                    (chain_link){(uint32_t)signatures[row], bucket_of(self, signatures[row])};
        }
    }
    return TN_OK;
}

static void link_rows(table *self, uint32_t count) {
    if (!self->has_rows) return;
    uint32_t *heads = (uint32_t *)self->heads.data;
    chain_link *links = (chain_link *)self->links.data;
    for (uint32_t i = 0; i < count; i++) heads[i] = count;
    for (uint32_t row = count; row-- > 0;) {
        if (row >= LOOKAHEAD) __builtin_prefetch(&heads[links[row - LOOKAHEAD].next], 1);
        if (!links[row].tag) continue;
        ((uint16_t *)self->marks.data)[links[row].next] |= mark_of(links[row].tag);
        uint32_t *head = &heads[links[row].next];
        links[row].next = *head;
        *head = row;
    }
}

typedef struct {
    tn_signature_index *index;
    atomic_size_t next;
} linking;

static tn_status link_tables(void *argument, unsigned worker) {
    (void)worker;
    linking *self = argument;
    for (size_t i; (i = self->next++) < self->index->sweep->join->spec.signature_count;)
        link_rows(&self->index->tables[i], self->index->count);
    return TN_OK;
}

tn_status tn_signature_index_build(tn_signature_index *index, const tn_sweep *sweep, tn_side side,
                                   const tn_row_tape *tape) {
    tn_context *ctx = sweep->ctx;
    const size_t count = tape->store.partitions->rows, tables = sweep->join->spec.signature_count;
    *index = (tn_signature_index){.sweep = sweep, .count = (uint32_t)count};
    if (count > UINT32_MAX) return tn_fail(ctx, "too many rows to hash at once; lower --work-mem");
    TN_TRY(tn_buffer_reserve(ctx, &index->rows, count * sizeof(tn_row *)));
    TN_TRY(tn_buffer_reserve(ctx, &index->walks, ctx->limits.threads * tables * sizeof(walk)));
    tn_arena arena = {0};
    tn_status status = list_rows(index, side, tape, &arena);
    tn_arena_free(ctx, &arena);
    TN_TRY(status);
    return tn_parallel(ctx, tn_min(tables, count / TN_BATCH_ROWS + 1), link_tables,
                       &(linking){.index = index});
}

void tn_signature_index_free(tn_signature_index *index) {
    if (!index->sweep) return;
    tn_context *ctx = index->sweep->ctx;
    tn_buffer_free(ctx, &index->rows);
    tn_buffer_free(ctx, &index->walks);
    for (table *one = index->tables; one < index->tables + TN_MOST_SIGNATURES; one++) {
        tn_buffer_free(ctx, &one->heads);
        tn_buffer_free(ctx, &one->marks);
        tn_buffer_free(ctx, &one->links);
    }
}

/* Lists the rows that have a signature if they are few, as with the alternatives of NULLs. */
static TN_VECTORISED bool list_if_few(const uint64_t *restrict signatures, size_t count,
                                      uint32_t end, uint32_t *restrict at, uint16_t *listed,
                                      size_t *listed_count) {
    uint8_t flags[TN_BATCH_ROWS];
    uint64_t total = 0;
    for (size_t row = 0; row < count; row++) total += signatures[row] != 0;
    if (total > count / 4) return false;
    for (size_t row = 0; row < count; row++) flags[row] = signatures[row] != 0, at[row] = end;
    *listed_count = tn_list_flagged(flags, count, listed);
    return true;
}

static TN_VECTORISED void flag_marked(const tn_signature_index *restrict self,
                                      const uint16_t *marks, const uint64_t *restrict signatures,
                                      size_t count, uint32_t *restrict at,
                                      uint8_t *restrict flags) {
    const uint32_t end = self->count;
    uint16_t found[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++) at[row] = bucket_of(self, signatures[row]);
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) found[row] = marks[at[row]];
    for (size_t row = 0; row < count; row++) {
        flags[row] = (found[row] & mark_of(signatures[row])) != 0;
        at[row] = end;
    }
}

/* Lists the rows whose bucket has their mark, and puts all walks at the end of their chains. */
static size_t list_marked(const tn_signature_index *self, const uint16_t *marks,
                          const uint64_t *signatures, size_t count, uint32_t *at,
                          uint16_t *marked) {
    uint8_t flags[TN_BATCH_ROWS];
    size_t few, kept = 0;
    if (!list_if_few(signatures, count, self->count, at, marked, &few)) {
        flag_marked(self, marks, signatures, count, at, flags);
        return tn_list_flagged(flags, count, marked);
    }
    for (size_t i = 0; i < few; i++)
        flags[i] =
            (marks[bucket_of(self, signatures[marked[i]])] & mark_of(signatures[marked[i]])) != 0;
    for (size_t i = 0; i < few; kept += flags[i++]) marked[kept] = marked[i];
    return kept;
}

/* Flags the rows that have a candidate in the table. False if none can have. */
static bool begin_walk(const tn_signature_index *self, const table *in, const uint64_t *signatures,
                       size_t count, walk *along, uint8_t *has_candidate) {
    if (!in->has_rows || !has_signature(signatures, count)) return false;
    const uint32_t *heads = (const uint32_t *)in->heads.data;
    along->links = (const chain_link *)in->links.data;
    along->signatures = signatures;
    uint16_t marked[TN_BATCH_ROWS], open[TN_BATCH_ROWS];
    const size_t marked_count =
        list_marked(self, (const uint16_t *)in->marks.data, signatures, count, along->at, marked);
    for (size_t i = 0; i < marked_count; i++)
        __builtin_prefetch(&heads[bucket_of(self, signatures[marked[i]])]);
    for (size_t i = 0; i < marked_count; i++) {
        const uint16_t row = open[i] = marked[i];
        __builtin_prefetch(&along->links[along->at[row] = heads[bucket_of(self, signatures[row])]]);
    }
    /* Steps past the other signatures of each bucket together, so that the cache misses overlap. */
    size_t open_count = marked_count;
    while (open_count) {
        size_t kept = 0;
        for (size_t i = 0; i < open_count; i++) {
            const uint16_t row = open[kept] = open[i];
            const chain_link link = along->links[along->at[row]];
            const uint32_t differs = -(uint32_t)(link.tag != (uint32_t)signatures[row]);
            along->at[row] = (link.next & differs) | (along->at[row] & ~differs);
            __builtin_prefetch(&along->links[along->at[row]]);
            kept += differs & (link.next != self->count);
        }
        open_count = kept;
    }
    for (size_t i = 0; i < marked_count; i++)
        has_candidate[marked[i]] |= along->at[marked[i]] != self->count;
    return true;
}

/* The first stored row, from the number `from` on, that has one of the row's signatures. */
static uint32_t next_candidate(walk *walks, size_t count, size_t row, uint32_t from, uint32_t end) {
    uint32_t least = end;
    for (walk *one = walks; one < walks + count; one++) {
        uint32_t at = one->at[row];
        while (at != end && (at < from || one->links[at].tag != (uint32_t)one->signatures[row]))
            at = one->links[at].next;
        one->at[row] = at;
        least = at < least ? at : least;
    }
    return least;
}

/* Gives each listed row its first candidate, at which some walk begins. */
static tn_status offer_firsts(const tn_signature_index *self, const walk *walks, size_t walk_count,
                              const uint16_t *rows, size_t count, tn_offers *offers) {
    tn_row *const *stored = (tn_row *const *)self->rows.data;
    tn_pairs *pairs = &offers->candidates.pairs;
    uint32_t firsts[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        uint32_t least = self->count;
        for (const walk *one = walks; one < walks + walk_count; one++)
            least = one->at[rows[i]] < least ? one->at[rows[i]] : least;
        __builtin_prefetch(&stored[firsts[i] = least]);
    }
    for (size_t i = 0; i < count; i++) tn_row_prefetch(pairs->stored[i] = stored[firsts[i]]);
    memcpy(pairs->rows, rows, count * sizeof *rows);
    pairs->count = count;
    return tn_offers_flush(offers);
}

tn_status tn_signature_index_join(const tn_signature_index *index, unsigned worker, tn_side side,
                                  const tn_batch *batch) {
    tn_sweep sweep = *index->sweep;
    walk *walks = (walk *)index->walks.data + worker * sweep.join->spec.signature_count;
    uint8_t has_candidate[TN_BATCH_ROWS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < sweep.join->spec.signature_count; i++)
        count += begin_walk(index, &index->tables[i], signatures_in(index, side, batch, i),
                            batch->count, &walks[count], has_candidate);

    /* Where the stored rows are the outer ones, one match may be all that counts for each. */
    const bool skips_marked = side != sweep.outer && !sweep.rules.pairs;
    sweep.outer = side;
    tn_offers offers;
    tn_offers_begin(&offers, &sweep, worker, batch, false);
    if (sweep.rules.takes_first) offers.first_quota = TN_FIRST_QUOTA;
    tn_row *const *stored = (tn_row *const *)index->rows.data;
    uint16_t rows[TN_BATCH_ROWS];
    const size_t end = tn_list_flagged(has_candidate, batch->count, rows);
    /* A row of an anti join is mostly settled by its first candidate. Those are tested together,
     * which takes the rows out of their order, but only the unmatched come out. */
    const bool is_anti = !sweep.rules.pairs && !sweep.rules.takes_first &&
                         sweep.rules.alone[side] == TN_UNMATCHED_ALONE;
    if (is_anti) TN_TRY(offer_firsts(index, walks, count, rows, end, &offers));
    for (size_t i = 0; i < end; i++) {
        const size_t row = rows[i];
        if (tn_emission_is_settled(&offers.candidates.emission, row)) continue;
        tn_offers_turn_to(&offers, row);
        for (uint32_t at = is_anti ? next_candidate(walks, count, row, 0, index->count) + 1 : 0;
             tn_offers_are_wanted(&offers); at++) {
            if ((at = next_candidate(walks, count, row, at, index->count)) == index->count) break;
            if (!(skips_marked && tn_row_is_marked(stored[at])))
                TN_TRY(tn_offer(&offers, stored[at]));
        }
    }
    return tn_offers_end(&offers);
}
