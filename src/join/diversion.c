#include "join/diversion.h"

#include "exec/project.h"
#include "join/sides.h"

/* A projection makes the second sink's values. Running it runs `unmatched`, which runs the input
 * into both. */
typedef struct {
    tn_operator op, unmatched;
    const tn_operator *input, *projection;
    const tn_diversion *diversion;
    tn_sink **out; /* during a run */
} diverter;

enum { ONWARD, ASIDE, WAYS };

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_vectors vectors;
} splitting_worker;

typedef struct {
    tn_sink sink;
    const diverter *plan;
    tn_sink *sinks[WAYS];
    atomic_bool has_stopped[WAYS];
    splitting_worker *workers;
} splitting;

static tn_status heed(splitting *self, size_t way, tn_status status) {
    if (status != TN_STOP) return status;
    self->has_stopped[way] = true;
    return self->has_stopped[ONWARD] && self->has_stopped[ASIDE] ? TN_STOP : TN_OK;
}

static tn_status pass_on(splitting *self, size_t way, unsigned worker, const tn_batch *batch,
                         const tn_selection *rows) {
    if (!rows->count || self->has_stopped[way]) return TN_OK;
    tn_batch some = {.count = rows->count, .columns = batch->columns};
    if (rows->count < batch->count) {
        tn_vectors *vectors = &self->workers[worker].vectors;
        size_t count = way == ONWARD ? self->plan->op.schema.count : vectors->schema.count - 1;
        for (size_t i = 0; i < count; i++)
            tn_vectors_gather(vectors, i, &batch->columns[i], rows->rows, rows->count);
        some.columns = vectors->columns;
    }
    return heed(self, way, self->sinks[way]->push(self->sinks[way], worker, &some));
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    splitting *self = (splitting *)sink;
    const tn_text *sides = batch->columns[self->plan->input->schema.count - 1].values;
    tn_selection rows[WAYS];
    size_t onward = 0, aside = 0;
    for (size_t row = 0; row < batch->count; row++) {
        bool is_unmatched = tn_sides_are(sides[row], TN_LEFT_ROW_ONLY);
        rows[ONWARD].rows[onward] = rows[ASIDE].rows[aside] = (uint16_t)row;
        onward += !is_unmatched;
        aside += is_unmatched;
    }
    rows[ONWARD].count = self->plan->diversion->removes ? onward : batch->count;
    rows[ASIDE].count = aside;
    TN_TRY(pass_on(self, ONWARD, worker, batch, &rows[ONWARD]));
    return pass_on(self, ASIDE, worker, batch, &rows[ASIDE]);
}

static void begin(tn_sink *sink, unsigned worker) {
    for (size_t way = 0; way < WAYS; way++) tn_sink_begin(((splitting *)sink)->sinks[way], worker);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    splitting *self = (splitting *)sink;
    tn_status onward = heed(self, ONWARD, tn_sink_end(self->sinks[ONWARD], worker));
    tn_status aside = heed(self, ASIDE, tn_sink_end(self->sinks[ASIDE], worker));
    return onward == TN_FAILED ? onward : aside;
}

static tn_status split(const tn_operator *op, tn_sink *aside) {
    const diverter *plan = (const diverter *)((const char *)op - offsetof(diverter, unmatched));
    tn_context *ctx = op->ctx;
    tn_arena arena = {0};
    splitting self = {{begin, push, end},
                      plan,
                      {*plan->out, aside},
                      .workers = TN_NEW(ctx, &arena, splitting_worker, ctx->limits.threads)};
    tn_status status = self.workers ? TN_OK : TN_FAILED;
    for (unsigned i = 0; status == TN_OK && i < ctx->limits.threads; i++)
        status = tn_vectors_init(ctx, &arena, &self.workers[i].vectors, plan->input->schema);
    if (status == TN_OK) status = plan->input->run(plan->input, &self.sink);
    tn_arena_free(ctx, &arena);
    return status;
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const diverter *self = (const diverter *)op;
    *self->out = sink;
    return self->projection->run(self->projection, self->diversion->sink);
}

tn_operator *tn_diversion_new(tn_diversion *diversion, const tn_operator *input, tn_exprs layout,
                              size_t passed, tn_exprs values) {
    tn_context *ctx = input->ctx;
    diverter *self = TN_NEW(ctx, &ctx->arena, diverter, 1);
    tn_sink **out = TN_NEW(ctx, &ctx->arena, tn_sink *, 1);
    if (!self || !out) return NULL;
    *self = (diverter){*input, *input, input, .diversion = diversion, .out = out};
    self->op.run = run;
    self->op.schema.count = passed;
    self->op.repeatable = false;
    self->unmatched.run = split;
    if (!(self->projection = tn_project_new(&self->unmatched, layout, NULL, values))) return NULL;
    diversion->schema = self->projection->schema;
    return &self->op;
}
