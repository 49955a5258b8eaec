/* codec.h: gzip and zstd as ways to compress blocks that know nothing of each other. */
#ifndef TN_CODEC_H
#define TN_CODEC_H

#include "base/context.h"

typedef enum { TN_UNCOMPRESSED, TN_GZIP_COMPRESSED, TN_ZSTD_COMPRESSED } tn_output_compression;

/* The most that a block holds, before and after. */
#define TN_CODEC_BLOCK (256 * TN_KIB - TN_SLACK)
#define TN_CODEC_PACKED_BLOCK (TN_CODEC_BLOCK + 4 * TN_KIB)

/* Of all the bytes so far. */
typedef struct {
    uint32_t checksum;
    uint64_t size;
} tn_codec_digest;

#define TN_CODEC_TRAILER 16

typedef struct {
    tn_text header;
    size_t (*workspace_size)(void);
    /* From any worker, with a workspace of its own. */
    tn_status (*pack)(tn_context *ctx, void *workspace, tn_text block, char *to, size_t *size);
    /* These two may be NULL. The first sees the blocks in order; the second returns its end. */
    tn_status (*sum_up)(tn_context *ctx, tn_codec_digest *digest, tn_text block);
    char *(*write_trailer)(char *to, tn_codec_digest digest);
} tn_codec;

/* NULL for no compression, and in a build without it. */
const tn_codec *tn_codec_of(tn_output_compression compression);

#endif
