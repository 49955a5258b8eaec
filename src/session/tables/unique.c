#include "session/tables/unique.h"
#include "join/bloom.h"

#include "base/text.h"
#include "data/key.h"
#include "expr/program.h"
#include "plan/plan.h"
#include "session/memory.h"

/* The filter is far sparser than a join's, as each false alarm costs a pass over the table. */
#define BITS_PER_KEY 6
#define BYTES_PER_KEY 32
#define LEAST_FILTER (4 * TN_KIB)
#define SMALL_INSERT 8 /* it adds less than one part in so many */

typedef struct {
    tn_program *program;
    tn_column *keys;
    tn_key_encoder encoder;
} watcher;

struct tn_key_watch {
    tn_sink sink;
    tn_session *session;
    const tn_entry *entry;
    tn_declared_index *index;
    double rows_before;
    tn_exprs layout, keys;
    tn_schema key_schema;
    atomic_bool knew_a_key;
    pthread_mutex_t lock; /* of the arena */
    tn_arena arena;
    watcher *watchers[TN_MAX_THREADS];
};

static tn_relation *scan_of(tn_context *ctx, const tn_entry *entry) {
    return tn_relation_scan(ctx, entry->table, entry->table->name, entry->types);
}

static tn_status run(tn_session *session, tn_relation *relation, tn_sink *sink) {
    tn_context *ctx = session->ctx;
    const tn_plan *plan;
    if (!relation) return TN_FAILED;
    tn_limit_statement(session, false);
    TN_TRY(tn_plan_query(ctx, relation, (tn_plan_options){0}, &plan));
    return plan->op->run(plan->op, sink) == TN_FAILED ? TN_FAILED : TN_OK;
}

/* One key that several rows have, as text. */
static tn_relation *repeated_key(tn_context *ctx, const tn_entry *entry,
                                 const tn_declared_index *index) {
    tn_relation *rows = scan_of(ctx, entry);
    if (!rows) return NULL;
    tn_exprs keys = {0}, shown = {0};
    for (size_t i = 0; rows && i < index->columns.count; i++) {
        const tn_expr *key = rows->columns.items[index->columns.items[i]];
        if (tn_exprs_add(ctx, &keys, key) != TN_OK) return NULL;
        rows = tn_relation_filter(ctx, rows, TN_EXPR(ctx, TN_NOT, TN_EXPR(ctx, TN_IS_NULL, key)));
    }
    if (!(rows = tn_relation_count(ctx, rows, keys))) return NULL;
    for (size_t i = 0; i < keys.count; i++)
        if (tn_exprs_add(ctx, &shown, tn_expr_as_text(ctx, rows->columns.items[i])) != TN_OK)
            return NULL;
    const tn_expr *count = rows->columns.items[keys.count];
    rows = tn_relation_filter(ctx, rows, TN_EXPR(ctx, TN_GREATER, count, tn_expr_number(ctx, "1")));
    return tn_relation_project(ctx, tn_relation_limit(ctx, rows, 0, 1), shown);
}

typedef struct {
    tn_sink sink;
    const tn_table *table;
    tn_column_numbers columns;
    bool is_found;
    tn_phrase names, values;
} finding;

static void append(tn_phrase *list, bool is_first, tn_text item) {
    size_t size = strlen(list->text);
    snprintf(list->text + size, sizeof list->text - size, "%s%s", is_first ? "" : ", ",
             tn_excerpt(item).text);
}

static tn_status describe_key(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    finding *self = (finding *)sink;
    self->is_found = true;
    for (size_t i = 0; i < self->columns.count; i++) {
        append(&self->names, i == 0, tn_text_of(self->table->columns[self->columns.items[i]].name));
        append(&self->values, i == 0, *(const tn_text *)batch->columns[i].values);
    }
    return TN_OK;
}

static tn_status find_repeat(tn_session *session, const tn_entry *entry,
                             const tn_declared_index *index, finding *repeat) {
    *repeat =
        (finding){.sink = {.push = describe_key}, .table = entry->table, .columns = index->columns};
    return run(session, repeated_key(session->ctx, entry, index), &repeat->sink);
}

tn_status tn_check_new_index(tn_session *session, const tn_entry *entry,
                             const tn_declared_index *index) {
    finding repeat;
    TN_TRY(find_repeat(session, entry, index, &repeat));
    if (!repeat.is_found) return TN_OK;
    return tn_fail(session->ctx,
                   "could not create unique index \"%s\": key (%s)=(%s) is duplicated", index->name,
                   repeat.names.text, repeat.values.text);
}

static tn_status start_watcher(tn_key_watch *self, unsigned worker) {
    tn_context *ctx = self->session->ctx;
    pthread_mutex_lock(&self->lock);
    watcher *own = self->watchers[worker] = TN_NEW(ctx, &self->arena, watcher, 1);
    if (own) own->keys = TN_NEW(ctx, &self->arena, tn_column, self->keys.count);
    pthread_mutex_unlock(&self->lock);
    return own && own->keys ? tn_program_new(ctx, self->keys, self->layout, &own->program)
                            : TN_FAILED;
}

