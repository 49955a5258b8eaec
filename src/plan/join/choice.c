/* Which algorithm does a join. It is chosen before the inputs are planned, as it decides what they
 * must give, so stand-ins with the inputs' expected sizes are costed. */
#include "expr/inspect.h"
#include "plan/cost/cost.h"
#include "plan/cost/sample.h"
#include "plan/join/draft.h"

#include <math.h>

#define USUAL_TEXT_WIDTH 16

/* How many times longer than by chance a search for a first match is feared to take. */
#define SEARCH_STEPS 16

/* Below this many bytes in all, nothing beats hashing by enough to pay for finding out. */
#define WORTH_SAMPLING (8.0 * TN_MIB)

const tn_relation *tn_scan_under(const tn_join_draft *join, tn_side side) {
    const tn_relation *input = join->relation->inputs[side];
    if (input->kind == TN_FILTER_RELATION) input = input->inputs[0];
    return input->kind == TN_SCAN_RELATION ? input : NULL;
}

double tn_share_kept(const tn_join_draft *join, tn_side side) {
    return join->relation->inputs[side]->rows / fmax(tn_scan_under(join, side)->rows, 1);
}

bool tn_sample_join(tn_join_draft *join) {
    const tn_relation *scans[2] = {tn_scan_under(join, TN_LEFT), tn_scan_under(join, TN_RIGHT)};
    if (!join->is_sampled && scans[TN_LEFT] && scans[TN_RIGHT] && join->spec.key_count) {
        join->is_sampled =
            tn_sample_pairs(join->planner->ctx, scans, join->keys, &join->equal_pairs);
        join->equal_pairs *= tn_share_kept(join, TN_LEFT) * tn_share_kept(join, TN_RIGHT);
    }
    if (join->is_sampled) join->spec.pairs = join->equal_pairs;
    return join->is_sampled;
}

static tn_field field_for(const tn_expr *value) {
    bool by_value;
    const tn_expr *column = tn_column_of_key(value, &by_value);
    const tn_relation *scan = column ? tn_only_scan_of(column) : NULL;
    tn_field field = {.type = tn_storage_of(value->type), .cells = 1};
    field.width = !tn_is_text(field.type) ? (double)tn_value_size(field.type)
                  : scan                  ? 0
                                          : USUAL_TEXT_WIDTH;
    for (size_t i = 0; scan && tn_is_text(field.type) && i < tn_about(column)->scanned.cells; i++)
        field.width += scan->table->columns[tn_about(column)->scanned.first + i].width;
    return field;
}

static tn_status stand_in(tn_join_draft *join, tn_side side) {
    tn_planner *self = join->planner;
    tn_exprs payload = join->spec.layouts[side], keys = join->keys[side];
    tn_operator *op = TN_PLANNED(tn_operator, 1);
    tn_field *fields = TN_PLANNED(tn_field, payload.count + keys.count);
    if (!op || !fields) return TN_FAILED;
    for (size_t i = 0; i < payload.count + keys.count; i++)
        fields[i] = field_for(i < payload.count ? payload.items[i] : keys.items[i - payload.count]);
    const tn_relation *scan = tn_scan_under(join, side);
    *op = (tn_operator){.ctx = self->ctx,
                        .schema = {payload.count + keys.count, fields},
                        .estimate = {.rows = join->relation->inputs[side]->rows,
                                     .morsels = scan ? scan->table->morsels : 0,
                                     .is_guess = scan && !scan->table->size_is_known},
                        .repeatable = scan && scan->table->seekable};
    join->spec.inputs[side] = op;

    bool by_value;
    const tn_expr *key = keys.count == 1 ? tn_column_of_key(*keys.items, &by_value) : NULL;
    const tn_plan_column *first = payload.count ? tn_about(*payload.items) : NULL;
    join->spec.key_is_in_payload[side] =
        key && first && first->scanned.form == TN_AS_OUTPUT &&
        first->source == tn_about(key)->source &&
        tn_about(key)->scanned.first - first->scanned.first < first->scanned.cells;
    return TN_OK;
}

typedef struct {
    tn_join_draft *join;
    tn_choice *choice;
    double scans[2]; /* the cost of reading each input once */
    double sort;     /* of the result, if an order is wanted */
} chooser;

