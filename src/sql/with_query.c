#include "sql/with_query.h"

const tn_kept_query *tn_find_kept_query(const tn_binder *binder,
                                        const PgQuery__CommonTableExpr *definition) {
    const tn_kept_query *kept = binder->kept_queries;
    while (kept && kept->definition != definition) kept = kept->next;
    return kept;
}

/* How often a table of this name is written in a part of the tree, whichever table that means. */
static size_t count_uses(const ProtobufCMessage *part, const char *name) {
    if (part && part->descriptor == &pg_query__node__descriptor)
        part = (const ProtobufCMessage *)((const tn_node *)part)->alias; /* or any other member */
    if (!part) return 0;
    if (part->descriptor == &pg_query__range_var__descriptor)
        return strcmp(((const PgQuery__RangeVar *)part)->relname, name) == 0;
    size_t uses = 0;
    for (size_t i = 0; i < part->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &part->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE || field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
            continue;
        const void *members = (const char *)part + field->offset;
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(const size_t *)((const char *)part + field->quantifier_offset);
            members = *(const void *const *)members;
        }
        for (size_t k = 0; k < count; k++)
            uses += count_uses(((const ProtobufCMessage *const *)members)[k], name);
    }
    return uses;
}

static bool groups(const tn_relation *relation) {
    for (size_t i = 0; i < relation->input_count; i++)
        if (groups(relation->inputs[i])) return true;
    return relation->kind == TN_GROUP_RELATION;
}

static bool is_worth_keeping(const tn_binder *binder, const PgQuery__CommonTableExpr *definition,
                             const tn_relation *relation) {
    if (definition->ctematerialized != PG_QUERY__CTEMATERIALIZE__CTEMaterializeDefault)
        return definition->ctematerialized == PG_QUERY__CTEMATERIALIZE__CTEMaterializeAlways;
    return groups(relation) && count_uses(&binder->statement->tree->base, definition->ctename) > 1;
}

tn_status tn_keep_if_worthwhile(tn_binder *binder, const PgQuery__CommonTableExpr *definition,
                                tn_relation *relation, const tn_range *outputs) {
    tn_catalog *catalog = binder->catalog;
    if (!catalog->keep_rows || !outputs->count || !is_worth_keeping(binder, definition, relation))
        return TN_OK;
    tn_kept_query *kept = TN_NEW(binder->ctx, &binder->ctx->arena, tn_kept_query, 1);
    if (!kept) return TN_FAILED;
    *kept = (tn_kept_query){binder->kept_queries, definition, relation, .outputs = {0}};
    for (size_t i = 0; i < outputs->count; i++)
        TN_TRY(tn_range_add(binder->ctx, &kept->outputs, outputs->columns[i]));
    const char **names = TN_NEW(binder->ctx, &binder->ctx->arena, const char *, outputs->count);
    if (!names) return TN_FAILED;
    for (size_t i = 0; i < outputs->count; i++) names[i] = outputs->columns[i].name;
    const char *name = tn_statement_name(binder->statement, definition->ctename);
    TN_TRY(catalog->keep_rows(catalog, name, (tn_bound_query){relation, names}, &kept->source));
    binder->kept_queries = kept;
    return TN_OK;
}
