/* Each node asks its inputs for just the columns that it needs, in the form that it needs them.
 * Neighbours that are only passed on, and stay neighbours all the way out, become one raw column.
 */
#include "plan/plan.h"

#include "exec/fetch.h"
#include "plan/cost.h"
#include "plan/sample.h"

#define BATCH_BYTES (64 * TN_KIB) /* of one stage's columns, however many there are */

typedef struct {
    size_t column;
    tn_form form;
    bool may_merge; /* with the one before it */
} wanted;

typedef struct {
    wanted *items;
    size_t count;
} wanted_list;

typedef struct {
    tn_context *ctx;
    tn_plan_options options;
    size_t join_memory;
} planner;

/* These return NULL, with the error set, on failure. */
static tn_plan *plan_relation(planner *self, const tn_relation *relation, wanted_list list);

#define NEW(type, count) TN_NEW(self->ctx, &self->ctx->arena, type, count)

static tn_plan *new_node(planner *self, tn_plan node) {
    tn_plan *plan = node.op ? NEW(tn_plan, 1) : NULL;
    if (!plan) return NULL;
    size_t rows = BATCH_BYTES / sizeof(tn_text) / tn_max(node.op->schema.count, 1);
    self->ctx->batch_rows = tn_clamp(rows, 1, self->ctx->batch_rows);
    if (self->options.analyze) {
        node.reading = NEW(tn_reading, 1);
        if (!node.reading || !(node.op = tn_meter_new(node.op, node.reading))) return NULL;
    }
    *plan = node;
    return plan;
}

static tn_scan *new_scan(planner *self, tn_table *table, wanted_list list) {
    tn_scan_column *columns = NEW(tn_scan_column, list.count), *last = NULL;
    if (!columns) return NULL;
    size_t count = 0;
    for (const wanted *item = list.items; item < list.items + list.count; item++) {
        if (item->may_merge && table->padding && last && last->form == TN_AS_OUTPUT &&
            item->form == TN_AS_OUTPUT && item->column == last->first + last->cells)
            last->cells++;
        else
            *(last = &columns[count++]) = (tn_scan_column){item->form, item->column, 1};
    }
    return tn_scan_new(self->ctx, table, columns, count);
}

static tn_plan *plan_scan(planner *self, const tn_relation *relation, wanted_list list) {
    tn_scan *scan = new_scan(self, relation->table, list);
    return new_node(self, (tn_plan){TN_SCAN_NODE, relation, scan ? &scan->op : NULL,
                                    .cost = tn_scan_cost(relation->table)});
}

/* What a join needs of one input to give the columns in `list`: its payload, then its keys. */
static wanted_list needs_of(planner *self, const tn_relation *join, wanted_list list,
                            tn_side side) {
    wanted_list needs = {NEW(wanted, list.count + 2 + join->key_count), 0};
    bool follows_own = false;
    for (size_t i = 0; needs.items && i < list.count; i++) {
        wanted item = list.items[i];
        tn_join_column column = join->columns[item.column];
        bool is_merged_key = column.fallback != TN_NO_COLUMN;
        if (column.side == side)
            needs.items[needs.count++] =
                (wanted){column.column, item.form, item.may_merge && follows_own && !is_merged_key};
        else if (is_merged_key)
            needs.items[needs.count++] = (wanted){column.fallback, item.form, false};
        follows_own = column.side == side && !is_merged_key;
    }
    return needs;
}

static tn_plan *plan_input(planner *self, const tn_relation *join, tn_side side,
                           wanted_list payload) {
    if (!payload.items) return NULL;
    for (size_t i = 0; i < join->key_count; i++)
        payload.items[payload.count++] = (wanted){join->keys[side][i], TN_AS_VALUE, false};
    return plan_relation(self, join->inputs[side], payload);
}

/* Sets the spec's columns, given the payloads that the inputs made of what needs_of asked for. */
static bool map_columns(planner *self, const tn_relation *join, wanted_list list,
                        const tn_schema payloads[2], tn_join_spec *spec) {
    tn_join_column *columns = NEW(tn_join_column, list.count);
    if (!columns) return false;
    size_t next[2] = {0, 0}, count = 0;
    for (size_t i = 0; i < list.count;) {
        tn_join_column column = join->columns[list.items[i].column];
        column.column = next[column.side]++;
        if (column.fallback != TN_NO_COLUMN) column.fallback = next[TN_RIGHT]++;
        columns[count++] = column;
        i += payloads[column.side].fields[column.column].cells;
    }
    spec->columns = columns;
    spec->column_count = count;
    return true;
}

