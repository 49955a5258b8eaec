#include "plan/cost/sample.h"

#include "base/bytes.h"
#include "btree/survey.h"
#include "data/key.h"
#include "exec/project.h"
#include "expr/inspect.h"
#include "join/hot_keys.h"
#include "plan/logical/columns.h"
#include "plan/planner.h"

#include <math.h>

#define SAMPLE_ROWS 4096
#define HELD_ROWS 16384
#define STREAMED_SHARE 256
#define LEAST_BYTES (64 * TN_KIB)
#define MOST_BYTES (32 * TN_MIB)

typedef struct {
    uint32_t fingerprint, rows;
} slot;

typedef struct sampler sampler;
struct sampler {
    tn_sink sink;
    tn_context *ctx;
    tn_arena arena;
    tn_schema schema;
    void (*take)(sampler *self, const tn_batch *batch); /* is given batches with keys */
    tn_key_encoder encoder;
    double rows, found; /* seen; and what `take` counts */
    slot *slots;
    size_t slot_count, keys, keys_seen_once;
    uint64_t last_hash;
    tn_hot_keys *hot;
    tn_orders_seen orders;
    union {
        tn_text texts[2];
        int64_t integers[2];
    } seam; /* the first keys of two batches */
    tn_kept_key seam_key;
    bool has_seam;
    const tn_expr *filter; /* may be NULL */
    tn_survey survey;
    const bool *nulls_equal;
    bool has_seen_enough;
};

static sampler *sampler_new(tn_context *ctx, double keys) {
    tn_arena arena = {0};
    sampler *self = TN_NEW(ctx, &arena, sampler, 1);
    if (!self) return NULL;
    self->ctx = ctx;
    self->slot_count = tn_power_of_two_below(4 * (size_t)keys + 4 * TN_BATCH_ROWS);
    self->slots = TN_NEW(ctx, &arena, slot, self->slot_count);
    self->arena = arena;
    return self;
}

static void sampler_free(tn_context *ctx, sampler *self) {
    ctx->error.raised = false;
    if (!self) return;
    tn_key_encoder_free(ctx, &self->encoder);
    tn_buffer_free(ctx, &self->seam_key.bytes);
    tn_survey_free(ctx, &self->survey);
    tn_arena_free(ctx, &self->arena);
}

static slot *slot_of(const sampler *self, uint64_t hash) {
    size_t at = hash & (self->slot_count - 1);
    while (self->slots[at].rows && self->slots[at].fingerprint != hash >> 32)
        at = (at + 1) & (self->slot_count - 1);
    self->slots[at].fingerprint = (uint32_t)(hash >> 32);
    return &self->slots[at];
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    sampler *self = (sampler *)sink;
    TN_TRY(tn_keys_encode(self->ctx, &self->encoder, self->schema, batch->columns, batch->count,
                          false));
    self->take(self, &(tn_batch){batch->count, batch->columns, .keys = &self->encoder.keys});
    return self->has_seen_enough ? TN_STOP : TN_OK;
}

const tn_operator *tn_sample_of(tn_context *ctx, const tn_relation *scan, tn_exprs values,
                                const tn_expr *filter, size_t bytes) {
    tn_column_list used = {.ctx = ctx};
    if (!scan->table->can_be_sampled || scan->table->rows < 1 ||
        tn_list_columns_of_all(&used, values) != TN_OK ||
        tn_list_columns_of(&used, filter) != TN_OK)
        return NULL;
    tn_scan *reading = tn_scan_of(ctx, scan, used.columns);
    if (!reading) return NULL;
    reading->spec.sample_bytes = tn_clamp(bytes, 1, MOST_BYTES);
    return tn_project_new(&reading->op, used.columns, filter, values);
}

/* Shows `self->take` the values of `keys` for about `rows` of the scan's rows. */
static bool take_sample(sampler *self, const tn_relation *scan, tn_exprs keys, double rows) {
    if (!self || !self->slots) return false;
    const size_t bytes = (size_t)(rows * scan->table->bytes / fmax(scan->table->rows, 1));
    const tn_operator *op =
        tn_sample_of(self->ctx, scan, keys, self->filter, tn_max(bytes, LEAST_BYTES));
    if (!op) return false;
    self->sink.push = push;
    self->schema = op->schema;
    self->rows = self->found = 0;
    return op->run(op, &self->sink) != TN_FAILED && self->rows > 0;
}

static void count_true(sampler *self, const tn_batch *batch) {
    self->rows += (double)batch->count;
    for (size_t row = 0; row < batch->count; row++)
        self->found +=
            !tn_is_null(batch->columns, row) && ((const int64_t *)batch->columns->values)[row];
}

