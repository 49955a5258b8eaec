#include "sql/parse/tree.h"

int tn_select_location(const PgQuery__SelectStmt *select) {
    while (select->larg) select = select->larg;
    int location = select->n_target_list ? tn_node_location(select->target_list[0]) : -1;
    if (select->n_values_lists) return tn_node_location(select->values_lists[0]);
    return location < 0 && select->n_from_clause ? tn_node_location(select->from_clause[0])
                                                 : location;
}

int tn_node_location(const tn_node *node) {
    switch (node->node_case) {
    case TN_NODE(_NOT_SET): return -1;
    case TN_NODE(LIST): return node->list->n_items ? tn_node_location(node->list->items[0]) : -1;
    case TN_NODE(SELECT_STMT): return tn_select_location(node->select_stmt);
    case TN_NODE(JOIN_EXPR): return tn_node_location(node->join_expr->rarg);
    case TN_NODE(RANGE_SUBSELECT): return tn_node_location(node->range_subselect->subquery);
    case TN_NODE(RANGE_FUNCTION): return tn_node_location(node->range_function->functions[0]);
    case TN_NODE(A_INDIRECTION): return tn_node_location(node->a_indirection->arg);
    default: break;
    }
    /* Every member of the union points to a message, which describes its own fields. */
    const ProtobufCMessage *message = (const ProtobufCMessage *)node->alias;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "location");
    return field ? (int32_t)tn_load32((const char *)message + field->offset) : -1;
}

const char *tn_node_feature(const tn_node *node) {
    switch (node->node_case) {
    case TN_NODE(A_ARRAY_EXPR): return "an array";
    case TN_NODE(A_INDIRECTION): return "an array subscript or field selection";
    case TN_NODE(ROW_EXPR): return "a row value in this place";
    case TN_NODE(PARAM_REF): return "a parameter";
    case TN_NODE(NAMED_ARG_EXPR): return "a named argument in this place";
    case TN_NODE(SET_TO_DEFAULT): return "DEFAULT in this place";
    case TN_NODE(GROUPING_FUNC): return "GROUPING";
    case TN_NODE(GROUPING_SET): return "grouping by GROUPING SETS, ROLLUP or CUBE";
    case TN_NODE(SQLVALUE_FUNCTION): return "a value such as CURRENT_DATE or CURRENT_USER";
    case TN_NODE(RANGE_TABLE_SAMPLE): return "TABLESAMPLE";
    case TN_NODE(RANGE_TABLE_FUNC): return "XMLTABLE";
    case TN_NODE(XML_EXPR):
    case TN_NODE(XML_SERIALIZE): return "XML";
    case TN_NODE(INSERT_STMT): return "INSERT within WITH";
    case TN_NODE(UPDATE_STMT): return "UPDATE";
    case TN_NODE(DELETE_STMT): return "DELETE";
    default: return "this construct";
    }
}

const char *tn_builtin_name(const tn_statement *statement, tn_node *const *parts, size_t count) {
    bool is_builtin = count == 1 || (count == 2 && !strcmp(parts[0]->string->sval, "pg_catalog"));
    return is_builtin ? tn_node_name(statement, parts[count - 1]) : NULL;
}

bool tn_is_integer_literal(const tn_node *node, int32_t *value) {
    const PgQuery__AConst *constant = TN_NODE_AS(node, A_CONST, a_const);
    if (!constant || constant->val_case != PG_QUERY__A__CONST__VAL_IVAL) return false;
    *value = constant->ival->ival;
    return true;
}

size_t tn_row_items(tn_node *const *node, tn_node *const **items) {
    const PgQuery__RowExpr *row = TN_NODE_AS(*node, ROW_EXPR, row_expr);
    *items = row ? row->args : node;
    return row ? row->n_args : 1;
}
