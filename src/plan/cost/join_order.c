#include "plan/cost/join_order.h"

#include "plan/logical/conjuncts.h"

#include <math.h>

#define MAX_INPUTS 128
#define MAX_SEARCHED 12
#define BUILD_WEIGHT 4 /* storing a row, against probing with one or giving one */

__extension__ typedef unsigned __int128 input_set;

typedef struct {
    tn_relation *relation;
    tn_column_set columns;
    tn_join_kind kind; /* by which it is joined; inner unless it is dependent */
    const tn_expr *condition;
    input_set needs;
} input;

typedef struct {
    const tn_expr *expr;
    input_set inputs;
    size_t owner; /* the dependent input whose condition it is part of; MAX_INPUTS if none */
    double selectivity;
} predicate;

/* Some inputs, joined. */
typedef struct part part;
struct part {
    input_set inputs, neighbours;
    double rows, pairs, cost;
    const part *sides[2]; /* NULL for one input */
    size_t index;         /* of that one */
};

typedef struct {
    tn_context *ctx;
    input inputs[MAX_INPUTS];
    part leaves[MAX_INPUTS];
    size_t count;
    tn_exprs conjuncts;
    predicate *predicates;
    size_t predicate_count;
} block;

static input_set only(size_t index) { return (input_set)1 << index; }

static bool can_be_taken_apart(const tn_relation *relation) {
    if (relation->kind == TN_FILTER_RELATION) relation = relation->inputs[0];
    return relation->kind == TN_JOIN_RELATION && relation->join_kind != TN_FULL_JOIN &&
           !relation->merged_count && !relation->sides && !tn_takes_one_match(relation);
}

static tn_side kept_side(const tn_relation *join) {
    return join->join_kind == TN_RIGHT_JOIN ? TN_RIGHT : TN_LEFT;
}

static size_t count_inputs(const tn_relation *relation) {
    if (!can_be_taken_apart(relation)) return 1;
    if (relation->kind == TN_FILTER_RELATION) return count_inputs(relation->inputs[0]);
    size_t count = count_inputs(relation->inputs[kept_side(relation)]);
    return count +
           (relation->join_kind == TN_INNER_JOIN ? count_inputs(relation->inputs[TN_RIGHT]) : 1);
}

bool tn_has_joins_to_order(const tn_relation *relation) {
    size_t count = count_inputs(relation);
    return count > 2 && count <= MAX_INPUTS;
}

static tn_status take_apart(block *self, tn_relation *relation) {
    if (!can_be_taken_apart(relation)) {
        self->inputs[self->count++] = (input){.relation = relation, .kind = TN_INNER_JOIN};
        return TN_OK;
    }
    bool is_join = relation->kind == TN_JOIN_RELATION;
    tn_side kept = is_join ? kept_side(relation) : TN_LEFT;
    TN_TRY(take_apart(self, relation->inputs[kept]));
    if (is_join && relation->join_kind != TN_INNER_JOIN) {
        self->inputs[self->count++] =
            (input){.relation = relation->inputs[tn_other(kept)],
                    .kind = kept == TN_RIGHT ? TN_LEFT_JOIN : relation->join_kind,
                    .condition = relation->condition};
        return TN_OK;
    }
    if (is_join) TN_TRY(take_apart(self, relation->inputs[TN_RIGHT]));
    return tn_add_conjuncts(self->ctx, &self->conjuncts, relation->condition);
}

static void describe(block *self, const tn_estimator *estimator, predicate *one) {
    double most = 1, least = INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        if (!tn_uses_any(one->expr, self->inputs[i].columns)) continue;
        one->inputs |= only(i);
        most = fmax(most, self->inputs[i].relation->rows);
        least = fmin(least, tn_unfiltered_rows(self->inputs[i].relation));
    }
    one->selectivity = tn_pair_selectivity(estimator, one->expr, most);
    double so_far = 1;
    bool ends_range = false;
    for (const predicate *other = self->predicates; other < one; other++) {
        if (other->inputs != one->inputs) continue;
        const bool starts_range = tn_make_a_range(other->expr, one->expr);
        if (other->expr->kind == TN_EQUAL || starts_range) so_far *= other->selectivity;
        ends_range |= starts_range;
    }
    if (ends_range) one->selectivity = 1 / fmax(least, 1);
    if (one->expr->kind == TN_EQUAL || ends_range)
        one->selectivity = tn_further_key_selectivity(so_far, one->selectivity, least);

    if (one->owner < MAX_INPUTS) {
        self->inputs[one->owner].needs |= one->inputs & ~only(one->owner);
        one->inputs |= only(one->owner);
    }
    if (!one->inputs) one->inputs = only(0);
    for (size_t i = 0; i < self->count; i++)
        if (one->inputs & only(i)) self->leaves[i].neighbours |= one->inputs;
}

