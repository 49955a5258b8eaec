/* bind_type.c: types by their names. The parser has turned SQL's spellings into PostgreSQL's. */
#include "sql/bind_expr.h"

#define LONGEST_VARCHAR 10485760
#define TIMESTAMP_PRECISION 6

bool tn_type_is_named(const char *name, tn_sql_kind *kind) {
    static const struct {
        const char *name;
        tn_sql_kind kind;
    } types[] = {
        {"bool", TN_SQL_BOOLEAN}, {"int2", TN_SQL_SMALLINT},       {"int4", TN_SQL_INTEGER},
        {"int8", TN_SQL_BIGINT},  {"numeric", TN_SQL_NUMERIC},     {"float8", TN_SQL_DOUBLE},
        {"date", TN_SQL_DATE},    {"timestamp", TN_SQL_TIMESTAMP}, {"text", TN_SQL_TEXT},
        {"varchar", TN_SQL_TEXT},
    };
    for (size_t i = 0; i < TN_COUNT(types); i++) {
        *kind = types[i].kind;
        if (strcmp(types[i].name, name) == 0) return true;
    }
    return false;
}

static tn_status refuse_type(tn_context *ctx, const char *name) {
    static const struct {
        const char *name, *spelling, *instead;
    } near[] = {
        {"float4", "real", "double precision"},
        {"double", "double", "double precision"},
        {"bpchar", "char(n)", "varchar(n) or text"},
        {"timestamptz", "timestamp with time zone (timestamptz)", "timestamp"},
    };
    for (size_t i = 0; i < TN_COUNT(near); i++)
        if (strcmp(near[i].name, name) == 0)
            return tn_fail_misuse(ctx, "type %s is not supported; use %s", near[i].spelling,
                                  near[i].instead);
    return tn_fail_misuse(ctx, "type \"%s\" is not supported", name);
}

static tn_status check_modifiers(tn_context *ctx, const char *name, size_t count,
                                 tn_sql_type *type) {
    if (type->kind == TN_SQL_NUMERIC && count <= 2) {
        if (type->size < 1 || type->size > TN_DECIMAL_DIGITS)
            return tn_fail_misuse(ctx, "NUMERIC precision %d must be between 1 and %d", type->size,
                                  TN_DECIMAL_DIGITS);
        if (type->scale < 0 || type->scale > type->size)
            return tn_fail_misuse(ctx, "NUMERIC scale %d must be between 0 and precision %d",
                                  type->scale, type->size);
        return TN_OK;
    }
    if (strcmp(name, "varchar") == 0 && count == 1) {
        if (type->size >= 1 && type->size <= LONGEST_VARCHAR) return TN_OK;
        return tn_fail_misuse(ctx, "length for type varchar must be between 1 and %d",
                              LONGEST_VARCHAR);
    }
    if (type->kind == TN_SQL_TIMESTAMP && count == 1) {
        if (type->size != TIMESTAMP_PRECISION)
            return tn_fail_misuse(ctx, "a timestamp precision other than %d is not supported",
                                  TIMESTAMP_PRECISION);
        type->size = 0;
        return TN_OK;
    }
    return tn_fail_misuse(ctx, "invalid type modifier for type \"%s\"", name);
}

static tn_status read_type(tn_context *ctx, const tn_statement *statement,
                           const PgQuery__TypeName *node, tn_sql_type *type) {
    const char *name = tn_builtin_name(statement, node->names, node->n_names);
    const char *feature = !name                  ? "a name with a schema"
                          : node->n_array_bounds ? "an array"
                          : node->setof          ? "SETOF"
                          : node->pct_type       ? "%TYPE"
                                                 : NULL;
    if (feature) return tn_fail_misuse(ctx, "%s is not supported", feature);
    if (!tn_type_is_named(name, &type->kind)) return refuse_type(ctx, name);
    for (size_t i = 0; i < node->n_typmods; i++)
        if (!tn_is_integer_literal(node->typmods[i], i ? &type->scale : &type->size))
            return tn_fail_misuse(ctx, "type modifiers must be integers");
    return node->n_typmods ? check_modifiers(ctx, name, node->n_typmods, type) : TN_OK;
}

tn_status tn_bind_type(tn_context *ctx, tn_statement *statement, const PgQuery__TypeName *name,
                       tn_sql_type *type) {
    *type = (tn_sql_type){0};
    if (read_type(ctx, statement, name, type) == TN_OK) return TN_OK;
    return tn_statement_blame(statement, name->location);
}