static tn_plan *new_join_node(planner *self, const tn_relation *join, const tn_join_spec *spec,
                              tn_plan *const inputs[2], tn_side build_side) {
    tn_hash_join *hash =
        tn_hash_join_new(spec, build_side, join->hints.algorithm == TN_GRACE_ALGORITHM);
    tn_join_cost cost = tn_hash_join_cost(spec, build_side);
    double startup = inputs[build_side]->cost + cost.build;
    return new_node(self, (tn_plan){TN_JOIN_NODE,
                                    join,
                                    hash ? &hash->op : NULL,
                                    {inputs[0], inputs[1]},
                                    hash,
                                    startup,
                                    startup + inputs[tn_other(build_side)]->cost + cost.rest,
                                    NULL});
}

/* A join that hashes only the keys and places of one side's rows, under a fetch of the rest. */
static tn_plan *plan_late_fetch(planner *self, const tn_relation *join, wanted_list list,
                                tn_join_spec spec, tn_plan *const whole[2], tn_side side) {
    const tn_relation *table = join->inputs[side];
    wanted_list needs = needs_of(self, join, list, side);
    tn_scan *late = needs.items ? new_scan(self, table->table, needs) : NULL;
    tn_join_column *carried = NEW(tn_join_column, spec.column_count + 2);
    tn_fetch_column *columns = NEW(tn_fetch_column, spec.column_count);
    if (!late || !carried || !columns) return NULL;
    needs.count = 0;
    needs.items[needs.count++] = (wanted){.form = TN_AS_OFFSET};
    needs.items[needs.count++] = (wanted){.form = TN_AS_SIZE};
    tn_plan *inputs[2] = {whole[0], whole[1]};
    if (!(inputs[side] = plan_input(self, join, side, needs))) return NULL;

    size_t count = 0, output_count = spec.column_count;
    for (size_t i = 0; i < output_count; i++) {
        bool is_fetched = spec.columns[i].side == side;
        columns[i] = (tn_fetch_column){is_fetched, is_fetched ? spec.columns[i].column : count};
        if (!is_fetched) carried[count++] = spec.columns[i];
    }
    for (size_t place = 0; place < 2; place++)
        carried[count++] = (tn_join_column){side, place, TN_NO_COLUMN};
    spec.inputs[side] = inputs[side]->op;
    spec.columns = carried;
    spec.column_count = count;
    tn_plan *narrow = new_join_node(self, join, &spec, inputs, side);
    if (!narrow) return NULL;
    return new_node(self, (tn_plan){TN_FETCH_NODE,
                                    table,
                                    tn_fetch_new(narrow->op, late, columns, output_count),
                                    {narrow},
                                    .startup_cost = narrow->startup_cost,
                                    .cost = narrow->cost + tn_fetch_cost(&late->op, spec.pairs)});
}

/* Whether a side's rows are wide, too many for memory, and can be read again when they match. */
static bool could_fetch_late(const tn_relation *join, const tn_join_spec *spec, tn_side side) {
    const tn_table *table = join->inputs[side]->table;
    tn_schema payload = tn_join_payload(spec, side);
    bool possible = table && table->open_fetcher && tn_row_layout_of(payload, false).all_raw &&
                    tn_rules_of(spec->kind).alone[side] != TN_UNMATCHED_ALONE &&
                    join->hints.algorithm != TN_GRACE_ALGORITHM &&
                    (!join->hints.has_build_side || join->hints.build_side == side);
    for (size_t i = 0; i < spec->column_count; i++)
        possible &= spec->columns[i].fallback == TN_NO_COLUMN;
    return possible && tn_schema_width(payload) >= TN_WIDE_ROW && !tn_hash_join_fits(spec, side);
}

