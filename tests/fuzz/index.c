/* index.c: joins through an index file that has been edited.
 * - Whatever checksums can tell must cost no row.
 * - With the checksums made right again, nothing can tell that an entry is gone. Such a join may
 * lack rows or fail, but stays within its buffers, and ends.
 *
 * An input is a byte that chooses the join, and then edits. */
#include "rig.h"

#include "base/bytes.h"
#include "io/index/header.h"

#include <stdio.h>
#include <stdlib.h>

#define INDEX "r.csv.k.tenon-index"
#define ROWS 900 /* with keys this long, enough for three levels */
#define HOT_KEY 400

/* Places in page 0. */
#define CHECKSUM_AT 16
#define SUBJECT_AT 24
#define HEIGHT_AT 176

typedef struct {
    uint8_t page;           /* counted back from the root, with the header before it */
    uint8_t width : 2;      /* its logarithm */
    uint8_t adds : 1;       /* to what is there */
    uint8_t in_entry : 1;   /* `at` chooses an entry */
    uint8_t before_end : 4; /* of that entry */
    uint16_t at;
    uint8_t value[8];
} edit;

static const char *const joins[][3][2] = {
    {{"on", "k"}, {"algorithm", "index"}},
    {{"on", "k,a,b,c"}, {"algorithm", "index"}, {"left"}},
    {{"on", "k,a"}, {"algorithm", "index"}, {"anti"}},
    {{"on", "k,a,b,c"}, {"algorithm", "index"}, {"first"}},
    {{"on", "k"}, {"algorithm", "index"}, {"count"}},
    {{"on", "k"}, {"algorithm", "index"}, {"when", "l.v < r.v"}},
    {{"on", "k"}, {"algorithm", "auto"}},
    {{"on", "k"}, {"algorithm", "auto"}, {"explain"}},
};

static tn_text sound;
static outcome right_rows[TN_COUNT(joins)];

static void write_table(const char *name, int step) {
    tn_text table;
    FILE *out = open_memstream((char **)&table.data, &table.size);
    fputs("k,a,b,c,v\n", out);
    for (int row = 0; row < ROWS; row += step) {
        const int key = row > HOT_KEY && row < HOT_KEY + 100 ? HOT_KEY : row + step / 2 * (row % 2);
        fprintf(out, "%066d,%066d,%066d,\"%066d\n\",%d\n", key, row % 2, 0, 0, row);
    }
    fclose(out);
    rig_write(name, table);
    free((char *)table.data);
}

static outcome join(size_t choice) {
    tenon_query *query = tenon_query_new();
    REQUIRE(tenon_add_input(query, "l.csv") == TENON_OK);
    REQUIRE(tenon_add_input(query, "r.csv") == TENON_OK);
    rig_set(query, "threads", "1");
    for (size_t i = 0; i < TN_COUNT(*joins) && joins[choice][i][0]; i++)
        rig_set(query, joins[choice][i][0], joins[choice][i][1]);
    return rig_run(query);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    rig_confine(**argv);
    write_table("l.csv", 149);
    write_table("r.csv", 1);
    for (size_t i = 0; i < TN_COUNT(joins); i++)
        REQUIRE((right_rows[i] = join(i)).status == TENON_OK);
    tenon_query *query = tenon_index_new();
    REQUIRE(tenon_add_input(query, "r.csv") == TENON_OK);
    rig_set(query, "on", "k,a,b,c");
    outcome built = rig_run(query);
    rig_free(&built);
    sound = rig_read(INDEX);
    REQUIRE(sound.size && tn_load32(sound.data + HEIGHT_AT) == 3);
    return 0;
}

static void apply(edit change, char *file) {
    const size_t pages = sound.size / TN_TREE_PAGE, number = (pages - change.page % pages) % pages,
                 width = (size_t)1 << change.width;
    const tn_tree_page *page = (const tn_tree_page *)sound.data + number;
    size_t at = number * TN_TREE_PAGE + change.at % TN_TREE_PAGE;
    if (number && change.in_entry) {
        const tn_text key = tn_page_entry(page, change.at % page->count).key;
        at = (size_t)(key.data + key.size - sound.data) + TN_ENTRY_FIXED_SIZE - sizeof(uint16_t) -
             change.before_end;
    }
    at = tn_min(at, sound.size - width);
    uint64_t value = 0;
    if (change.adds) memcpy(&value, file + at, width);
    value += tn_load64((const char *)change.value);
    memcpy(file + at, &value, width);
}

static void seal(char *file) {
    tn_index_subject subject;
    memcpy(&subject, file + SUBJECT_AT, sizeof subject);
    tn_store64(file + CHECKSUM_AT,
               tn_hash_bytes((tn_text){file + SUBJECT_AT, TN_TREE_PAGE - SUBJECT_AT}, 0));
    const bool is_renamed = memcmp(&subject, sound.data + SUBJECT_AT, sizeof subject) != 0;
    for (size_t at = TN_TREE_PAGE; at < sound.size; at += TN_TREE_PAGE) {
        tn_tree_page *page = (tn_tree_page *)(file + at);
        if (is_renamed || memcmp(page, sound.data + at, sizeof *page) != 0)
            tn_page_seal(page, tn_index_identity(&subject), page->number);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    const size_t choice = *data % TN_COUNT(joins);
    const bool is_sealed = *data < 192, is_cut = *data >= 240;
    char *file = memcpy(malloc(sound.size), sound.data, sound.size);
    edit change = {0};
    for (size_t at = 1; at + sizeof change <= size; at += sizeof change)
        apply(*(edit *)memcpy(&change, data + at, sizeof change), file);
    if (is_sealed) seal(file);
    rig_write(INDEX, (tn_text){file, sound.size - (is_cut ? change.at : 0)});
    free(file);

    outcome result = join(choice);
    if (!is_sealed) rig_require_same(&right_rows[choice], &result);
    REQUIRE(result.status != TENON_MISUSE);
    rig_free(&result);
    return 0;
}