static tn_status describe_all(block *self, const tn_estimator *estimator) {
    size_t ends[MAX_INPUTS] = {0}, shared = self->conjuncts.count;
    for (size_t i = 0; i < self->count; i++) {
        input *one = &self->inputs[i];
        TN_TRY(tn_estimate_rows(estimator, &one->relation));
        if (!(one->columns = tn_column_set_of(self->ctx, one->relation->columns)).words)
            return TN_FAILED;
        self->leaves[i] =
            (part){.inputs = only(i), .rows = fmax(one->relation->rows, 1), .index = i};
        TN_TRY(tn_add_conjuncts(self->ctx, &self->conjuncts, one->condition));
        ends[i] = self->conjuncts.count;
    }
    self->predicate_count = self->conjuncts.count;
    self->predicates = TN_NEW(self->ctx, &self->ctx->arena, predicate, self->predicate_count);
    if (!self->predicates) return TN_FAILED;
    for (size_t i = 0, owner = 0; i < self->predicate_count; i++) {
        while (owner + 1 < self->count && ends[owner] <= i) owner++;
        self->predicates[i] =
            (predicate){.expr = self->conjuncts.items[i], .owner = i < shared ? MAX_INPUTS : owner};
        describe(self, estimator, &self->predicates[i]);
    }
    return TN_OK;
}

static tn_join_kind kind_of(const block *self, const part *one) {
    return one->sides[TN_LEFT] ? TN_INNER_JOIN : self->inputs[one->index].kind;
}

/* Whether the join of the two is the first at which the predicate can be tested. */
static bool is_due(const predicate *one, const part *left, const part *right) {
    if (one->owner < MAX_INPUTS) return right->inputs == only(one->owner);
    return !(one->inputs & ~(left->inputs | right->inputs)) &&
           (one->inputs & ~left->inputs || !left->sides[TN_LEFT]) &&
           (one->inputs & ~right->inputs || !right->sides[TN_LEFT]);
}

/* Returns false if the two cannot be joined this way round. */
static bool join_parts(const block *self, const part *left, const part *right, part *both) {
    tn_join_kind kind = kind_of(self, right);
    if (kind_of(self, left) != TN_INNER_JOIN ||
        (kind != TN_INNER_JOIN && self->inputs[right->index].needs & ~left->inputs))
        return false;
    double pairs = left->rows * right->rows, tested = pairs, afterwards = 1;
    for (const predicate *one = self->predicates; one < self->predicates + self->predicate_count;
         one++) {
        if (!is_due(one, left, right)) continue;
        bool is_matching = kind == TN_INNER_JOIN || one->owner < MAX_INPUTS;
        *(is_matching ? &pairs : &afterwards) *= one->selectivity;
        if (is_matching && (one->expr->kind == TN_EQUAL || one->expr->kind == TN_NOT_DISTINCT))
            tested *= one->selectivity;
    }
    double rows = fmax(tn_join_rows(kind, left->rows, right->rows, pairs) * afterwards, 1);
    double work = BUILD_WEIGHT * fmin(left->rows, right->rows) + fmax(left->rows, right->rows) +
                  (tn_rules_of(kind).pairs ? fmax(tested, rows) : rows);
    *both = (part){.inputs = left->inputs | right->inputs,
                   .neighbours = left->neighbours | right->neighbours,
                   .rows = rows,
                   .pairs = fmin(pairs, 1e18),
                   .cost = left->cost + right->cost + work,
                   .sides = {left, right}};
    return true;
}

