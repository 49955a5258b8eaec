/* decode.h: rows of an Arrow array as a column of the engine's values. */
#ifndef TN_ARROW_DECODE_H
#define TN_ARROW_DECODE_H

#include "io/arrow/layout.h"

/* A column's dictionary, decoded once for as long as the arrays have the same. */
typedef struct {
    const struct ArrowArray *dictionary;
    bool is_usable;
    tn_coding coding;
    uint32_t *codes;
    tn_arena arena;
} tn_decoded_dictionary;

/* One worker's. */
typedef struct {
    tn_context *ctx;
    const char *table; /* for messages */
    tn_vectors vectors;
    tn_decoded_dictionary *dictionaries; /* by column */
    tn_arena copies; /* of text that lacks slack where it is; to be reset after each batch */
} tn_arrow_decoder;

/* It is to be freed after a failure too, and can be while it is zeroed. */
TN_CHECKED tn_status tn_arrow_decoder_init(tn_context *ctx, tn_arena *arena,
                                           tn_arrow_decoder *decoder, const char *table,
                                           tn_schema schema);
void tn_arrow_decoder_free(tn_arrow_decoder *decoder);

/* Whether a dictionary that serves so many rows should be handed on as a column's coding. */
bool tn_arrow_is_worth_coding(const tn_arrow_decoder *decoder, size_t entries, size_t rows);

TN_CHECKED tn_status tn_arrow_check_length(const tn_arrow_decoder *decoder, const char *column,
                                           tn_text value);

/* Forgets the dictionaries, as it must before their arrays are released. */
void tn_arrow_decoder_forget(tn_arrow_decoder *decoder);

/* Makes `column` of the decoder's vectors from the rows [first, first + count), which are counted
 * from the array's offset. Values that have the engine's form stay where they are. */
TN_CHECKED tn_status tn_arrow_decode(tn_arrow_decoder *decoder, size_t column,
                                     const tn_arrow_type *type, const struct ArrowArray *array,
                                     size_t first, size_t count);

#endif
