#include "io/csv/candidate.h"

#include "io/csv/looks.h"

#define RECORDS_SEARCHED 100
#define KEYS_SOUGHT 32 /* more tell no line from another, and each costs a pass over it */
#define LINES_OF_DETAILS 20
#define LEAST_ROWS_UNDER_TITLE 2

/* A walk down the first records, with what is known of those above `line`. */
typedef struct {
    const tn_csv_file *file;
    const tn_csv_block *block;
    tn_csv_record first, above, line;
    size_t count, most_filled;
} walk;

static walk walk_from(const tn_csv_file *file, const tn_csv_block *block, tn_csv_record first) {
    return (walk){file, block, first, .line = first};
}

static void step(walk *self) {
    self->count++;
    self->most_filled = tn_max(self->most_filled, self->line.filled);
    self->above = self->line;
    self->line = tn_csv_record_at(self->file, self->block, self->line.next);
}

static bool has_line(const walk *self) {
    return self->line.fields && self->count < RECORDS_SEARCHED;
}

static bool holds_keys(const walk *self, const tn_csv_options *options) {
    for (size_t key = 0; key < tn_min(options->key_count, KEYS_SOUGHT); key++) {
        bool held = false;
        for (size_t at = self->line.start; !held && at <= self->line.end;)
            held = tn_csv_field_equals(tn_csv_next_name(self->file, self->block, &self->line, &at),
                                       tn_text_of(options->keys[key]), true);
        if (!held) return false;
    }
    return true;
}

static bool holds_only_names(const walk *self) {
    return tn_csv_holds_only_names(self->file, self->block, &self->line);
}

static bool stands_apart(const walk *self) {
    return tn_csv_stands_apart(self->file, self->block, &self->above, &self->line);
}

static bool heads_figures(const walk *self) {
    return tn_csv_heads_figures(self->file, self->block, &self->line);
}

static bool is_wider(const walk *self) {
    return self->line.used > self->first.fields || self->line.filled >= 2 * self->most_filled;
}

static void find_keys(walk lines, const tn_csv_options *options, tn_csv_candidate *found) {
    while (has_line(&lines) && !holds_keys(&lines, options)) step(&lines);
    found->cut_short = !lines.line.fields;
    if (!has_line(&lines)) return;
    found->has_keys = !lines.count || lines.line.filled > lines.most_filled ||
                      (lines.line.filled > 1 && holds_only_names(&lines) &&
                       (stands_apart(&lines) || heads_figures(&lines)));
    if (found->has_keys)
        found->header = lines.line;
    else
        found->doubtful_start = lines.line.start;
}

/* Whether the first rows all agree with the line; or most, if irregular rows are expected. */
static bool heads_rows(const walk *self, bool *cut_short) {
    int rows = 0, odd_rows = 0;
    walk under = walk_from(self->file, self->block, self->line);
    for (step(&under); has_line(&under); step(&under))
        tn_csv_fits_under(&self->line, &under.line) ? rows++ : odd_rows++;
    if (odd_rows > (self->file->is_ragged || self->file->keeps_rejects ? rows : 0)) return false;
    *cut_short |= !under.line.fields;
    return rows >= LEAST_ROWS_UNDER_TITLE;
}

/* Lines of one cell are a title, unless that is one of two, as in a header that lacks a name. Other
 * lines are one only by two further signs. */
static bool is_under_title(const walk *self) {
    if (self->line.filled <= self->most_filled || !holds_only_names(self)) return false;
    if (self->most_filled == 1 && self->first.fields != 2) return true;
    return stands_apart(self) + is_wider(self) + heads_figures(self) >= 2;
}

static bool may_be_under_title(const walk *self) {
    const bool is_fuller = self->line.filled > self->most_filled;
    if (!is_fuller && self->line.start == self->above.next && self->count > 1) return false;
    if (self->line.filled < tn_max(self->most_filled, 2) || !holds_only_names(self)) return false;
    tn_csv_record next = tn_csv_record_at(self->file, self->block, self->line.next);
    bool lacks_one_name = self->first.fields == 2 && self->line.fields == 2;
    return next.fields && tn_csv_fits_under(&self->line, &next) &&
           ((is_fuller && (stands_apart(self) || (is_wider(self) && !lacks_one_name))) ||
            heads_figures(self));
}

static void pass_over_title(walk lines, tn_csv_candidate *found) {
    for (step(&lines); has_line(&lines); step(&lines)) {
        if (lines.most_filled > 1 && lines.count > LINES_OF_DETAILS) return;
        if (is_under_title(&lines) && heads_rows(&lines, &found->cut_short)) {
            found->header = lines.line;
            found->under_title = true;
            found->doubtful_start = 0;
            return;
        }
        if (!found->doubtful_start && may_be_under_title(&lines))
            found->doubtful_start = lines.line.start;
    }
    found->cut_short |= !lines.line.fields && lines.most_filled < tn_max(lines.first.fields, 2);
}

tn_csv_candidate tn_csv_consider(const tn_csv_file *file, const tn_csv_block *block,
                                 const tn_csv_options *options) {
    const tn_csv_record first = tn_csv_record_at(file, block, 0);
    const size_t given = options->given_names.count;
    tn_csv_candidate found = {.delimiter = file->dialect.delimiter,
                              .header = first,
                              .cut_short = !first.fields,
                              .first_start = first.start};
    if (!first.fields) return found;
    if (options->no_header || given) {
        found.has_keys = !given || (first.filled <= given && given <= first.fields);
    } else {
        find_keys(walk_from(file, block, first), options, &found);
        if (options->finds_title) pass_over_title(walk_from(file, block, first), &found);
    }
    const tn_csv_record next = tn_csv_record_at(file, block, found.header.next);
    found.agrees =
        found.header.fields > 1 && (!next.fields || tn_csv_fits_under(&found.header, &next));
    found.bare_delimiters = tn_csv_count_bare_delimiters(block, &found.header);
    return found;
}

bool tn_csv_is_likelier(const tn_csv_candidate *later, const tn_csv_candidate *earlier) {
    const tn_csv_candidate *a = later, *b = earlier;
    if (a->under_title != b->under_title) return a->under_title ? !b->agrees : a->agrees;
    if (a->has_keys != b->has_keys) return a->has_keys;
    if (a->has_keys && a->header.start != b->header.start) return a->header.start < b->header.start;
    if (a->agrees != b->agrees) return a->agrees;
    if (a->agrees && a->bare_delimiters != b->bare_delimiters)
        return a->bare_delimiters > b->bare_delimiters;
    /* Of all the delimiters, a comma is the likeliest to be part of the cells. */
    if (a->agrees && a->bare_delimiters && b->delimiter == ',') return true;
    return a->header.fields > b->header.fields;
}