/* `best` has a part for each set of inputs. Returns NULL if the inputs are not all connected. */
static const part *search(const block *self, part *best) {
    size_t all = ((size_t)1 << self->count) - 1;
    bool found[1 << MAX_SEARCHED] = {false};
    for (size_t i = 0; i < self->count; i++)
        best[(size_t)1 << i] = self->leaves[i], found[(size_t)1 << i] = true;
    for (size_t set = 1; set <= all; set++) {
        for (size_t left = (set - 1) & set; left; left = (left - 1) & set) {
            part both;
            if (!found[left] || !found[set ^ left] || !(best[left].neighbours & (set ^ left)) ||
                !join_parts(self, &best[left], &best[set ^ left], &both))
                continue;
            if (!found[set] || both.cost <= best[set].cost) best[set] = both;
            found[set] = true;
        }
    }
    return found[all] ? &best[all] : NULL;
}

/* `made` has room for a part for each input. */
static const part *join_greedily(const block *self, part *made) {
    const part *parts[MAX_INPUTS];
    for (size_t i = 0; i < self->count; i++) parts[i] = &self->leaves[i];
    for (size_t count = self->count; count > 1; count--, made++) {
        size_t chosen[2] = {0, 0};
        for (int unconnected_too = 0; unconnected_too < 2 && chosen[0] == chosen[1];
             unconnected_too++) {
            for (size_t left = 0; left < count; left++) {
                for (size_t right = 0; right < count; right++) {
                    part both;
                    if (left == right ||
                        !(unconnected_too || parts[left]->neighbours & parts[right]->inputs) ||
                        !join_parts(self, parts[left], parts[right], &both) ||
                        (chosen[0] != chosen[1] && both.rows >= made->rows))
                        continue;
                    *made = both;
                    chosen[0] = left, chosen[1] = right;
                }
            }
        }
        assert(chosen[0] != chosen[1]); /* the order as written is always possible */
        parts[chosen[0]] = made;
        parts[chosen[1]] = parts[count - 1];
    }
    return made - 1;
}

static tn_relation *assemble(const block *self, const part *whole) {
    const part *left = whole->sides[TN_LEFT], *right = whole->sides[TN_RIGHT];
    if (!left) return self->inputs[whole->index].relation;
    tn_join_kind kind = kind_of(self, right);
    tn_exprs on = {0}, above = {0};
    for (const predicate *one = self->predicates; one < self->predicates + self->predicate_count;
         one++)
        if (is_due(one, left, right) &&
            tn_exprs_add(self->ctx, kind == TN_INNER_JOIN || one->owner < MAX_INPUTS ? &on : &above,
                         one->expr) != TN_OK)
            return NULL;
    const tn_expr *condition, *filter;
    if (tn_conjoin(self->ctx, on, &condition) != TN_OK ||
        tn_conjoin(self->ctx, above, &filter) != TN_OK)
        return NULL;
    tn_relation *join =
        tn_relation_join(self->ctx, kind, assemble(self, left), assemble(self, right), condition);
    if (!join) return NULL;
    join->pairs = whole->pairs;
    join->rows = tn_join_rows(kind, left->rows, right->rows, whole->pairs);
    if (filter && (join = tn_relation_filter(self->ctx, join, filter))) join->rows = whole->rows;
    return join;
}

static tn_status order(block *self, const tn_estimator *estimator, tn_arena *arena,
                       tn_relation **at) {
    TN_TRY(take_apart(self, *at));
    TN_TRY(describe_all(self, estimator));
    bool is_small = self->count <= MAX_SEARCHED;
    part *parts = TN_NEW(self->ctx, arena, part, is_small ? (size_t)1 << self->count : self->count);
    if (!parts) return TN_FAILED;
    const part *whole = is_small ? search(self, parts) : NULL;
    *at = assemble(self, whole ? whole : join_greedily(self, parts));
    return *at ? TN_OK : TN_FAILED;
}

tn_status tn_order_joins(const tn_estimator *estimator, tn_relation **at) {
    tn_arena arena = {0};
    block *self = TN_NEW(estimator->ctx, &arena, block, 1);
    if (!self) return TN_FAILED;
    self->ctx = estimator->ctx;
    tn_status status = order(self, estimator, &arena, at);
    tn_arena_free(estimator->ctx, &arena);
    return status;
}
