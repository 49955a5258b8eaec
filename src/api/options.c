/* options.c: the one table of options, from which help is made too. */
#include "api/request.h"

#include "api/names.h"
#include "base/text.h"
#include "value/digits.h"
#include "value/matching.h"

#include <ctype.h>
#include <errno.h>

#include <stdlib.h>
#include <strings.h>

typedef struct option option;

typedef struct {
    tn_context *ctx;
    tn_request *request;
    const option *option;
    const char *value;
} setting;

struct option {
    tenon_option about;
    tn_status (*set)(const setting *self);
    size_t detail; /* what `set` needs: a field's offset, a kind, or a side */
};

#define FIELD(name) offsetof(tn_request, name)

static void *field_of(const setting *self) { return (char *)self->request + self->option->detail; }

static tn_status refuse(const setting *self, const char *expected) {
    return tn_fail_misuse(self->ctx, "--%s takes %s, not \"%s\"", self->option->about.name,
                          expected, self->value);
}

static tn_status set_switch(const setting *self) {
    *(bool *)field_of(self) = true;
    return TN_OK;
}

static tn_status set_text(const setting *self) {
    const char **field = field_of(self);
    if (!*self->value) return refuse(self, self->option->about.value);
    if (*field)
        return tn_fail_misuse(self->ctx, "--%s is given twice%s", self->option->about.name,
                              strcmp(self->option->about.value, "COLUMNS") == 0
                                  ? "; list the columns with commas"
                                  : "");
    *field = tn_arena_string(self->ctx, &self->ctx->arena, tn_text_of(self->value));
    return *field ? TN_OK : TN_FAILED;
}

static tn_status set_fill(const setting *self) { return *self->value ? set_text(self) : TN_OK; }

static tn_status add_key(const setting *self) {
    tn_request *request = self->request;
    if (!*self->value) return refuse(self, self->option->about.value);
    if (request->on_count == (request->command == TENON_JOIN_COMMAND ? TN_COUNT(request->on) : 1))
        return tn_fail_misuse(self->ctx, "--on is given too often; list the columns with commas");
    const char *copy = tn_arena_string(self->ctx, &self->ctx->arena, tn_text_of(self->value));
    if (copy) request->on[request->on_count++] = copy;
    return copy ? TN_OK : TN_FAILED;
}

/* Of a file that --rejects must not replace. */
static tn_status set_path(const setting *self) {
    TN_TRY(set_text(self));
    return tn_rejects_spare(self->ctx, self->request->rejects, *(const char **)field_of(self));
}

static tn_status set_kind(const setting *self) {
    tn_request *request = self->request;
    const char *name = self->option->about.name;
    if (request->kind_option && request->kind_option != name)
        return tn_fail_misuse(self->ctx, "--%s and --%s are different kinds of join; give one",
                              request->kind_option, name);
    request->kind_option = name;
    request->kind = (tn_join_kind)self->option->detail;
    request->cross = strcmp(name, "cross") == 0;
    return TN_OK;
}

/* `choices` is like "left|right". */
static tn_status choose(const setting *self, size_t *index) {
    const char *choices = self->option->about.value;
    for (*index = 0; *choices; ++*index) {
        size_t size = strcspn(choices, "|");
        if (size == strlen(self->value) && strncasecmp(choices, self->value, size) == 0)
            return TN_OK;
        choices += size + (choices[size] == '|');
    }
    return refuse(self, self->option->about.value);
}

static tn_status add_matching(const setting *self) {
    for (tn_text rest = tn_text_of(self->value); rest.data;) {
        const tn_text word = tn_without_spaces(tn_split_off(&rest, ","));
        unsigned way = TN_MATCH_EXACT;
        while (way && !tn_is_word(word, tn_matching_name(way))) way >>= 1;
        if (!way) return refuse(self, "case, number or exact, or several with commas");
#ifndef TN_WITH_UNICODE
        if (way == TN_MATCH_CASE)
            return tn_fail_misuse(
                self->ctx, "--match case needs utf8proc, and this tenon was built without it");
#endif
        self->request->matching |= way;
    }
    return TN_OK;
}

static tn_status set_validate(const setting *self) {
    size_t index;
    TN_TRY(choose(self, &index));
    self->request->is_unique[TN_LEFT] |= self->value[0] == '1';
    self->request->is_unique[TN_RIGHT] |= self->value[2] == '1';
    return TN_OK;
}

