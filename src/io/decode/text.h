/* text.h: gets at the text in an input. */
#ifndef TN_DECODE_TEXT_H
#define TN_DECODE_TEXT_H

#include "io/input.h"

/* Has an input that was just opened unpacked if it is gzip or zstd, and converted from `encoding`
 * unless that is NULL. One that is known by its first bytes to hold no text is refused.
 * `*memory` becomes what the decoders take, as far as those bytes tell. */
TN_CHECKED tn_status tn_decode_text(tn_context *ctx, tn_input *input, const char *encoding,
                                    size_t *memory);

#endif
