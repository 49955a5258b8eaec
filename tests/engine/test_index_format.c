/* index-v1.bin was written by the first release, with `tenon index FILE --on id,name`, from:
 *
 *     name,id
 *     b,7
 *     a,7
 *     xxx ... x,10      (100 of them)
 *     c,
 *
 * It is never made again: every release must go on reading it. */
#include "testing.h"

#include "btree/cursor.h"
#include "io/index/header.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void assert_finds(tn_tree_cursor *cursor, tn_text id, const char *name, const char *places) {
    char key[TN_TREE_KEY_ROOM + TN_SLACK] = "", found[64] = "";
    const tn_column first = {.values = &id, .validity = id.size ? NULL : &(uint8_t){0}};
    char *end = tn_tree_put_part(key, TN_TEXT, &first, 0);
    tn_text second = tn_text_of(name);
    if (second.size) end = tn_tree_put_part(end, TN_TEXT, &(tn_column){.values = &second}, 0);
    tn_cursor_seek(cursor, (tn_text){key, (size_t)(end - key)});
    for (tn_tree_entry entry; tn_cursor_next(cursor, &entry);)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%d+%d ", (int)entry.offset,
                 (int)entry.size);
    assert_string_equal(found, places);
}

/* The caller closes the tree's file. */
static tn_tree open_version_1(tn_index_subject *subject) {
    char path[4096];
    snprintf(path, sizeof path, "%.*s/index-v1.bin", (int)(strrchr(__FILE__, '/') - __FILE__),
             __FILE__);
    tn_tree tree;
    assert_int_equal(tn_index_header_read(open(path, O_RDONLY), 2 * TN_TREE_PAGE, subject, &tree),
                     TN_HEADER_SOUND);
    return tree;
}

static void version_1_opens_and_decodes(void **state) {
    (void)state;
    char long_name[101] = "";
    tn_index_subject subject;
    const tn_tree tree = open_version_1(&subject);
    assert_int_equal(subject.stamp.size, 123);
    assert_int_equal(subject.reading.data_offset, 8);
    assert_int_equal(subject.reading.delimiter, ',');
    assert_memory_equal(subject.columns, ((uint32_t[]){1, 0}), 2 * sizeof(uint32_t));
    assert_memory_equal(tree.distinct, ((uint64_t[]){3, 4}), 2 * sizeof(uint64_t));
    assert_int_equal(tree.rows, 4);

    static tn_context ctx;
    tn_context_init(&ctx);
    tn_tree_cursor cursor;
    assert_int_equal(tn_cursor_init(&ctx, &cursor, &tree, 0), TN_OK);
    assert_finds(&cursor, tn_text_of("7"), "", "12+3 8+3 ");
    assert_finds(&cursor, tn_text_of("7"), "b", "8+3 ");
    assert_finds(&cursor, tn_text_of("1"), "", "");
    assert_finds(&cursor, tn_text_of(""), "c", "120+2 ");
    assert_finds(&cursor, tn_text_of("10"), memset(long_name, 'x', 100), "16+103 ");
    assert_false(cursor.met_damage);
    tn_cursor_free(&ctx, &cursor);
    tn_context_destroy(&ctx);
    close(tree.fd);
}

static void impossible_counts_are_damage_whatever_the_checksum(void **state) {
    (void)state;
    tn_index_subject subject;
    const tn_tree sound = open_version_1(&subject);
    tn_tree trees[] = {sound, sound, sound, sound}, read;
    trees[1].rows = UINT64_C(1) << 62;
    trees[2].distinct[1] = sound.rows + 1;
    trees[3].height = 0;
    const int fd = memfd_create("index", 0);
    for (size_t i = 0; i < TN_COUNT(trees); i++) {
        assert_true(tn_index_header_write(fd, &subject, &trees[i]));
        assert_int_equal(tn_index_header_read(fd, 2 * TN_TREE_PAGE, &subject, &read),
                         i ? TN_HEADER_DAMAGED : TN_HEADER_SOUND);
    }
    close(fd);
    close(sound.fd);
}

static void so_are_a_row_beyond_the_file_and_a_page_of_the_wrong_level(void **state) {
    (void)state;
    tn_index_subject subject;
    const tn_tree sound = open_version_1(&subject);
    tn_tree trees[] = {sound, sound};
    trees[0].table_size = 14;
    trees[1].height = 2;
    static tn_context ctx;
    tn_context_init(&ctx);
    for (size_t i = 0; i < TN_COUNT(trees); i++) {
        tn_tree_cursor cursor;
        assert_int_equal(tn_cursor_init(&ctx, &cursor, &trees[i], 0), TN_OK);
        assert_finds(&cursor, tn_text_of("7"), "a", "");
        assert_true(cursor.met_damage);
        tn_cursor_free(&ctx, &cursor);
    }
    tn_context_destroy(&ctx);
    close(sound.fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_opens_and_decodes),
        cmocka_unit_test(impossible_counts_are_damage_whatever_the_checksum),
        cmocka_unit_test(so_are_a_row_beyond_the_file_and_a_page_of_the_wrong_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