static tn_status set_build(const setting *self) {
    size_t index;
    TN_TRY(choose(self, &index));
    self->request->hints.has_build_side = true;
    self->request->hints.build_side = (tn_side)index;
    return TN_OK;
}

static tn_status set_algorithm(const setting *self) {
    size_t index;
    TN_TRY(choose(self, &index));
    self->request->hints.algorithm = (tn_algorithm)index;
    return TN_OK;
}

static tn_status set_format(const setting *self) {
    size_t index;
    TN_TRY(choose(self, &index));
    self->request->format = (tn_format_kind)(TN_CSV_FORMAT + index);
    return TN_OK;
}

static bool parse_count(const char *text, size_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static tn_status set_count(const setting *self) {
    size_t *count = field_of(self);
    return parse_count(self->value, count) && *count > 0 ? TN_OK
                                                         : refuse(self, "a number from 1 up");
}

static tn_status set_size(const setting *self, size_t least) {
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(self->value, &end);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) size *= (double)(TN_KIB << 10 * (unit - units));
    end += unit != NULL;
    bool valid = isdigit((unsigned char)*self->value) && size < 0x1p60 &&
                 (!*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0));
    if (!valid) return refuse(self, "a size such as 64M or 2G");
    if (size < (double)least)
        return tn_fail_misuse(self->ctx, "--%s must be at least %s, not %s",
                              self->option->about.name, tn_size_text(least).text, self->value);
    *(size_t *)field_of(self) = (size_t)size;
    return TN_OK;
}

static tn_status set_memory(const setting *self) {
    bool is_sql = self->request->command == TENON_SQL_COMMAND;
    return set_size(self, is_sql ? TN_MIN_SQL_MEMORY : TN_MIN_MEMORY);
}

static tn_status set_work_mem(const setting *self) { return set_size(self, TN_MIN_WORK_MEM); }

static tn_status set_delimiter(const setting *self) {
    char delimiter = tn_csv_delimiter_named(self->value);
    self->request->reading[self->option->detail].delimiter = delimiter;
    return delimiter ? TN_OK : refuse(self, TN_DELIMITER_RULE);
}

static tn_status set_skip(const setting *self) {
    tn_reading_request *reading = &self->request->reading[self->option->detail];
    reading->has_skip = true;
    return parse_count(self->value, &reading->skip) ? TN_OK : refuse(self, "a number of lines");
}

static tn_status add_null(const setting *self) {
    for (size_t side = TN_LEFT; side <= TN_BOTH_SIDES; side++)
        if (self->option->detail == side || self->option->detail == TN_BOTH_SIDES)
            TN_TRY(tn_csv_add_null(self->ctx, &self->request->reading[side].nulls,
                                   tn_text_of(self->value)));
    return TN_OK;
}

static tn_status add_file(const setting *self) {
    tn_context *ctx = self->ctx;
    char *path = tn_arena_string(ctx, &ctx->arena, tn_text_of(self->value));
    if (!path) return TN_FAILED;
    const char *name = strsep(&path, "=");
    if (!*name || !path || !*path) return refuse(self, self->option->about.value);
    TN_TRY(tn_request_name_table(ctx, self->request, name, path, NULL));
    return tn_rejects_spare(ctx, self->request->rejects, path);
}

static const char matching[] = "Matching", kinds[] = "Kind of join (inner by default)",
                  output[] = "Output", reading[] = "Reading", resources[] = "Resources",
                  planning[] = "Planning", statements[] = "Statements and tables";

#define JOIN TENON_JOIN_COMMAND
#define SQL TENON_SQL_COMMAND
#define INDEX TENON_INDEX_COMMAND
#define QUERIES (JOIN | SQL)
#define ALL (QUERIES | INDEX)

// clang-format off
/* A way of reading, with its forms for one side. Its detail is the side, or that side's field. */
#define SIDE(side, field) side
#define SIDE_FIELD(side, field) FIELD(reading[side].field)
#define READING(name, value, help, set, detail, field) \
    {{name, value, reading, help, ALL}, set, detail(TN_BOTH_SIDES, field)}, \
    {{"left-" name, value, reading, "the same, for the left input", JOIN}, set, detail(TN_LEFT, field)}, \
    {{"right-" name, value, reading, "the same, for the right input", JOIN}, set, detail(TN_RIGHT, field)}