static tn_side choose_build_side(const tn_relation *join, const tn_join_spec *spec) {
    if (join->hints.has_build_side) return join->hints.build_side;
    /* A stream of unknown length is not stored if it can be let through. */
    if (spec->inputs[TN_LEFT]->estimate.is_guess && tn_hash_join_fits(spec, TN_RIGHT))
        return TN_RIGHT;
    tn_join_cost left = tn_hash_join_cost(spec, TN_LEFT), right = tn_hash_join_cost(spec, TN_RIGHT);
    return left.build + left.rest < right.build + right.rest ? TN_LEFT : TN_RIGHT;
}

/* Without a sample, each row of the smaller side is taken to match once. */
static tn_status estimate_pairs(planner *self, const tn_relation *join, tn_join_spec *spec) {
    double left = spec->inputs[TN_LEFT]->estimate.rows,
           right = spec->inputs[TN_RIGHT]->estimate.rows;
    if (!join->key_count) {
        spec->pairs = left * right;
        return TN_OK;
    }
    spec->pairs = 0;
    bool matters = (spec->ordered && choose_build_side(join, spec) == TN_LEFT &&
                    !join->hints.has_build_side) ||
                   could_fetch_late(join, spec, TN_LEFT) || could_fetch_late(join, spec, TN_RIGHT);
    spec->pairs = left < right ? left : right;
    return matters ? tn_sample_pairs(self->ctx, join, &spec->pairs) : TN_OK;
}

static tn_plan *plan_join(planner *self, const tn_relation *join, wanted_list list) {
    tn_join_spec spec = {.kind = join->kind,
                         .key_count = join->key_count,
                         .nulls_equal = join->nulls_equal,
                         .ordered = self->options.ordered,
                         .memory = self->join_memory};
    tn_plan *inputs[2];
    tn_schema payloads[2];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        if (!(inputs[side] = plan_input(self, join, side, needs_of(self, join, list, side))))
            return NULL;
        spec.inputs[side] = inputs[side]->op;
        payloads[side] = tn_join_payload(&spec, side);
    }
    if (!map_columns(self, join, list, payloads, &spec) ||
        estimate_pairs(self, join, &spec) != TN_OK)
        return NULL;

    tn_plan *best = new_join_node(self, join, &spec, inputs, choose_build_side(join, &spec));
    for (tn_side side = TN_LEFT; best && side <= TN_RIGHT; side++) {
        /* Reads at random are cheap only while the file is cached, so they must also be few. */
        if (!could_fetch_late(join, &spec, side) ||
            spec.pairs > inputs[side]->op->estimate.rows / 4)
            continue;
        tn_plan *late = plan_late_fetch(self, join, list, spec, inputs, side);
        if (!late || late->cost < best->cost) best = late;
    }
    return best;
}

static tn_plan *plan_relation(planner *self, const tn_relation *relation, wanted_list list) {
    return relation->table ? plan_scan(self, relation, list) : plan_join(self, relation, list);
}

static size_t count_joins(const tn_relation *relation) {
    if (relation->table) return 0;
    return 1 + count_joins(relation->inputs[TN_LEFT]) + count_joins(relation->inputs[TN_RIGHT]);
}

static size_t most_morsels(const tn_relation *relation) {
    if (relation->table) return relation->table->morsels;
    return tn_max(most_morsels(relation->inputs[TN_LEFT]),
                  most_morsels(relation->inputs[TN_RIGHT]));
}

tn_status tn_plan_query(tn_context *ctx, const tn_relation *relation, tn_plan_options options,
                        const tn_plan **plan) {
    tn_limits *limits = &ctx->limits;
    limits->threads = (unsigned)tn_clamp(most_morsels(relation), 1, limits->threads);
    /* The joins of a pipeline are alive together, so they share what --memory leaves. */
    size_t joins = limits->work_mem_is_set ? 1 : tn_max(count_joins(relation), 1);
    planner state = {ctx, options, limits->work_mem / joins}, *self = &state;
    wanted_list all = {NEW(wanted, tn_relation_width(relation)), tn_relation_width(relation)};
    if (!all.items) return TN_FAILED;
    for (size_t i = 0; i < all.count; i++) all.items[i] = (wanted){i, TN_AS_OUTPUT, true};
    *plan = plan_relation(self, relation, all);
    return *plan ? TN_OK : TN_FAILED;
}
