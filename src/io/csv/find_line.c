#include "io/csv/find_line.h"

#include "io/csv/chunks.h"
#include "io/csv/parser.h"

#define CHUNK_SIZE (32 * TN_KIB)

typedef struct {
    tn_csv_chunker chunker;
    tn_csv_chunk chunk;
    tn_csv_parser parser;
    tn_text value;
    uint64_t line;
} search;

/* TN_STOP once the value is found. */
static tn_status search_block(search *self, const tn_csv_block *block) {
    for (size_t at = 0;;) {
        tn_batch batch;
        TN_TRY(tn_csv_parse(&self->parser, block, &at, &batch));
        if (!batch.count) return TN_OK;
        const tn_text *values = batch.columns->values;
        for (size_t row = 0; row < batch.count; row++) {
            if (!tn_same_text(values[row], self->value)) continue;
            self->line = tn_csv_block_line(block, self->parser.starts[row]);
            return TN_STOP;
        }
    }
}

static tn_status search_chunk(search *self) {
    bool claimed;
    TN_TRY(tn_csv_chunk_claim(&self->chunker, &self->chunk, &claimed));
    if (!claimed) return TN_STOP;
    tn_status cut = tn_csv_chunk_cut(&self->chunker, &self->chunk);
    tn_status status = search_block(self, &self->chunk.seam);
    if (status == TN_OK) status = search_block(self, &self->chunk.body);
    tn_csv_chunk_release(&self->chunker, &self->chunk);
    return cut == TN_OK ? status : cut;
}

static uint64_t search_file(tn_csv_file *file, size_t column, tn_text value) {
    tn_scan_spec spec = {
        .columns = &(tn_scan_column){TN_AS_VALUE, column, 1},
        .schema = {1, &(tn_field){.type = TN_TEXT, .cells = 1}},
    };
    search self = {.value = value};
    tn_csv_chunker_init(&self.chunker, file, CHUNK_SIZE);
    tn_status status = tn_csv_parser_init(&self.parser, file, &spec);
    self.parser.passes_over_faults = true;
    while (status == TN_OK) status = search_chunk(&self);
    tn_csv_parser_destroy(&self.parser);
    tn_csv_chunk_free(file->ctx, &self.chunk);
    tn_csv_chunker_destroy(&self.chunker);
    return self.line;
}

uint64_t tn_csv_find_line(const tn_csv_file *file, size_t column, tn_text value) {
    tn_csv_file own = *file;
    return search_file(&own, column, value);
}

uint64_t tn_csv_find_line_again(const tn_csv_file *like, const tn_csv_bookmark *bookmark,
                                size_t column, tn_text value) {
    tn_csv_file file;
    uint64_t line =
        tn_csv_reopen(like, bookmark, &file) == TN_OK ? search_file(&file, column, value) : 0;
    tn_input_close(file.ctx, &file.input);
    return line;
}
