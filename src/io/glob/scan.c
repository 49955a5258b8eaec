/* scan.c: the rows of many files, in order, on all workers.
 * A small file is one morsel, which its worker opens, decodes and closes. A large one is cut into
 * chunks as a lone file is, and closed by whoever is last through with it. So no more files are
 * open than there are workers. */
#include "io/csv/pass.h"
#include "io/glob/arrange.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_csv_file file;
    tn_csv_chunker chunker;
    atomic_uint users; /* workers with a morsel of it, and the scan while it has more */
    atomic_bool is_taken;
} open_part;

typedef struct {
    tn_csv_worker reading;
    open_part *part;
    bool has_all; /* of the part, which is not open yet */
} scan_worker;

typedef struct {
    tn_source source;
    tn_arena arena;
    const tn_parts *table;
    const tn_scan_spec *spec;
    tn_csv_pass pass;
    size_t next;      /* the first part that has more to claim */
    open_part *large; /* that part, if it is open */
    open_part *slots; /* one for each worker */
    scan_worker workers[];
} scan;

static open_part *take_slot(scan *self) {
    open_part *slot = self->slots;
    while (slot->is_taken) slot++;
    assert(slot < self->slots + self->source.workers);
    slot->is_taken = true;
    slot->users = 1;
    return slot;
}

static tn_status open_slot(const scan *self, open_part *slot, size_t part) {
    const tn_csv_table *text = &self->table->text;
    tn_status status = tn_csv_reopen(&text->file, &self->table->parts[part].bookmark, &slot->file);
    tn_csv_chunker_init(&slot->chunker, &slot->file, text->chunk_size);
    return status;
}

static void leave_slot(open_part *slot) {
    if (--slot->users) return;
    tn_csv_chunker_destroy(&slot->chunker);
    tn_input_close(slot->file.ctx, &slot->file.input);
    slot->is_taken = false;
}

static tn_status claim_chunk(scan *self, scan_worker *own) {
    if (!self->large) TN_TRY(open_slot(self, self->large = take_slot(self), self->next));
    bool claimed;
    TN_TRY(tn_csv_chunk_claim(&self->large->chunker, &own->reading.chunk, &claimed));
    own->part = self->large;
    if (self->large->chunker.all_claimed)
        self->large = NULL; /* the worker inherits the scan's use of it */
    else
        self->large->users++;
    return TN_OK;
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    scan *self = (scan *)source;
    scan_worker *own = &self->workers[worker];
    *claimed = false;
    if (self->pass.all_claimed) return TN_OK;
    own->has_all = tn_part_is_small(self->table, &self->table->parts[self->next]);
    if (own->has_all) {
        own->part = take_slot(self);
    } else {
        tn_rank_errors(self->next + 1);
        tn_status status = claim_chunk(self, own);
        tn_rank_errors(0);
        TN_TRY(status);
    }
    tn_csv_morsel_begin(&self->pass, &own->reading, self->next);
    self->next += !self->large;
    self->pass.all_claimed = self->next == self->table->count;
    *claimed = true;
    return TN_OK;
}

static tn_status push_whole(scan *self, scan_worker *own, tn_sink *sink, unsigned worker) {
    tn_csv_chunker *chunker = &own->part->chunker;
    for (bool claimed; !chunker->all_claimed;) {
        TN_TRY(tn_csv_chunk_claim(chunker, &own->reading.chunk, &claimed));
        TN_TRY(tn_csv_morsel_push(&self->pass, &own->reading, chunker, sink, worker));
    }
    return TN_OK;
}

static tn_status push_morsel(scan *self, scan_worker *own, tn_arranger *arranger, tn_sink *sink,
                             unsigned worker) {
    tn_csv_worker *reading = &own->reading;
    const tn_csv_file *file = &own->part->file;
    const tn_shape *shape = self->table->parts[reading->file].shape;
    if (own->has_all) TN_TRY(open_slot(self, own->part, reading->file));
    tn_status status =
        shape->is_whole ? TN_OK : tn_arranger_init(arranger, file, shape, self->spec, sink);
    if (status == TN_OK)
        status = tn_csv_parser_init(&reading->parser, file,
                                    shape->is_whole ? self->spec : &arranger->spec);
    if (status != TN_OK) { /* later chunks wait for this one to be cut */
        if (!own->has_all) tn_csv_chunk_give_up(&own->part->chunker, &reading->chunk);
        return status;
    }
    if (!shape->is_whole) sink = &arranger->sink;
    return own->has_all
               ? push_whole(self, own, sink, worker)
               : tn_csv_morsel_push(&self->pass, reading, &own->part->chunker, sink, worker);
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    scan *self = (scan *)source;
    scan_worker *own = &self->workers[worker];
    tn_arranger arranger = {0};
    tn_rank_errors(own->reading.file + 1);
    tn_status status = push_morsel(self, own, &arranger, sink, worker);
    tn_rank_errors(0);
    tn_csv_parser_destroy(&own->reading.parser);
    tn_arranger_destroy(&arranger);
    leave_slot(own->part);
    return tn_csv_morsel_end(&self->pass, &own->reading, status);
}

static void close_scan(tn_source *source) {
    scan *self = (scan *)source;
    tn_context *ctx = self->table->text.file.ctx;
    if (self->large) leave_slot(self->large);
    for (size_t worker = 0; worker < source->workers; worker++)
        tn_csv_chunk_free(ctx, &self->workers[worker].reading.chunk);
    tn_csv_pass_finish(&self->pass);
    tn_arena_free(ctx, &self->arena);
}

tn_status tn_parts_open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    tn_parts *parts = (tn_parts *)table;
    tn_context *ctx = parts->text.file.ctx;
    size_t workers = tn_min(tn_min(parts->workers, table->morsels), ctx->limits.threads);
    tn_arena arena = {0};
    scan *self = tn_arena_zeroed(ctx, &arena, sizeof(scan) + workers * sizeof(scan_worker));
    if (!self || !(self->slots = TN_NEW(ctx, &arena, open_part, workers))) {
        tn_arena_free(ctx, &arena);
        return TN_FAILED;
    }
    self->source = (tn_source){claim, produce, close_scan, .workers = workers};
    self->arena = arena;
    self->table = parts;
    self->spec = spec;
    tn_csv_pass_init(&self->pass, &parts->text);
    *source = &self->source;
    return TN_OK;
}
