#include "session/tables/indexes.h"

#include "exec/project.h"
#include "exec/tree/builder.h"

/* What is taken for a key that may repeat, until its tree is built. */
#define ASSUMED_ROWS_PER_KEY 10

typedef struct {
    tn_index index;
    const tn_entry *entry;
    tn_declared_index *declared;
    uint32_t by_value; /* a bit for each column that is used so */
    size_t keys[TN_TREE_COLUMNS];
} offered_index;

static tn_index_columns columns_of(const tn_declared_index *index) {
    return (tn_index_columns){index->columns.items,
                              .count = tn_min(index->columns.count, TN_TREE_COLUMNS)};
}

/* The tree holds what a join compares, which for a decimal or a double is not the stored value. */
static const tn_operator *keys_and_places(const tn_entry *entry, tn_index_columns columns) {
    tn_context *ctx = entry->ctx;
    tn_exprs layout = {0}, keyed = {0};
    for (size_t i = 0; i < columns.count + 2; i++) {
        const tn_sql_type type =
            i < columns.count ? entry->types[columns.items[i]] : tn_type_of_kind(TN_SQL_BIGINT);
        const tn_expr *column = tn_expr_column(ctx, NULL, "", type);
        if (tn_exprs_add(ctx, &layout, column) != TN_OK ||
            tn_exprs_add(ctx, &keyed, tn_expr_equality_key(ctx, column)) != TN_OK)
            return NULL;
    }
    const tn_operator *places = tn_places_of(ctx, entry->table, columns);
    return places ? tn_project_new(places, layout, NULL, keyed) : NULL;
}

static tn_status build(const tn_entry *entry, tn_declared_index *index, size_t memory) {
    tn_tree_source source = {keys_and_places(entry, columns_of(index)), memory, NULL};
    if (!source.places) return TN_FAILED;
    tn_spill_close(&index->file);
    index->file = (tn_spill_file)TN_SPILL_FILE_INIT;
    TN_TRY(tn_tree_build_temporary(source, &index->file, &index->tree));
    index->is_built = true;
    return TN_OK;
}

static tn_status load(tn_index *index, size_t memory, const tn_tree **tree) {
    const offered_index *self = (const offered_index *)index;
    tn_declared_index *declared = self->declared;
    if (!declared->is_built) TN_TRY(build(self->entry, declared, memory));
    *tree = declared->tree.respelled & self->by_value ? NULL : &declared->tree;
    return TN_OK;
}

static tn_tree estimate(const tn_table *table, const tn_declared_index *index, size_t used) {
    tn_index_columns columns = columns_of(index);
    double width = 0;
    for (size_t i = 0; i < columns.count; i++) width += table->columns[columns.items[i]].width;
    tn_tree tree = tn_tree_estimate(table->rows, width);
    tree.column_count = columns.count;
    bool is_unique = index->kind != TN_PLAIN_INDEX && used == index->columns.count;
    tree.distinct[used - 1] = is_unique ? tree.rows : tree.rows / ASSUMED_ROWS_PER_KEY;
    return tree;
}

/* Whoever creates an index wants its tree. That of a constraint must pay for itself, among as many
 * joins as have come since the table changed. */
static double build_share_of(tn_declared_index *index) {
    const bool is_constraint = index->kind == TN_PRIMARY_KEY || index->kind == TN_UNIQUE_CONSTRAINT;
    return is_constraint && !index->is_built ? 1.0 / ++index->offers : 0;
}

static tn_status open_index(tn_table *table, const tn_index_key *keys, size_t count,
                            tn_index **index) {
    const tn_entry *entry = table->owner;
    *index = NULL;
    for (tn_declared_index *declared = entry->indexes; declared; declared = declared->next) {
        offered_index *offer = TN_NEW(entry->ctx, &entry->ctx->arena, offered_index, 1);
        if (!offer) return TN_FAILED;
        size_t used =
            tn_leading_keys(columns_of(declared), declared->is_built ? declared->tree.respelled : 0,
                            keys, count, offer->keys);
        if (used <= (*index ? (*index)->key_count : 0)) continue;
        offer->index = (tn_index){.name = declared->name,
                                  .tree = declared->is_built ? &declared->tree : NULL,
                                  .key_count = used,
                                  .keys = offer->keys,
                                  .is_temporary = true,
                                  .load = load};
        offer->index.build_share = build_share_of(declared);
        offer->entry = entry;
        offer->declared = declared;
        for (size_t i = 0; i < used; i++)
            offer->by_value |= (uint32_t)keys[offer->keys[i]].by_value << i;
        tn_tree tree = declared->is_built ? declared->tree : estimate(table, declared, used);
        tn_index_describe(*index = &offer->index, &tree);
    }
    return TN_OK;
}

void tn_offer_indexes(tn_session *session, tn_entry *entry) {
    entry->ctx = session->ctx;
    entry->table->owner = entry;
    entry->table->open_index = open_index;
}

void tn_forget_trees(tn_entry *entry) {
    for (tn_declared_index *index = entry->indexes; index; index = index->next) {
        tn_spill_close(&index->file);
        index->is_built = false;
        index->offers = 0;
    }
}
