#include "exec/table/constant_table.h"

#include "expr/program.h"

typedef struct {
    tn_table table;
    tn_context *ctx;
    const tn_expr *const *cells;
    size_t row_count;
} constant_table;

/* All rows are one morsel. */
typedef struct {
    tn_source source;
    const constant_table *table;
    const tn_scan_column *columns;
    tn_arena arena, texts; /* the second for those that a batch has computed */
    tn_vectors vectors;
    bool is_claimed;
} constant_scan;

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    (void)worker;
    constant_scan *self = (constant_scan *)source;
    *claimed = !self->is_claimed && self->table->row_count;
    self->is_claimed = true;
    return TN_OK;
}

/* Sets the value of `constant`. */
static tn_status evaluate(constant_scan *self, const tn_expr *cell, tn_type type,
                          tn_expr *constant) {
    tn_context *ctx = self->table->ctx;
    tn_program *program;
    TN_TRY(tn_program_new(ctx, (tn_exprs){&cell, 1}, (tn_exprs){0}, &program));
    tn_column result;
    tn_status status = tn_program_evaluate(program, &(tn_batch){.count = 1}, &result);
    if (status == TN_OK) {
        constant->is_null = tn_is_null(&result, 0);
        memcpy(&constant->value, result.values, tn_value_size(type));
    }
    if (status == TN_OK && tn_is_text(type)) {
        constant->value.text.data = tn_arena_string(ctx, &self->texts, constant->value.text);
        if (!constant->value.text.data) status = TN_FAILED;
    }
    tn_program_free(program);
    return status;
}

static tn_status fill_column(constant_scan *self, size_t column, size_t first, size_t count) {
    const constant_table *table = self->table;
    const tn_type type = self->vectors.schema.fields[column].type;
    const tn_datum null = tn_is_text(type) ? (tn_datum){.text = tn_no_text()}
                                           : (tn_datum){.decimal = tn_decimal_of(0)};
    const size_t size = tn_value_size(type);
    char *values = tn_vectors_fill(&self->vectors, column);
    for (size_t row = 0; row < count; row++) {
        const tn_expr *cell =
            table->cells[(first + row) * table->table.column_count + self->columns[column].first];
        tn_expr computed;
        if (cell->kind != TN_CONSTANT) {
            TN_TRY(evaluate(self, cell, type, &computed));
            cell = &computed;
        }
        memcpy(values + row * size, cell->is_null ? &null : &cell->value, size);
        if (cell->is_null) tn_vectors_set_null(&self->vectors, column, row);
    }
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    constant_scan *self = (constant_scan *)source;
    tn_context *ctx = self->table->ctx;
    for (size_t first = 0; first < self->table->row_count; first += ctx->batch_rows) {
        tn_batch batch = {.count = tn_min(ctx->batch_rows, self->table->row_count - first),
                          .columns = self->vectors.columns};
        tn_arena_reset(ctx, &self->texts);
        for (size_t column = 0; column < self->vectors.schema.count; column++)
            TN_TRY(fill_column(self, column, first, batch.count));
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

static void close_scan(tn_source *source) {
    constant_scan *self = (constant_scan *)source;
    tn_arena_free(self->table->ctx, &self->texts);
    tn_arena_free(self->table->ctx, &self->arena);
}

static tn_status open_scan(tn_table *base, const tn_scan_spec *spec, tn_source **source) {
    const constant_table *table = (const constant_table *)base;
    tn_arena arena = {0};
    constant_scan *self = TN_NEW(table->ctx, &arena, constant_scan, 1);
    if (!self) return TN_FAILED;
    *self = (constant_scan){
        {claim, produce, close_scan, .workers = 1}, table, spec->columns, .arena = arena};
    tn_status status = tn_vectors_init(table->ctx, &self->arena, &self->vectors, spec->schema);
    if (status == TN_OK)
        *source = &self->source;
    else
        close_scan(&self->source);
    return status;
}

static void close_table(tn_table *table) { (void)table; }

static double width_of(const constant_table *self, size_t column, tn_type type) {
    if (!tn_is_text(type)) return (double)tn_value_size(type);
    size_t bytes = 0;
    for (size_t row = 0; row < self->row_count; row++) {
        const tn_expr *cell = self->cells[row * self->table.column_count + column];
        if (cell->kind == TN_CONSTANT && !cell->is_null) bytes += cell->value.text.size;
    }
    return (double)bytes / (double)tn_max(self->row_count, 1);
}

tn_table *tn_constant_table(tn_context *ctx, const tn_table_column *columns, size_t column_count,
                            const tn_expr *const *cells, size_t row_count) {
    constant_table *self = TN_NEW(ctx, &ctx->arena, constant_table, 1);
    tn_table_column *measured = TN_NEW(ctx, &ctx->arena, tn_table_column, column_count);
    if (!self || !measured) return NULL;
    *self = (constant_table){
        .table = {.name = "*VALUES*",
                  .column_count = column_count,
                  .columns = measured,
                  .rows = (double)row_count,
                  .morsels = 1,
                  .size_is_known = true,
                  .seekable = true,
                  .open_scan = open_scan,
                  .close = close_table},
        .ctx = ctx,
        .cells = cells,
        .row_count = row_count,
    };
    for (size_t i = 0; i < column_count; i++) {
        measured[i] = columns[i];
        measured[i].width = width_of(self, i, columns[i].type);
        self->table.bytes += measured[i].width * (double)row_count;
    }
    return &self->table;
}