static double all_pairs(const tn_join_spec *spec) {
    return spec->inputs[TN_LEFT]->estimate.rows * spec->inputs[TN_RIGHT]->estimate.rows;
}

static tn_join_setting setting_for(const chooser *self, tn_algorithm algorithm, tn_side outer) {
    const tn_join_draft *join = self->join;
    return (tn_join_setting){.algorithm = algorithm,
                             .outer = outer,
                             .scans = {self->scans[0], self->scans[1]},
                             .seems_sorted = {join->seems_sorted[0], join->seems_sorted[1]},
                             .bounds = {join->bounds_seen[0], join->bounds_seen[1]},
                             .gives_order =
                                 algorithm == TN_MERGE_ALGORITHM && join->order_keys[TN_LEFT],
                             .alternatives = join->alternatives.count,
                             .candidates = all_pairs(&join->spec) * join->alternatives_share,
                             .index = join->indexes[tn_other(outer)],
                             .yield = join->yields[tn_other(outer)]};
}

static tn_candidate candidate_for(const chooser *self, tn_join_setting setting) {
    tn_candidate candidate = tn_cost_candidate(&self->join->spec, setting);
    if (!setting.gives_order) candidate.cost += self->sort;
    /* Beside alternatives, it matters how many pairs the bounds leave to be tested. */
    if (setting.algorithm == TN_RANGE_ALGORITHM && setting.alternatives)
        candidate.cost += tn_filter_cost(self->join->bounded_share * all_pairs(&self->join->spec));
    return candidate;
}

/* Right rows that are not taken are known to a hash table that holds them all. */
static bool can_hash_for_untaken(const tn_join_draft *join) {
    const tn_join_spec *spec = &join->spec;
    return spec->key_count && spec->inputs[TN_RIGHT]->repeatable &&
           (join->relation->hints.algorithm || tn_hash_join_fits(spec, TN_RIGHT));
}

/* A left row must meet its candidates first to last. A range join that spills goes through them
 * all: a loss once they are so many that a search in order soon meets one. */
static bool can_take_first(const tn_join_draft *join, tn_algorithm algorithm, tn_side outer) {
    if (outer == TN_RIGHT || algorithm == TN_BLOCK_NESTED_LOOP_ALGORITHM) return false;
    if (algorithm == TN_RANGE_ALGORITHM) {
        const double rows = fmax(join->spec.inputs[TN_LEFT]->estimate.rows, 1),
                     matches = join->relation->pairs / rows;
        return tn_hash_join_fits(&join->spec, TN_RIGHT) ||
               matches * matches < SEARCH_STEPS * join->spec.pairs / rows;
    }
    if (!tn_keeps_untaken_rows(&join->spec)) return true;
    if (algorithm == TN_HASH_ALGORITHM) return can_hash_for_untaken(join);
    return algorithm == TN_MERGE_ALGORITHM || algorithm == TN_NESTED_LOOP_ALGORITHM ||
           algorithm == TN_ANY_KEY_ALGORITHM;
}

/* A merge goes through every pair, where a hash table knows how many rows a key has. */
static bool is_slow_to_count(const tn_join_draft *join, tn_algorithm algorithm) {
    const tn_join_spec *spec = &join->spec;
    const tn_hints hints = join->relation->hints;
    return algorithm == TN_MERGE_ALGORITHM && !spec->residual && !hints.algorithm &&
           !join->planner->ctx->disabled_algorithms &&
           (spec->gives_weight || (hints.counts_keys && tn_hash_join_fits(spec, TN_RIGHT)));
}

static void offer(chooser *self, tn_algorithm algorithm, tn_side outer) {
    if (self->join->spec.takes_first && !can_take_first(self->join, algorithm, outer)) return;
    if (!tn_keeps_untaken_rows(&self->join->spec) && is_slow_to_count(self->join, algorithm))
        return;
    const tn_candidate candidate = candidate_for(self, setting_for(self, algorithm, outer));
    tn_choice *choice = self->choice;
    tn_candidate *last = choice->count ? &choice->candidates[choice->count - 1] : NULL;
    if (!last || last->algorithm != algorithm)
        choice->candidates[choice->count++] = candidate;
    else if (candidate.cost < last->cost)
        *last = candidate;
}

