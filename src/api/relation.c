#include "api/relation.h"

#ifdef TN_WITH_SQL
#include "sql/bind.h"
#endif

typedef struct {
    tn_context *ctx;
    const tn_request *request;
    const tn_inputs *inputs;
    tn_relation *scans[2], *join;
} builder;

static const char *const aliases[] = {"l", "r"};

static const tn_expr *column_of(const builder *self, tn_side side, size_t column) {
    return self->scans[side]->columns.items[column];
}

static const tn_expr *value_of(const builder *self, tn_column_source source) {
    const tn_expr *own = column_of(self, source.side, source.column);
    if (source.fallback == TN_NO_FALLBACK) return own;
    for (size_t i = 0; i < self->join->merged_count; i++)
        if (self->join->merged[i].sides[TN_LEFT] == own) return self->join->merged[i].column;
    return tn_relation_merge(self->ctx, self->join, own,
                             column_of(self, TN_RIGHT, source.fallback));
}

#ifdef TN_WITH_SQL

typedef struct {
    tn_catalog catalog;
    tn_visible_column *columns;
    size_t count;
} scope;

static tn_status refuse_table(tn_catalog *catalog, const char *name, tn_source_table *table) {
    (void)table;
    return tn_fail_misuse(catalog->ctx,
                          "only the join's inputs can be read, not \"%s\"; use tenon sql", name);
}

static tn_status refuse_file(tn_catalog *catalog, const char *path,
                             const tn_named_argument *arguments, size_t count,
                             tn_source_table *table) {
    (void)arguments, (void)count;
    return refuse_table(catalog, path, table);
}

static tn_status open_scope(const builder *self, bool has_right, size_t bare_count, scope *in) {
    const tn_names *names = self->inputs->names;
    *in = (scope){
        .catalog = {self->ctx, refuse_table, refuse_file},
        .columns = TN_NEW(self->ctx, &self->ctx->arena, tn_visible_column,
                          names[TN_LEFT].count + names[TN_RIGHT].count + bare_count),
    };
    if (!in->columns) return TN_FAILED;
    for (tn_side side = TN_LEFT; side <= (has_right ? TN_RIGHT : TN_LEFT); side++)
        for (size_t i = 0; i < names[side].count; i++)
            in->columns[in->count++] =
                (tn_visible_column){aliases[side], names[side].items[i], column_of(self, side, i)};
    return TN_OK;
}

/* A key with one name needs no qualifier: both sides spell it the same. */
static tn_status bind_when(const builder *self, const tn_expr **condition) {
    const tn_inputs *inputs = self->inputs;
    scope in;
    TN_TRY(open_scope(self, true, inputs->key_count, &in));
    for (size_t i = 0; i < inputs->key_count; i++) {
        size_t key = inputs->keys[TN_LEFT][i];
        if (inputs->key_has_one_name[i])
            in.columns[in.count++] = (tn_visible_column){NULL, inputs->names[TN_LEFT].items[key],
                                                         column_of(self, TN_LEFT, key)};
    }
    return tn_bind_condition(&in.catalog, "--when", self->request->when, in.columns, in.count,
                             condition);
}

/* Bare names are those of the result as it is before --select. */
static tn_status bind_where(const builder *self, const tn_expr **condition) {
    tn_request unselected = *self->request;
    unselected.select = NULL;
    tn_result_columns all;
    TN_TRY(tn_choose_columns(self->ctx, &unselected, self->inputs, &all));
    scope in;
    TN_TRY(open_scope(self, tn_rules_of(self->request->kind).pairs, all.count, &in));
    for (size_t i = 0; i < all.count; i++) {
        const tn_expr *value = value_of(self, all.sources[i]);
        if (!value) return TN_FAILED;
        in.columns[in.count++] = (tn_visible_column){NULL, all.names[i], value};
    }
    return tn_bind_condition(&in.catalog, "--where", self->request->where, in.columns, in.count,
                             condition);
}

#else