void tn_sample_selectivity(tn_context *ctx, const tn_relation *scan, const tn_expr *condition,
                           double *share) {
    sampler *self = sampler_new(ctx, 0);
    if (self) self->take = count_true;
    if (take_sample(self, scan, (tn_exprs){&condition, 1}, SAMPLE_ROWS))
        *share = (self->found > 0 ? self->found : 0.5) / self->rows;
    sampler_free(ctx, self);
}

static bool has_room(const sampler *self) {
    return self->keys + TN_BATCH_ROWS < self->slot_count * 3 / 4;
}

/* A run of equal values counts once: samples are stretches of rows, and files are often sorted. */
static void count_run(sampler *self, uint64_t hash) {
    if (hash == self->last_hash) return;
    self->last_hash = hash;
    self->found++;
    const uint32_t before = slot_of(self, hash)->rows++;
    self->keys += before == 0;
    self->keys_seen_once += (size_t)(before == 0) - (before == 1);
}

static void count_runs(sampler *self, const tn_batch *batch) {
    if (!has_room(self)) return;
    self->rows += (double)batch->count;
    for (size_t row = 0; row < batch->count; row++)
        if (batch->keys->classes[row] != TN_KEY_NULL) count_run(self, batch->keys->hashes[row]);
}

/* Haas and Stokes's estimator, which goes by how many values were seen only once. */
static double distinct_among(const sampler *self, double rows) {
    const double once = (double)self->keys_seen_once,
                 seen = self->rows < rows ? self->rows / rows : 1;
    return self->found > 0 ? self->found * (double)self->keys / (self->found - once + once * seen)
                           : 1;
}

void tn_sample_distinct(tn_context *ctx, const tn_relation *scan, const tn_expr *value,
                        double *distinct) {
    const tn_expr *key = tn_expr_equality_key(ctx, value);
    sampler *self = key ? sampler_new(ctx, scan->table->rows < SAMPLE_ROWS ? scan->table->rows
                                                                           : 2 * SAMPLE_ROWS)
                        : NULL;
    if (self) self->take = count_runs;
    if (take_sample(self, scan, (tn_exprs){&key, 1}, SAMPLE_ROWS))
        *distinct = distinct_among(self, scan->table->rows);
    sampler_free(ctx, self);
}

void tn_guess_distinct(tn_context *ctx, const tn_relation *scan, const tn_expr *value,
                       double likely, double *distinct) {
    const tn_expr *column = tn_column_of_key(value, &(bool){false});
    if (!column) return;
    const tn_table_column *cells = &scan->table->columns[tn_about(column)->scanned.first];
    sampler *self = cells->first_count ? sampler_new(ctx, (double)cells->first_count) : NULL;
    if (self && self->slots) {
        self->rows = (double)cells->first_count;
        for (size_t i = 0; i < cells->first_count; i++)
            count_run(self, tn_hash_bytes(cells->first_values[i], 0));
        *distinct = distinct_among(self, scan->table->rows);
        /* So few values are likely to hold no repeat from about this many on. */
        double least = self->found * self->found / 2;
        if ((double)self->keys == self->found) *distinct = fmin(*distinct, fmax(least, likely));
    }
    sampler_free(ctx, self);
}

/* Stretches that are each in order may still be of different runs, which their first keys show. */
static void check_seam(sampler *self, const tn_batch *batch) {
    size_t row = 0;
    while (row < batch->count && tn_is_null(batch->columns, row)) row++;
    if (row == batch->count) return;
    const tn_schema part = {1, self->schema.fields};
    const bool is_text = tn_is_text(part.fields->type);
    if (is_text)
        self->seam.texts[1] = ((const tn_text *)batch->columns->values)[row];
    else
        self->seam.integers[1] = ((const int64_t *)batch->columns->values)[row];
    if (self->has_seam) tn_see_orders(&self->orders, part, &(tn_column){.values = &self->seam}, 2);
    if (is_text) {
        self->has_seam = tn_key_keep(self->ctx, &self->seam_key, self->seam.texts[1]) == TN_OK;
        self->seam.texts[0] = self->seam_key.key;
    } else {
        self->has_seam = true;
        self->seam.integers[0] = self->seam.integers[1];
    }
}

static void check_order(sampler *self, const tn_batch *batch) {
    self->rows += (double)batch->count;
    check_seam(self, batch);
    tn_see_orders(&self->orders, self->schema, batch->columns, batch->count);
    self->has_seen_enough = !tn_may_be_sorted(self->orders);
}

