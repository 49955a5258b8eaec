/* csv.c: any two texts are scanned alike by every instruction set, and give one result or one error
 * however they are cut into chunks. A result is also the same by any algorithm.
 *
 * An input's parts are options, the left file and the right file. An option is
 * a line: its name, then a blank and its value if it has one. */
#include "rig.h"

#include "base/bytes.h"
#include "io/csv/index.h"

#include <stdio.h>
#include <stdlib.h>

#define REJECTS "rejects.csv"

/* Scanners. */

static tn_text list_separators(const tn_csv_scanner *scanner, const tn_csv_marks *marks,
                               size_t size, size_t *ends) {
    uint32_t *offsets = malloc((size + 1 + TN_CSV_LIST_SLACK) * sizeof *offsets);
    const size_t count = scanner->list(marks, size / 3, size, size + 1, offsets, ends);
    return (tn_text){(char *)offsets, count * sizeof *offsets};
}

static void compare_scanners(const tn_csv_scanner *one, const tn_csv_scanner *other, tn_text text,
                             tn_csv_dialect dialect) {
    tn_csv_marks *marks[2];
    for (size_t i = 0; i < 2; i++) marks[i] = calloc(1, tn_csv_marks_size(text.size));
    const tn_csv_summary a = one->index(text, dialect, marks[0]),
                         b = other->index(text, dialect, marks[1]);
    REQUIRE(a.whole_size == b.whole_size && a.line_ends == b.line_ends);
    REQUIRE(a.ends_in_quotes == b.ends_in_quotes && a.has_cr == b.has_cr && a.has_odd == b.has_odd);
    REQUIRE(memcmp(marks[0], marks[1], (text.size + 63) / 64 * sizeof **marks) == 0);
    size_t ends[2];
    const tn_text lists[2] = {list_separators(one, marks[0], text.size, &ends[0]),
                              list_separators(other, marks[0], text.size, &ends[1])};
    REQUIRE(tn_same_text(lists[0], lists[1]) && ends[0] == ends[1]);
    for (size_t i = 0; i < 2; i++) free(marks[i]), free((char *)lists[i].data);
}

static void check_scanners(tn_text text, uint64_t choice) {
    static const char delimiters[] = ",;\t|";
    const tn_csv_dialect dialect = {delimiters[choice % 4], delimiters[choice / 4 % 4],
                                    choice / 16 % 2};
    char *padded =
        memset(malloc(text.size + TN_SLACK), "\"\n\r,"[choice / 32 % 4], text.size + TN_SLACK);
    text.data = memcpy(padded, text.data, text.size);
    for (size_t i = 0; tn_csv_scanner_at(i + 1); i++) /* the last is the portable one */
        compare_scanners(tn_csv_scanner_at(i), tn_csv_scanner_at(i + 1), text, dialect);
    free(padded);
}

/* Joins. */

/* Not those that the target sets itself, that name files, or that let results differ. */
static bool may_be_given(const char *name) {
    static const char *const groups[] = {"Matching", "Kind", "Reading", "Output"};
    if (strstr(name, "rejects") || strstr("output unmatched unordered", name)) return false;
    const tenon_option *option;
    for (size_t i = 0; (option = tenon_option_at(i)); i++)
        for (size_t k = 0; option->group && k < TN_COUNT(groups); k++)
            if (strcmp(option->name, name) == 0 && strstr(option->group, groups[k])) return true;
    return false;
}

static tenon_query *new_join(tn_text options) {
    tenon_query *query = tenon_query_new();
    REQUIRE(tenon_add_input(query, "l.csv") == TENON_OK);
    REQUIRE(tenon_add_input(query, "r.csv") == TENON_OK);
    char *copy = strndup(options.data, options.size);
    for (char *rest = copy, *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, " ");
        if (may_be_given(name)) tenon_set(query, name, value);
        if (strcmp(name, "rejects") == 0) tenon_set(query, "left-rejects", REJECTS);
    }
    free(copy);
    return query;
}

static outcome join_in_chunks(tn_text options, size_t chunk_size, bool has_threads) {
    char size[32];
    snprintf(size, sizeof size, "%zu", chunk_size);
    tenon_query *query = new_join(options);
    rig_set(query, "chunk-size", size);
    rig_set(query, "threads", has_threads ? "3" : "1");
    return rig_run(query);
}

static bool blames(const outcome *run, const char *file) {
    return strncmp(run->message, file, strlen(file)) == 0;
}

static bool has_condition(tn_text options) {
    return memmem(options.data, options.size, "whe", 3) ||
           memmem(options.data, options.size, "asof", 4);
}

/* Of several faults, the plan decides which is met first, except among the bad rows of one input.
 */
static bool may_differ(tn_text options, const outcome *one, const outcome *other) {
    if (one->status != TENON_FAILED || other->status != TENON_FAILED) return false;
    return has_condition(options) || !((blames(one, "l.csv") && blames(other, "l.csv")) ||
                                       (blames(one, "r.csv") && blames(other, "r.csv")));
}

static void check_chunks(tn_text options, const outcome *whole, uint64_t choice) {
    const tn_text rejected = rig_read(REJECTS);
    outcome cut = join_in_chunks(options, 1 + choice / 64 % (2U << choice % 8), choice % 64 < 8);
    if (!may_differ(options, whole, &cut)) rig_require_same(whole, &cut);
    const tn_text rejected_now = rig_read(REJECTS);
    REQUIRE(whole->status != TENON_OK || tn_same_text(rejected, rejected_now));
    free((char *)rejected.data);
    free((char *)rejected_now.data);
    rig_free(&cut);
}

static void check_algorithm(tn_text options, const outcome *whole, uint64_t choice) {
    static const char *const ways[][2] = {
        {"build", "left"},      {"algorithm", "grace"},       {"algorithm", "merge"},
        {"algorithm", "index"}, {"algorithm", "nested-loop"}, {"algorithm", "block-nested-loop"},
    };
    const char *const *way = ways[choice % TN_COUNT(ways)];
    tenon_query *query = new_join(options);
    rig_set(query, "threads", "1");
    rig_set(query, way[0], way[1]);
    outcome other = rig_run(query);
    /* It may not suit the join, or try a condition on a pair that another plan never makes. */
    if (other.status == TENON_OK) rig_require_same(whole, &other);
    REQUIRE(other.status != TENON_FAILED || has_condition(options));
    rig_free(&other);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    rig_confine(**argv);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tn_text rest = {(const char *)data, size};
    const uint64_t choice = tn_hash_bytes(rest, 0);
    check_scanners(rest, choice);

    const tn_text options = rig_next_part(&rest);
    if (!rest.data) return 0;
    const tn_text left = rig_next_part(&rest);
    rig_remove_files();
    rig_write("l.csv", left);
    rig_write("r.csv", rest.data ? rest : left);
    outcome whole = join_in_chunks(options, TN_MIB, false);
    if (whole.status != TENON_MISUSE) check_chunks(options, &whole, choice >> 8);
    if (whole.status == TENON_OK) check_algorithm(options, &whole, choice >> 32);
    rig_free(&whole);
    return 0;
}