/* Adds a hash to the filter, and returns whether it may have been there. */
static bool add_hash(tn_buffer filter, uint64_t hash) {
    uint64_t *word = (uint64_t *)filter.data + tn_bloom_word(hash, filter.capacity / 8);
    /* Half a hash is too short for all of them. */
    const uint64_t bits = tn_bloom_bits(hash, BITS_PER_KEY / 2) |
                          tn_bloom_bits(hash * 0x9e3779b97f4a7c15, BITS_PER_KEY / 2);
    return (__atomic_fetch_or(word, bits, __ATOMIC_RELAXED) & bits) == bits;
}

tn_status tn_key_watch_see(tn_key_watch *self, unsigned worker, const tn_batch *batch) {
    if (!self->index->filter.data) return TN_OK;
    if (!self->watchers[worker]) TN_TRY(start_watcher(self, worker));
    watcher *own = self->watchers[worker];
    TN_TRY(tn_program_evaluate(own->program, batch, own->keys));
    TN_TRY(tn_keys_encode(self->session->ctx, &own->encoder, self->key_schema, own->keys,
                          batch->count, false));
    const tn_keys *keys = &own->encoder.keys;
    bool knew = false;
    for (size_t row = 0; row < batch->count; row++)
        if (keys->classes[row] != TN_KEY_NULL)
            knew |= add_hash(self->index->filter, keys->hashes[row]);
    if (knew) self->knew_a_key = true;
    return TN_OK;
}

static tn_status see(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    return tn_key_watch_see((tn_key_watch *)sink, worker, batch);
}

tn_key_watch *tn_key_watch_new(tn_session *session, const tn_entry *entry,
                               tn_declared_index *index) {
    tn_context *ctx = session->ctx;
    tn_key_watch *self = TN_STATEMENT_NEW(session, tn_key_watch, 1);
    tn_field *fields = TN_STATEMENT_NEW(session, tn_field, index->columns.count);
    const tn_relation *scan = scan_of(ctx, entry);
    if (!self || !fields || !scan) return NULL;
    *self = (tn_key_watch){
        .sink = {.push = see},
        .session = session,
        .entry = entry,
        .index = index,
        .rows_before = entry->table->rows,
        .layout = scan->columns,
        .key_schema = {index->columns.count, fields},
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < index->columns.count; i++) {
        const tn_expr *key = tn_expr_equality_key(ctx, self->layout.items[index->columns.items[i]]);
        if (tn_exprs_add(ctx, &self->keys, key) != TN_OK) return NULL;
        fields[i] = (tn_field){.type = tn_storage_of(key->type), .cells = 1};
    }
    return self;
}

void tn_key_watch_free(tn_key_watch *self) {
    for (size_t worker = 0; worker < TN_MAX_THREADS; worker++) {
        watcher *own = self->watchers[worker];
        if (!own) continue;
        tn_program_free(own->program);
        tn_key_encoder_free(self->session->ctx, &own->encoder);
        self->watchers[worker] = NULL;
    }
    tn_arena_free(self->session->ctx, &self->arena);
}

/* Makes the filter anew from the table, if it is wanted twice as large and there is room. */
static tn_status grow_filter(tn_key_watch *self) {
    tn_session *session = self->session;
    tn_buffer *filter = &self->index->filter;
    size_t others = session->filters.used - filter->capacity;
    size_t room = (session->filters.limit - tn_min(others, session->filters.limit)) / 2;
    size_t wanted = tn_max((size_t)self->entry->table->rows * BYTES_PER_KEY, LEAST_FILTER);
    size_t size = tn_min(tn_min(wanted, room), UINT32_MAX);
    if (size < tn_max(2 * filter->capacity, LEAST_FILTER)) return TN_OK;

    tn_index_drop_filter(session, self->index);
    TN_TRY(tn_buffer_reserve(session->ctx, filter, size));
    session->filters.used += filter->capacity;
    memset(filter->data, 0, filter->capacity);
    tn_status status = run(session, scan_of(session->ctx, self->entry), &self->sink);
    if (status != TN_OK) tn_index_drop_filter(session, self->index);
    return status;
}

tn_status tn_key_watch_conclude(tn_key_watch *self, const char *file) {
    tn_key_watch_free(self); /* its programs are for the last plan's batches */
    double rows = self->entry->table->rows, added = rows - self->rows_before;
    if (added == 0 || (self->index->filter.data && !self->knew_a_key)) return TN_OK;
    finding repeat;
    TN_TRY(find_repeat(self->session, self->entry, self->index, &repeat));
    if (!repeat.is_found) return added * SMALL_INSERT < rows ? grow_filter(self) : TN_OK;
    return tn_fail(self->session->ctx,
                   "%s%sduplicate key value violates unique constraint \"%s\": key (%s)=(%s) "
                   "already exists",
                   file ? file : "", file ? ": " : "", self->index->name, repeat.names.text,
                   repeat.values.text);
}