static tn_status bind_when(const builder *self, const tn_expr **condition) {
    *condition = NULL;
    return tn_fail_misuse(self->ctx, "--when needs SQL, and this tenon was built without it");
}

static tn_status bind_where(const builder *self, const tn_expr **condition) {
    *condition = NULL;
    return tn_fail_misuse(self->ctx, "--where needs SQL, and this tenon was built without it");
}

#endif

/* As text, keys match by their spelling. */
static const tn_expr *spelling_of_key(const builder *self, tn_side side, size_t key) {
    return tn_expr_cast(self->ctx, column_of(self, side, self->inputs->keys[side][key]),
                        (tn_sql_type){.kind = TN_SQL_TEXT}, TN_EXPLICIT_CAST);
}

static tn_status make_join(builder *self) {
    tn_context *ctx = self->ctx;
    const tn_request *request = self->request;
    tn_expr_kind equal = request->nulls_equal ? TN_NOT_DISTINCT : TN_EQUAL;
    tn_exprs terms = {0};
    for (size_t i = 0; i < self->inputs->key_count; i++)
        TN_TRY(tn_exprs_add(ctx, &terms,
                            TN_EXPR(ctx, equal, spelling_of_key(self, TN_LEFT, i),
                                    spelling_of_key(self, TN_RIGHT, i))));
    const tn_expr *condition = NULL;
    if (request->when) {
        TN_TRY(bind_when(self, &condition));
        TN_TRY(tn_exprs_add(ctx, &terms, condition));
    }
    if (terms.count && !(condition = tn_expr_make(ctx, TN_AND, terms.items, terms.count)))
        return TN_FAILED;
    self->join = tn_relation_join(ctx, request->kind, self->scans[TN_LEFT], self->scans[TN_RIGHT],
                                  condition);
    if (!self->join) return TN_FAILED;
    self->join->hints = request->hints;
    if (!request->as_of) return TN_OK;
    const size_t *as_of = self->inputs->as_of;
    self->join->as_of = TN_EXPR(ctx, TN_GREATER_EQUAL, column_of(self, TN_LEFT, as_of[TN_LEFT]),
                                column_of(self, TN_RIGHT, as_of[TN_RIGHT]));
    return self->join->as_of ? TN_OK : TN_FAILED;
}

/* Only a condition reads cells as anything but text, and text costs less for each column. */
static tn_status make_scan(builder *self, tn_side side) {
    tn_table *table = self->inputs->tables[side];
    tn_buffer types = {0};
    if (!tn_request_reads_cells(self->request)) {
        TN_TRY(tn_buffer_reserve(self->ctx, &types, table->column_count * sizeof(tn_sql_type)));
        for (size_t i = 0; i < table->column_count; i++)
            ((tn_sql_type *)types.data)[i] = tn_type_of_kind(TN_SQL_TEXT);
    }
    self->scans[side] =
        tn_relation_scan(self->ctx, table, aliases[side], (const tn_sql_type *)types.data);
    tn_buffer_free(self->ctx, &types);
    return self->scans[side] ? TN_OK : TN_FAILED;
}

tn_status tn_join_relation(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                           const tn_result_columns *columns, tn_relation **relation) {
    builder self = {.ctx = ctx, .request = request, .inputs = inputs};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) TN_TRY(make_scan(&self, side));
    TN_TRY(make_join(&self));
    /* All merged columns are made before anything stands on the join. */
    tn_exprs values = {TN_NEW(ctx, &ctx->arena, const tn_expr *, columns->count), columns->count};
    if (!values.items) return TN_FAILED;
    for (size_t i = 0; i < columns->count; i++)
        if (!(values.items[i] = value_of(&self, columns->sources[i]))) return TN_FAILED;
    tn_relation *rows = self.join;
    if (request->where) {
        const tn_expr *condition;
        TN_TRY(bind_where(&self, &condition));
        rows = tn_relation_filter(ctx, rows, condition);
    }
    *relation = tn_relation_project(ctx, rows, values);
    return *relation ? TN_OK : TN_FAILED;
}