void tn_sample_orders(tn_context *ctx, const tn_relation *scan, tn_exprs keys,
                      tn_orders_seen *orders) {
    sampler *self = sampler_new(ctx, 0);
    if (self) self->take = check_order, self->orders = *orders;
    if (take_sample(self, scan, keys, SAMPLE_ROWS)) *orders = self->orders;
    sampler_free(ctx, self);
}

static void hold(sampler *self, const tn_batch *batch) {
    if (!has_room(self)) return;
    self->rows += (double)batch->count;
    for (size_t row = 0; row < batch->count; row++)
        if (batch->keys->classes[row] != TN_KEY_NULL)
            self->keys += slot_of(self, batch->keys->hashes[row])->rows++ == 0;
}

static void count_pairs(sampler *self, const tn_batch *batch) {
    self->rows += (double)batch->count;
    tn_hot_keys_count(self->hot, batch, (tn_schema){0}, NULL);
    for (size_t row = 0; row < batch->count; row++)
        if (batch->keys->classes[row] != TN_KEY_NULL)
            self->found += slot_of(self, batch->keys->hashes[row])->rows;
}

/* Two small samples of large inputs have almost no keys in common. So the side with fewer rows
 * gives a fixed number of keys and the other a fixed share of its rows, and the estimate resolves
 * about a sixtieth of the smaller side's rows whatever the sizes. */
bool tn_sample_pairs(tn_context *ctx, const tn_relation *const scans[2], const tn_exprs keys[2],
                     double *pairs) {
    tn_side held = scans[TN_LEFT]->table->rows < scans[TN_RIGHT]->table->rows ? TN_LEFT : TN_RIGHT;
    const tn_table *few = scans[held]->table, *many = scans[tn_other(held)]->table;
    if (few->bytes + many->bytes < LEAST_BYTES) return false; /* no plan is slow */
    sampler *self = sampler_new(ctx, HELD_ROWS);
    if (self) self->take = hold;
    bool sampled = take_sample(self, scans[held], keys[held], HELD_ROWS) &&
                   (self->hot = tn_hot_keys_new(ctx, &self->arena));
    if (sampled) {
        double scale = few->rows / self->rows;
        self->take = count_pairs;
        sampled = take_sample(self, scans[tn_other(held)], keys[tn_other(held)],
                              many->rows / STREAMED_SHARE);
        /* The hottest streamed key may lie just beside the held sample, as often as one held row
         * stands for. */
        tn_hot_keys_rank(self->hot);
        double unseen = scale > 2 ? (double)self->hot->slots->rows - 1 : 0;
        /* Two samples of one table overlap, and each held row then finds itself. */
        const double own = few == many ? fmin(self->found, few->rows / scale) : 0;
        if (sampled)
            *pairs = (self->found - own + unseen) * scale * many->rows / self->rows + own * scale;
    }
    sampler_free(ctx, self);
    return sampled;
}

static void survey_keys(sampler *self, const tn_batch *batch) {
    self->rows += (double)batch->count;
    char key[TN_TREE_KEY_ROOM + TN_SLACK];
    for (size_t row = 0; row < batch->count; row++) {
        char *end = key;
        bool may_match = true;
        for (size_t i = 0; i < self->schema.count; i++) {
            may_match &= self->nulls_equal[i] || !tn_is_null(&batch->columns[i], row);
            end = tn_tree_put_part(end, self->schema.fields[i].type, &batch->columns[i], row);
        }
        if (may_match) tn_survey_add(&self->survey, key, (size_t)(end - key));
    }
}

bool tn_sample_lookups(tn_context *ctx, tn_lookup_sampling how, tn_index_yield *yield) {
    const tn_relation *scan = how.input->kind == TN_SCAN_RELATION ? how.input : *how.input->inputs;
    const double share = fmin(how.bytes / fmax(scan->table->bytes, 1), 1);
    sampler *self = sampler_new(ctx, 0);
    bool sampled = self && tn_survey_init(ctx, &self->survey, how.tree, share * how.input->rows,
                                          how.memory) == TN_OK;
    if (sampled) {
        self->take = survey_keys;
        self->filter = scan == how.input ? NULL : how.input->condition;
        self->nulls_equal = how.nulls_equal;
        sampled = take_sample(self, scan, how.keys, 1.01 * share * scan->table->rows) &&
                  !self->survey.cursor.met_damage;
    }
    if (sampled)
        *yield = tn_survey_yield(&self->survey, share < 1 ? how.input->rows / self->rows : 1);
    sampler_free(ctx, self);
    return sampled;
}
