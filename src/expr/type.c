#include "expr/type.h"

tn_type tn_storage_of(tn_sql_type type) {
    switch (type.kind) {
    case TN_SQL_NUMERIC: return TN_DECIMAL;
    case TN_SQL_DOUBLE: return TN_DOUBLE;
    case TN_SQL_UNKNOWN:
    case TN_SQL_TEXT:
    case TN_SQL_PACKED:
    case TN_SQL_CELL: return TN_TEXT;
    case TN_SQL_RAW: return TN_RAW;
    default: return TN_INT64;
    }
}

const char *tn_sql_kind_name(tn_sql_kind kind) {
    switch (kind) {
    case TN_SQL_UNKNOWN: return "unknown";
    case TN_SQL_BOOLEAN: return "boolean";
    case TN_SQL_SMALLINT: return "smallint";
    case TN_SQL_INTEGER: return "integer";
    case TN_SQL_BIGINT: return "bigint";
    case TN_SQL_NUMERIC: return "numeric";
    case TN_SQL_DOUBLE: return "double precision";
    case TN_SQL_DATE: return "date";
    case TN_SQL_TIMESTAMP: return "timestamp without time zone";
    case TN_SQL_NANOSTAMP: return "timestamp(9)";
    case TN_SQL_PACKED: return "list, struct or extension";
    default: return "text";
    }
}

const char *tn_sql_type_name(tn_context *ctx, tn_sql_type type) {
    if (type.size && type.kind == TN_SQL_TEXT)
        return tn_arena_printf(ctx, &ctx->arena, "character varying(%d)", type.size);
    if (type.size && type.kind == TN_SQL_NUMERIC)
        return tn_arena_printf(ctx, &ctx->arena, "numeric(%d,%d)", type.size, type.scale);
    return tn_sql_kind_name(type.kind);
}
