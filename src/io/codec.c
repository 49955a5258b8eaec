#include "io/codec.h"

#ifdef TN_WITH_COMPRESSION
#include "io/isal.h"

#include <endian.h>
#include <isa-l/crc.h>

#define ZSTD_STATIC_LINKING_ONLY /* for a context in memory that the budget knows of */
#include <zstd.h>

#define GZIP_LEVEL 1
#define ZSTD_LEVEL 1

/* gzip: all blocks form one member, since some readers stop after the first. Each ends on a whole
 * byte, and none is marked as the last. */

typedef struct {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
} gzip_workspace;

static size_t gzip_workspace_size(void) { return sizeof(gzip_workspace); }

/* Without a history, ISA-L 2.30 hashes its stream's address in place of the third byte, and the
 * result differs from run to run. So the first byte is stored as it is, and serves as history. */
static tn_status gzip_pack(tn_context *ctx, void *workspace, tn_text block, char *to,
                           size_t *size) {
    static const uint8_t stored_byte[] = {0, 1, 0, 0xfe, 0xff}; /* type, size, its complement */
    __auto_type init = TN_ISAL(ctx, isal_deflate_init);
    __auto_type set_history = TN_ISAL(ctx, isal_deflate_set_dict);
    __auto_type deflate = TN_ISAL(ctx, isal_deflate);
    if (!init || !set_history || !deflate) return TN_FAILED;
    *size = 0;
    if (!block.size) return TN_OK;
    *(char *)mempcpy(to, stored_byte, sizeof stored_byte) = block.data[0];
    const size_t stored = sizeof stored_byte + 1;

    gzip_workspace *own = workspace;
    struct isal_zstream *stream = &own->stream;
    init(stream);
    stream->level = GZIP_LEVEL;
    stream->level_buf = own->tables;
    stream->level_buf_size = sizeof own->tables;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)block.data + 1;
    stream->avail_in = (uint32_t)block.size - 1;
    stream->next_out = (uint8_t *)to + stored;
    stream->avail_out = TN_CODEC_PACKED_BLOCK - stored;
    int result = set_history(stream, (uint8_t *)block.data, 1);
    if (result == COMP_OK) result = deflate(stream);
    if (!stream->avail_out) result = STATELESS_OVERFLOW;
    *size = stored + stream->total_out;
    return result == COMP_OK ? TN_OK : tn_fail(ctx, "gzip failed with ISA-L's error %d", result);
}

static tn_status gzip_sum_up(tn_context *ctx, tn_codec_digest *digest, tn_text block) {
    __auto_type crc = TN_ISAL(ctx, crc32_gzip_refl);
    if (!crc) return TN_FAILED;
    digest->checksum = crc(digest->checksum, (const uint8_t *)block.data, block.size);
    digest->size += block.size;
    return TN_OK;
}

static char *gzip_trailer(char *to, tn_codec_digest digest) {
    static const char empty_last_block[] = {3, 0};
    const uint32_t words[] = {htole32(digest.checksum), htole32((uint32_t)digest.size)};
    return mempcpy(mempcpy(to, empty_last_block, sizeof empty_last_block), words, sizeof words);
}

/* zstd: each block is a frame, with its own checksum. */

static size_t zstd_workspace_size(void) { return ZSTD_estimateCCtxSize(ZSTD_LEVEL); }

static tn_status zstd_pack(tn_context *ctx, void *workspace, tn_text block, char *to,
                           size_t *size) {
    ZSTD_CCtx *context = ZSTD_initStaticCCtx(workspace, zstd_workspace_size());
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    /* On rows of text, these two save up to a fifth of the time for a few percent of size. */
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 12);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    *size = ZSTD_compress2(context, to, TN_CODEC_PACKED_BLOCK, block.data, block.size);
    return ZSTD_isError(*size) ? tn_fail(ctx, "zstd failed: %s", ZSTD_getErrorName(*size)) : TN_OK;
}

const tn_codec *tn_codec_of(tn_output_compression compression) {
    /* Deflate, without a name or a time, made on Unix. */
    static const char gzip_header[] = "\x1f\x8b\x08\0\0\0\0\0\0\x03";
    static const tn_codec gzip = {{gzip_header, sizeof gzip_header - 1},
                                  gzip_workspace_size,
                                  gzip_pack,
                                  gzip_sum_up,
                                  gzip_trailer};
    static const tn_codec zstd = {.workspace_size = zstd_workspace_size, .pack = zstd_pack};
    return (const tn_codec *[]){NULL, &gzip, &zstd}[compression];
}

#else

const tn_codec *tn_codec_of(tn_output_compression compression) {
    (void)compression;
    return NULL;
}

#endif