/* The left's index serves only for pairs, as its rows that come out alone would need a scan. */
static bool can_look_up(const tn_join_draft *join, tn_side inner) {
    const tn_join_rules rules = tn_rules_of(join->spec.kind);
    return inner == TN_RIGHT || (join->indexes[TN_LEFT] && rules.alone[TN_LEFT] == TN_NONE_ALONE);
}

static void offer_all(chooser *self) {
    const tn_join_draft *join = self->join;
    const tn_join_spec *spec = &join->spec;
    const tn_hints hints = join->relation->hints;
    tn_join_rules rules = tn_rules_of(spec->kind);
    if (join->inequalities.count) offer(self, TN_RANGE_ALGORITHM, TN_LEFT);
    if (join->relation->as_of) return;
    /* Driving with the right spares sorting it, which is no gain if more pairs must be sorted. */
    const bool has_few_pairs = join->relation->pairs <= join->relation->inputs[TN_RIGHT]->rows;
    if (join->inequalities.count && rules.pairs && (has_few_pairs || !spec->ordered))
        offer(self, TN_RANGE_ALGORITHM, TN_RIGHT);
    if (join->alternatives.count) offer(self, TN_ANY_KEY_ALGORITHM, TN_LEFT);
    if (join->alternatives.count && rules.pairs) offer(self, TN_ANY_KEY_ALGORITHM, TN_RIGHT);
    bool has_keys = spec->key_count && !spec->null_aware;
    if (has_keys) offer(self, TN_MERGE_ALGORITHM, TN_LEFT);
    for (tn_algorithm algorithm = TN_HASH_ALGORITHM; algorithm <= TN_INDEX_ALGORITHM; algorithm++) {
        bool hashes = algorithm <= TN_GRACE_ALGORITHM;
        for (tn_side outer = TN_LEFT; algorithm != TN_MERGE_ALGORITHM && outer <= TN_RIGHT;
             outer++) {
            if (hashes && hints.has_build_side && outer == hints.build_side && !spec->null_aware)
                continue;
            if (outer == TN_RIGHT && (spec->null_aware || !(hashes || rules.pairs))) continue;
            if (algorithm == TN_INDEX_ALGORITHM &&
                !(has_keys && can_look_up(join, tn_other(outer))))
                continue;
            offer(self, algorithm, outer);
        }
    }
}

static bool is_of(tn_algorithm algorithm, tn_algorithm family) {
    return algorithm == family || (algorithm == TN_RANGE_ALGORITHM && family == TN_MERGE_ALGORITHM);
}

/* Lower is better, whatever the cost. */
static int rank_of(const tn_join_draft *join, tn_algorithm algorithm) {
    tn_hints hints = join->relation->hints;
    tn_algorithm forced =
        hints.algorithm || !hints.has_build_side ? hints.algorithm : TN_HASH_ALGORITHM;
    if (forced)
        return is_of(algorithm, forced) ? 0 : algorithm == TN_BLOCK_NESTED_LOOP_ALGORITHM ? 1 : 2;
    return (int)(join->planner->ctx->disabled_algorithms >> algorithm & 1);
}

static bool beats(const tn_join_draft *join, tn_candidate a, tn_candidate b) {
    int first = rank_of(join, a.algorithm), second = rank_of(join, b.algorithm);
    return first != second ? first < second : a.cost < b.cost;
}

static void rank_all(chooser *self) {
    tn_choice *choice = self->choice;
    choice->count = 0;
    offer_all(self);
    for (size_t i = 1; i < choice->count; i++) {
        for (tn_candidate *one = &choice->candidates[i];
             one > choice->candidates && beats(self->join, *one, one[-1]); one--) {
            tn_candidate earlier = one[-1];
            one[-1] = *one;
            *one = earlier;
        }
    }
}

/* Whether a side's index would win if its look-ups found nothing. */
static bool index_contends(const chooser *self, tn_side side) {
    if (!self->join->indexes[side] || !can_look_up(self->join, side)) return false;
    tn_join_setting at_best = setting_for(self, TN_INDEX_ALGORITHM, tn_other(side));
    at_best.yield = (tn_index_yield){0};
    const tn_candidate winner = *self->choice->candidates;
    return beats(self->join, candidate_for(self, at_best), winner) ||
           (winner.algorithm == TN_INDEX_ALGORITHM && winner.outer != side);
}

