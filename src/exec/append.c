#include "exec/append.h"

typedef struct {
    tn_operator op;
    const tn_operator *const *inputs;
    size_t count;
} append;

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const append *self = (const append *)op;
    for (size_t i = 0; i < self->count; i++) TN_TRY(self->inputs[i]->run(self->inputs[i], sink));
    return TN_OK;
}

tn_operator *tn_append_new(const tn_operator *const *inputs, size_t count) {
    tn_context *ctx = inputs[0]->ctx;
    const size_t columns = inputs[0]->schema.count;
    append *self = TN_NEW(ctx, &ctx->arena, append, 1);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, columns);
    if (!self || !fields) return NULL;
    *self = (append){{run, ctx, {columns, fields}, .repeatable = true}, inputs, count};
    for (size_t column = 0; column < columns; column++)
        fields[column] = inputs[0]->schema.fields[column];
    tn_estimate *all = &self->op.estimate;
    for (size_t i = 0; i < count; i++) {
        const tn_operator *input = inputs[i];
        all->rows += input->estimate.rows;
        all->morsels += input->estimate.morsels;
        all->is_guess |= input->estimate.is_guess;
        self->op.repeatable &= input->repeatable;
        double share = all->rows > 0 ? input->estimate.rows / all->rows : 0;
        for (size_t column = 0; column < columns; column++)
            fields[column].width +=
                share * (input->schema.fields[column].width - fields[column].width);
    }
    return &self->op;
}
