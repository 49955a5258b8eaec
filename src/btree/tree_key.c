#include "btree/tree_key.h"

#include "base/bytes.h"
#include "value/ordering.h"

enum { NULL_PART, INTEGER_PART, TEXT_PART };

char *tn_tree_put_part(char *to, tn_type type, const tn_column *column, size_t row) {
    if (tn_is_null(column, row)) {
        *to = NULL_PART;
        return to + 1;
    }
    if (type == TN_INT64) {
        *to = INTEGER_PART;
        return tn_order_integer(to + 1, ((const int64_t *)column->values)[row]);
    }
    *to = TEXT_PART;
    tn_text text = ((const tn_text *)column->values)[row];
    if (text.size <= TN_WHOLE_TEXT) return tn_order_text(to + 1, text);
    char cut[TN_WHOLE_TEXT + sizeof(uint64_t)];
    tn_store64(mempcpy(cut, text.data, TN_WHOLE_TEXT), tn_hash_bytes(text, 0));
    return tn_order_text(to + 1, (tn_text){cut, sizeof cut});
}

const char *tn_tree_part_end(const char *part) {
    const char kind = *part++;
    if (kind != TEXT_PART) return kind == NULL_PART ? part : part + sizeof(int64_t);
    while (part[0] || part[1]) part++;
    return part + 2;
}