static const option options[] = {
    {{"on", "COLUMNS", matching, "the key: id, or a,b, or cust=id; a join takes by default the one name that all inputs have; for three or more inputs, once or once per step", JOIN | INDEX}, add_key, 0},
    {{"when", "EXPR", matching, "a further SQL condition on a pair, such as 'l.day >= r.since'; may stand without --on", JOIN}, set_text, FIELD(when)},
    {{"asof", "COLUMN", matching, "each left row takes the right row with the greatest value not above its own: t, or t=since", JOIN}, set_text, FIELD(as_of)},
    {{"first", NULL, matching, "each left row takes its first match only, as a spreadsheet's lookup does", JOIN}, set_switch, FIELD(first)},
    {{"where", "EXPR", matching, "a SQL condition on the joined rows", JOIN}, set_text, FIELD(where)},
    {{"match", "case,number,exact", matching, "any of: ignore letter case; match numbers by value, as 007 and 7.0; let blanks around a key count", JOIN | INDEX}, add_matching, 0},
    {{"nulls-equal", NULL, matching, "let NULL keys match each other", JOIN}, set_switch, FIELD(nulls_equal)},
    {{"validate", "1:1|1:m|m:1", matching, "fail with status 3 if a side that is given as 1 has a key twice", JOIN}, set_validate, 0},
    {{"require-match", NULL, matching, "fail with status 3 if a left row has no partner", JOIN}, set_switch, FIELD(requires_match)},

    {{"left", NULL, kinds, "also keep left rows that match nothing", JOIN}, set_kind, TN_LEFT_JOIN},
    {{"right", NULL, kinds, "also keep right rows that match nothing", JOIN}, set_kind, TN_RIGHT_JOIN},
    {{"full", NULL, kinds, "also keep all rows that match nothing", JOIN}, set_kind, TN_FULL_JOIN},
    {{"semi", NULL, kinds, "only the left rows that have a match, once each", JOIN}, set_kind, TN_SEMI_JOIN},
    {{"anti", NULL, kinds, "only the left rows that have no match", JOIN}, set_kind, TN_ANTI_JOIN},
    {{"cross", NULL, kinds, "every left row with every right row", JOIN}, set_kind, TN_INNER_JOIN},

    {{"file", "SCRIPT", statements, "run the statements of a file, before any QUERY", SQL}, set_path, FIELD(script)},
    {{"table", "NAME=PATH", statements, "give a file a table's name; may be repeated", SQL}, add_file, 0},

    {{"output", "PATH", output, "write to a file, which appears whole or not at all; .gz and .zst are compressed", QUERIES}, set_path, FIELD(output)},
    {{"format", TN_FORMAT_NAMES, output, "by default from PATH's extension; else a table on a terminal; else as a join's left input, and csv for sql", QUERIES}, set_format, 0},
    {{"select", "COLUMNS", output, "the columns to write, such as 'l.*,r.name as customer'", JOIN}, set_text, FIELD(select)},
    {{"suffix", "TEXT", output, "what a right column gets if its name is taken; by default _right", JOIN}, set_text, FIELD(suffix)},
    {{"fill", "TEXT", output, "what pads the cells of a side that has no row; by default nothing", JOIN}, set_fill, FIELD(fill)},
    {{"indicator", NULL, output, "add a last column _match, which holds both, left or right", JOIN}, set_switch, FIELD(indicator)},
    {{"unmatched", "PATH", output, "also write the left rows that found no partner to this file", JOIN}, set_path, FIELD(unmatched)},
    {{"count", NULL, output, "print the number of result rows, without making them", JOIN}, set_switch, FIELD(count)},
    {{"unordered", NULL, output, "give up row order where that is faster", JOIN}, set_switch, FIELD(unordered)},
    {{"summary", NULL, output, "say how many rows matched, as is done unasked if standard error is a terminal", JOIN}, set_switch, FIELD(summary)},
    {{"quiet", NULL, output, "no progress, summary or notes on standard error", ALL}, set_switch, FIELD(quiet)},

    READING("delimiter", "C", "by default comma, semicolon, tab or pipe is recognised", set_delimiter, SIDE, delimiter),
    READING("skip", "N", "pass over N lines above the header", set_skip, SIDE, skip),
    READING("no-header", NULL, "the first line is a row, and the columns are column1, column2, ...", set_switch, SIDE_FIELD, no_header),
    READING("names", "COLUMNS", "the columns' names, for a file that has no header", set_text, SIDE_FIELD, names),
    READING("null", "TEXT", "read this text as NULL, as an empty field is; may be repeated", add_null, SIDE, nulls),
    READING("encoding", "NAME", "convert from this encoding, such as latin1, gbk or utf-16, to UTF-8", set_text, SIDE_FIELD, encoding),
    READING("ragged", NULL, "pad short rows, and drop surplus fields that are empty", set_switch, SIDE_FIELD, ragged),
    READING("rejects", "PATH", "write bad rows to this file, and go on", set_text, SIDE_FIELD, rejects),

    {{"memory", "SIZE", resources, "the most that the process uses, from 16M, or 32M for sql; by default half of what there is", ALL}, set_memory, FIELD(resources.memory)},
    {{"work-mem", "SIZE", resources, "the most that joins, sorts and groupings use, from 64K", ALL}, set_work_mem, FIELD(resources.work_mem)},
    {{"threads", "N", resources, "by default one for each core", ALL}, set_count, FIELD(resources.threads)},
    {{"temp-dir", "DIR", resources, "where to spill; by default TMPDIR, or else a directory on disk", ALL}, set_text, FIELD(resources.temp_dir)},

    {{"build", "left|right", planning, "hash this input, not the cheaper one", JOIN}, set_build, 0},
    {{"algorithm", "auto|hash|grace|merge|nested-loop|block-nested-loop|index", planning, "join this way, not the cheapest", JOIN}, set_algorithm, 0},
    {{"explain", NULL, planning, "print the plan and stop", QUERIES}, set_switch, FIELD(explain)},
    {{"analyze", NULL, planning, "run, then print the plan with what happened to standard error", QUERIES}, set_switch, FIELD(analyze)},
    {{"trace", "PATH", planning, "write the hash join's full account of itself; - is standard error", JOIN}, set_path, FIELD(trace)},

    {{"task", "ORDERS", NULL, "for tenon.cluster: do one part of the join", JOIN}, set_text, FIELD(task)},
    {{"bare-codes", NULL, NULL, "for the Python package: the stream's reader will drop its dictionaries", QUERIES}, set_switch, FIELD(drops_dictionaries)},
    {{"chunk-size", "BYTES", NULL, "for tests: cut inputs into chunks this small", ALL}, set_count, FIELD(resources.chunk_size)},
    {{"scanner", "NAME", NULL, "for tests: scan with this instruction set", ALL}, set_text, FIELD(scanner)},
};
// clang-format on

