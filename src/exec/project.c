#include "exec/project.h"

#include "expr/inspect.h"
#include "expr/list_index.h"
#include "expr/program.h"

#define LEAST_TEXT_WIDTH 8

/* A worker lays out the input's columns that the outputs use, and then those that it computes. */
typedef struct {
    tn_operator op;
    const tn_operator *input;
    tn_exprs layout, conditions; /* one condition, or none */
    tn_exprs used, computed;
    tn_list_index in_layout, in_used;
    tn_field *used_fields;
    size_t *used_from;   /* for each used column, its place in the input */
    size_t *output_from; /* for each output, its place among the used and computed */
} project;

typedef struct {
    _Alignas(TN_CACHE_LINE) bool is_ready;
    tn_arena arena;
    tn_program *filter, *compute;
    tn_vectors kept;
    tn_column *columns, *outputs;
} project_worker;

typedef struct {
    tn_stage stage;
    const project *plan;
    project_worker *workers;
} projecting;

static tn_status prepare(const project *plan, project_worker *own) {
    tn_context *ctx = plan->op.ctx;
    own->columns = TN_NEW(ctx, &own->arena, tn_column, plan->used.count + plan->computed.count);
    own->outputs = TN_NEW(ctx, &own->arena, tn_column, plan->op.schema.count);
    if (!own->columns || !own->outputs) return TN_FAILED;
    if (plan->conditions.count) {
        tn_schema used = {plan->used.count, plan->used_fields};
        TN_TRY(tn_vectors_init(ctx, &own->arena, &own->kept, used));
        TN_TRY(tn_program_new(ctx, plan->conditions, plan->layout, &own->filter));
    }
    if (plan->computed.count)
        TN_TRY(tn_program_new(ctx, plan->computed, plan->used, &own->compute));
    own->is_ready = true;
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    projecting *self = (projecting *)sink;
    const project *plan = self->plan;
    project_worker *own = &self->workers[worker];
    if (!own->is_ready) TN_TRY(prepare(plan, own));

    tn_selection kept;
    kept.count = batch->count;
    if (own->filter) TN_TRY(tn_program_select(own->filter, batch, &kept));
    if (!kept.count) return TN_OK;
    for (size_t i = 0; i < plan->used.count; i++) {
        const tn_column *column = &batch->columns[plan->used_from[i]];
        if (kept.count < batch->count) {
            tn_vectors_gather(&own->kept, i, column, kept.rows, kept.count);
            column = &own->kept.columns[i];
        }
        own->columns[i] = *column;
    }

    tn_batch used = {.count = kept.count, .columns = own->columns};
    if (own->compute)
        TN_TRY(tn_program_evaluate(own->compute, &used, own->columns + plan->used.count));
    for (size_t i = 0; i < plan->op.schema.count; i++)
        own->outputs[i] = own->columns[plan->output_from[i]];
    tn_batch output = {.count = kept.count, .columns = own->outputs};
    return self->stage.next->push(self->stage.next, worker, &output);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const project *plan = (const project *)op;
    tn_context *ctx = op->ctx;
    tn_arena arena = {0};
    projecting self = {tn_stage_of(push, sink), plan,
                       TN_NEW(ctx, &arena, project_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    tn_status status = plan->input->run(plan->input, &self.stage.sink);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        tn_program_free(self.workers[i].filter);
        tn_program_free(self.workers[i].compute);
        tn_arena_free(ctx, &self.workers[i].arena);
    }
    tn_arena_free(ctx, &arena);
    return status;
}

static size_t place_in_layout(project *self, const tn_expr *item) {
    return tn_place_in_list(self->op.ctx, &self->in_layout, self->layout, item);
}

static size_t place_in_used(project *self, const tn_expr *item) {
    return tn_place_in_list(self->op.ctx, &self->in_used, self->used, item);
}

static const tn_field *use(project *self, const tn_expr *column) {
    size_t place = place_in_used(self, column);
    if (place == self->used.count) {
        size_t from = place_in_layout(self, column);
        assert(from < self->layout.count);
        self->used.items[self->used.count++] = column;
        self->used_from[place] = from;
        self->used_fields[place] = self->input->schema.fields[from];
    }
    return &self->used_fields[place];
}

typedef struct {
    project *plan;
    double width;
} operand_survey;

static bool use_operand(void *argument, const tn_expr *column) {
    operand_survey *survey = argument;
    survey->width += use(survey->plan, column)->width;
    return false;
}

/* Computed text is taken to be as wide as what it is made from. */
static tn_field compute(project *self, const tn_expr *expr) {
    operand_survey survey = {self, 0};
    tn_expr_any_column(expr, use_operand, &survey);
    self->computed.items[self->computed.count++] = expr;
    tn_type type = tn_storage_of(expr->type);
    double text_width = survey.width > LEAST_TEXT_WIDTH ? survey.width : LEAST_TEXT_WIDTH;
    return (tn_field){.type = type,
                      .cells = 1,
                      .padding = tn_no_text(),
                      .width = tn_is_text(type) ? text_width : (double)tn_value_size(type)};
}

static void plan_outputs(project *self, tn_exprs columns, tn_field *fields) {
    for (size_t i = 0; i < columns.count; i++) {
        const tn_expr *column = columns.items[i];
        bool is_plain = place_in_layout(self, column) < self->layout.count;
        fields[i] = is_plain ? *use(self, column) : compute(self, column);
    }
    for (size_t i = 0, computed = 0; i < columns.count; i++) {
        size_t place = place_in_used(self, columns.items[i]);
        self->output_from[i] = place < self->used.count ? place : place + computed++;
    }
}

tn_operator *tn_project_new(const tn_operator *input, tn_exprs layout, const tn_expr *condition,
                            tn_exprs columns) {
    tn_context *ctx = input->ctx;
    tn_arena *arena = &ctx->arena;
    project *self = TN_NEW(ctx, arena, project, 1);
    tn_field *fields = TN_NEW(ctx, arena, tn_field, columns.count);
    const tn_expr **items = TN_NEW(ctx, arena, const tn_expr *, layout.count + 1);
    if (!self || !fields || !items) return NULL;
    for (size_t i = 0; i < layout.count; i++) items[i] = layout.items[i];
    items[layout.count] = condition;
    *self = (project){
        .op = {run, ctx, {columns.count, fields}, input->estimate, input->repeatable},
        .input = input,
        .layout = {items, layout.count},
        .conditions = {items + layout.count, condition != NULL},
        .used.items = TN_NEW(ctx, arena, const tn_expr *, layout.count),
        .computed.items = TN_NEW(ctx, arena, const tn_expr *, columns.count),
        .in_layout.by_identity = true,
        .in_used.by_identity = true,
        .used_fields = TN_NEW(ctx, arena, tn_field, layout.count),
        .used_from = TN_NEW(ctx, arena, size_t, layout.count),
        .output_from = TN_NEW(ctx, arena, size_t, columns.count),
    };
    if (!self->used.items || !self->computed.items || !self->used_fields || !self->used_from ||
        !self->output_from)
        return NULL;
    plan_outputs(self, columns, fields);
    return &self->op;
}
