/* A codec's bytes depend on the block alone. */
#include "io/codec.h"
#include "testing.h"

#include <string.h>
#include <sys/mman.h>

#define PLACES 16384
#define STRIDE (64 * TN_KIB)

static void test_gzip_packs_alike_wherever_its_workspace_is(void **state) {
    (void)state;
    const tn_codec *codec = tn_codec_of(TN_GZIP_COMPRESSED);
    if (!codec) skip();
    char block[600];
    for (size_t i = 0; i < sizeof block; i++) block[i] = (char)('!' + i % 89);
    const size_t span = PLACES * STRIDE + codec->workspace_size();
    char *room = mmap(NULL, span, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(room != MAP_FAILED);
    madvise(room, span, MADV_NOHUGEPAGE);

    static tn_context ctx;
    static char first[TN_CODEC_PACKED_BLOCK], packed[TN_CODEC_PACKED_BLOCK];
    const tn_text text = {block, sizeof block};
    size_t first_size, size;
    assert_int_equal(codec->pack(&ctx, room, text, first, &first_size), TN_OK);
    for (char *place = room; place < room + PLACES * STRIDE; place += STRIDE) {
        assert_int_equal(codec->pack(&ctx, place, text, packed, &size), TN_OK);
        assert_int_equal(size, first_size);
        assert_memory_equal(packed, first, size);
        madvise(place, STRIDE, MADV_DONTNEED);
    }
    munmap(room, span);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gzip_packs_alike_wherever_its_workspace_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