const tenon_option *tenon_option_at(size_t index) {
    return index < TN_COUNT(options) ? &options[index].about : NULL;
}

static tn_status refuse_unknown(tn_context *ctx, tenon_command command, const char *name) {
    tn_suggestion nearest = tn_suggestion_for(name);
    for (size_t i = 0; i < TN_COUNT(options); i++)
        if (options[i].about.group && options[i].about.commands & command)
            tn_suggest(&nearest, options[i].about.name);
    if (!nearest.name) return tn_fail_misuse(ctx, "unknown option --%s; see tenon --help", name);
    return tn_fail_misuse(ctx, "unknown option --%s; did you mean --%s?", name, nearest.name);
}

static bool needs_two_inputs(const char *name) {
    static const char *const names[] = {"when", "asof", "suffix", "indicator", "unmatched"};
    for (size_t i = 0; i < TN_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return strncmp(name, "right-", strlen("right-")) == 0;
}

tn_status tn_request_set(tn_context *ctx, tn_request *request, const char *name,
                         const char *value) {
    for (const option *one = options; one < options + TN_COUNT(options); one++) {
        if (strcmp(one->about.name, name) != 0) continue;
        if (!(one->about.commands & request->command))
            return tn_fail_misuse(ctx, "--%s is an option of tenon %s only", name,
                                  one->about.commands == SQL       ? "sql"
                                  : one->about.commands == JOIN    ? "join"
                                  : one->about.commands == QUERIES ? "join and tenon sql"
                                                                   : "join and tenon index");
        if (value && !one->about.value) return tn_fail_misuse(ctx, "--%s takes no value", name);
        if (!value && one->about.value)
            return tn_fail_misuse(ctx, "--%s needs a value: %s", name, one->about.value);
        if (needs_two_inputs(name)) request->two_sided_option = one->about.name;
        return one->set(&(setting){ctx, request, one, value});
    }
    return refuse_unknown(ctx, request->command, name);
}
