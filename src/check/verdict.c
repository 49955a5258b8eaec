#include "check/verdict.h"

#include "plan/logical/columns.h"

#include <inttypes.h>

static tn_status fail_check(tn_context *ctx, tn_location location, const char *fault,
                            const char *promise) {
    tn_raise(ctx, false, NULL, 0, "%s: %s; %s", tn_location_text(location).text, fault, promise);
    ctx->error.is_failed_check = true;
    return TN_FAILED;
}

/* Where a key is, other than at `first`. */
static tn_phrase other_rows(const tn_counted_key *key, tn_location first, tn_location last) {
    tn_phrase phrase;
    int size = sprintf(phrase.text, "%" PRIu64 " rows", key->rows[0]);
    char *to = phrase.text + size;
    const size_t room = sizeof phrase.text - (size_t)size;
    const bool is_twice = key->rows[0] == 2;
    if (first.file != last.file)
        snprintf(to, room, ", the last at %.200s", tn_location_text(last).text);
    else if (first.line)
        snprintf(to, room, ", %s %" PRIu64 " and %s%" PRIu64,
                 is_twice ? "on lines" : "the first on line", first.line,
                 is_twice ? "" : "the last on line ", last.line);
    return phrase;
}

tn_status tn_judge_unique(tn_context *ctx, const tn_audited_step *step, tn_side side,
                          const char *promise) {
    const tn_census *census = step->unique[side];
    const tn_findings *found = &census->findings;
    if (!found->repeated_keys) return TN_OK;
    const tn_location first =
        tn_location_of(&census->files, found->repeated.first, step->names[side]);
    const tn_location last =
        tn_location_of(&census->files, found->repeated.last, step->names[side]);
    char fault[TN_MESSAGE_SIZE], wish[128];
    int size = sprintf(fault, "the key %s is in %s", found->repeated.text.text,
                       other_rows(&found->repeated, first, last).text);
    const uint64_t more = found->repeated_keys - 1;
    if (more)
        sprintf(fault + size, ", and %" PRIu64 " more %s repeated", more,
                more == 1 ? "key is" : "keys are");
    sprintf(wish, "--validate %s wants each key once on the %s", promise,
            side == TN_LEFT ? "left" : "right");
    return fail_check(ctx, first, fault, wish);
}

/* A row of an earlier step's result has no line, but its key has one in the file that it is from.
 */
static tn_location locate_left(const tn_audited_step *step, const tn_census *census,
                               const tn_counted_key *key) {
    const tn_location own = tn_location_of(&census->files, key->first, step->names[TN_LEFT]);
    if (own.line || step->left_columns.count != 1 || !*key->value) return own;
    const tn_plan_column *column = tn_about(*step->left_columns.items);
    const tn_table *table = column->source->table;
    if (!table->find_line) return own;
    tn_location found = {.file = table->name};
    found.line =
        table->find_line(table, column->scanned.first, tn_text_of(key->value), &found.file);
    return found;
}

tn_status tn_judge_matched(tn_context *ctx, const tn_audited_step *step) {
    const tn_census *census = tn_matching_census(step);
    const uint64_t rows = census->sides->rows,
                   unmatched = rows - tn_matched_left_rows(step, census->findings.matched[TN_LEFT]);
    if (!unmatched) return TN_OK;
    const bool gives_unmatched = step->has_condition && step->kind == TN_ANTI_JOIN;
    const tn_counted_key *key =
        gives_unmatched ? &census->findings.shared : &census->findings.unmatched;
    char fault[TN_MESSAGE_SIZE], wish[128];
    const bool is_empty = key->is_empty && !step->nulls_equal;
    snprintf(fault, sizeof fault, "%s%s %s no partner in %.256s",
             step->has_keys ? "the key " : "this row", key->text.text,
             is_empty ? "is empty, and so has" : "has", step->names[TN_RIGHT]);
    sprintf(wish,
            "--require-match wants one for each left row, and %" PRIu64 " of %" PRIu64 " %s none",
            unmatched, rows, unmatched == 1 ? "has" : "have");
    return fail_check(ctx, locate_left(step, census, key), fault, wish);
}