static const char *reason_for(const tn_join_draft *join, const tn_choice *choice) {
    const tn_candidate *winner = choice->candidates;
    for (size_t i = 1; i < choice->count; i++)
        if (choice->candidates[i].cost < winner->cost)
            return join->relation->hints.algorithm || join->relation->hints.has_build_side
                       ? "it was asked for"
                       : "the cheaper ones are disabled";
    switch (winner->algorithm) {
    case TN_HASH_ALGORITHM:
        if (!join->spec.key_count) return "there is no equality, and all pairs must be tried";
        if (join->seems_sorted[TN_LEFT] && is_slow_to_count(join, TN_MERGE_ALGORITHM))
            return "the rows of each key are to be counted, which a merge is slow to do";
        return "it costs least: the inputs are in no useful order, and no index spares much "
               "reading";
    case TN_MERGE_ALGORITHM:
        return join->order_keys[TN_LEFT] ? "it costs least: its rows need no second sort"
               : join->seems_sorted[TN_LEFT] && join->seems_sorted[TN_RIGHT]
                   ? "it costs least: samples say that both inputs are sorted"
               : join->seems_sorted[TN_LEFT]
                   ? "it costs least: samples say that the left input is sorted"
                   : "it costs least";
    case TN_RANGE_ALGORITHM: return "it costs least: sorted bounds spare trying most pairs";
    case TN_ANY_KEY_ALGORITHM: return "it costs least: each alternative has a hash table";
    case TN_INDEX_ALGORITHM:
        return "it costs least: few rows are looked up, and the rest of the table is not read";
    default: return "it costs least: nothing rules out most pairs beforehand";
    }
}

tn_status tn_choose_algorithm(tn_join_draft *join) {
    tn_choice *choice = join->choice;
    tn_join_spec *spec = &join->spec;
    tn_context *ctx = join->planner->ctx;
    chooser self = {.join = join, .choice = choice};
    double bytes = 0;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        TN_TRY(stand_in(join, side));
        const tn_relation *scan = tn_scan_under(join, side);
        self.scans[side] = scan ? tn_scan_cost(scan->table) : 0;
        bytes += tn_expected_load(spec, side).bytes;
    }
    tn_algorithm forced = join->relation->hints.algorithm;
    if (spec->key_count && !spec->null_aware && !join->relation->as_of) {
        bool must_merge =
            forced == TN_MERGE_ALGORITHM || ctx->disabled_algorithms >> TN_HASH_ALGORITHM & 1;
        TN_TRY(tn_find_order_keys(join));
        bool may_merge =
            must_merge || (!forced && bytes > fmin(WORTH_SAMPLING, (double)spec->memory));
        if (may_merge && !tn_keeps_untaken_rows(spec)) tn_find_input_order(join, must_merge);
        for (tn_side side = TN_LEFT; side <= TN_RIGHT && (!forced || forced == TN_INDEX_ALGORITHM);
             side++)
            TN_TRY(tn_find_join_index(join, side));
    }
    /* The estimate of the result counts the bounds, but the algorithms differ in what they must
     * try. */
    double result = spec->pairs;
    const bool narrows = join->inequalities.count || join->alternatives.count;
    if (narrows && !tn_sample_join(join)) spec->pairs = all_pairs(spec) * join->keyed_share;
    if (join->order_keys[TN_LEFT])
        self.sort = tn_order_cost(spec, join->relation->rows, join->relation->sort_above->limit);
    rank_all(&self);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (index_contends(&self, side) && tn_sharpen_yield(join, side)) rank_all(&self);
    if (!join->is_sampled || narrows) spec->pairs = result;
    join->setting = setting_for(&self, choice->candidates->algorithm, choice->candidates->outer);
    for (const tn_candidate *one = choice->candidates; one < choice->candidates + choice->count;
         one++)
        if (one->algorithm == TN_HASH_ALGORITHM && !rank_of(join, one->algorithm))
            join->hash_in_reserve = one;
    choice->reason = reason_for(join, choice);
    if (spec->takes_first && forced && !is_of(choice->candidates->algorithm, forced))
        tn_remark(ctx, "--algorithm %s cannot tell each row's first match here, so %s is used",
                  tn_algorithm_name(forced), tn_algorithm_name(choice->candidates->algorithm));
    return TN_OK;
}
