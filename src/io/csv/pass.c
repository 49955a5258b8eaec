#include "io/csv/pass.h"

#include "io/csv/origin.h"
#include "io/csv/totals.h"

#include <inttypes.h>

void tn_csv_pass_init(tn_csv_pass *pass, tn_csv_table *table) {
    *pass = (tn_csv_pass){.table = table, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (table->rejects) pass->set_aside = table->rejects->mark;
}

/* `line` may be 0. */
static void doubt(tn_csv_pass *pass, const tn_csv_worker *own, tn_csv_doubt kind, uint64_t line) {
    if (!line) return;
    pthread_mutex_lock(&pass->lock);
    tn_csv_place *first = &pass->doubts[kind];
    if (!first->line || own->file < first->file || (own->file == first->file && line < first->line))
        *first = (tn_csv_place){own->parser.file->input.name, own->file, line};
    pthread_mutex_unlock(&pass->lock);
}

static void note_doubts(const tn_csv_pass *pass) {
    static const char *const notes[] = {
        [TN_CSV_REPEATED_HEADER] =
            "this line repeats the header, but is read as a row; if files were concatenated, give "
            "them as a quoted glob, such as 'sales-*.csv'",
        [TN_CSV_TOTALS] = "this last row looks like a total, but is read as any other; if it is "
                          "one, remove it or filter it out",
    };
    for (size_t kind = 0; kind < TN_CSV_DOUBTS; kind++) {
        const tn_csv_place place = pass->doubts[kind];
        if (!place.line || pass->table->has_noted[kind]) continue;
        pass->table->has_noted[kind] = true;
        tn_remark(pass->table->file.ctx, "%s:%" PRIu64 ": %s", place.name, place.line, notes[kind]);
    }
}

void tn_csv_pass_finish(tn_csv_pass *pass) {
    note_doubts(pass);
    tn_reject_list *rejects = pass->table->rejects;
    if (rejects) rejects->is_begun = true;
    if (!pass->all_claimed || pass->is_cut_short) return;
    pass->table->table.blank_rows = pass->blank_rows;
    if (rejects) rejects->is_complete = true;
}

void tn_csv_morsel_begin(tn_csv_pass *pass, tn_csv_worker *own, size_t file) {
    own->morsel = pass->morsels++;
    own->file = file;
    own->outcome = TN_OK;
}

static tn_status push_block(const tn_csv_pass *pass, tn_csv_worker *own, const tn_csv_block *block,
                            tn_sink *sink, unsigned worker) {
    tn_csv_origin origin = tn_csv_origin_of(&own->parser, block);
    for (size_t at = 0;;) {
        tn_batch batch;
        TN_TRY(tn_csv_parse(&own->parser, block, &at, &batch));
        if (!batch.count) return TN_OK;
        batch.origin = &origin.origin;
        if (own->outcome == TN_OK) own->outcome = sink->push(sink, worker, &batch);
        if (!pass->table->rejects) TN_TRY(own->outcome);
    }
}

static void expect_rejects(const tn_csv_pass *pass, tn_csv_worker *own) {
    tn_csv_rejected *rejected = &own->parser.rejected;
    rejected->from = own->file < pass->set_aside.file    ? UINT64_MAX
                     : own->file == pass->set_aside.file ? pass->set_aside.offset
                                                         : 0;
    rejected->wants_line = !pass->table->rejects->count;
    rejected->size = rejected->count = 0;
}

static tn_status hand_on_rejects(tn_csv_pass *pass, tn_csv_worker *own) {
    const tn_csv_file *file = own->parser.file;
    const tn_csv_rejected *rejected = &own->parser.rejected;
    tn_reject_list *list = pass->table->rejects;
    tn_counter_await(&pass->turn, own->morsel);
    uint64_t offset;
    TN_TRY(tn_spill_append(file->ctx, &list->rows, rejected->bytes.data, rejected->size, &offset));
    if (!list->count)
        snprintf(list->first_place, sizeof list->first_place, "%.480s:%" PRIu64, file->input.name,
                 rejected->first_line);
    list->count += rejected->count;
    list->mark = (tn_reject_mark){own->file, rejected->from};
    return TN_OK;
}

tn_status tn_csv_morsel_push(tn_csv_pass *pass, tn_csv_worker *own, tn_csv_chunker *chunker,
                             tn_sink *sink, unsigned worker) {
    tn_csv_chunk *chunk = &own->chunk;
    const bool is_empty = !chunk->size, keeps_rejects = pass->table->rejects;
    if (keeps_rejects) expect_rejects(pass, own);
    own->parser.blank_rows = 0;
    tn_status cut = tn_csv_chunk_cut(chunker, chunk);
    const tn_csv_block *last = chunk->body.summary.whole_size ? &chunk->body : &chunk->seam;
    if (chunk->is_last) doubt(pass, own, TN_CSV_TOTALS, tn_csv_totals_line(own->parser.file, last));
    tn_status status = push_block(pass, own, &chunk->seam, sink, worker);
    if (status == TN_OK) status = push_block(pass, own, &chunk->body, sink, worker);
    doubt(pass, own, TN_CSV_REPEATED_HEADER, own->parser.repeated_header);
    /* The line end that is put after the last chunk makes no blank row of its own. */
    if (own->parser.blank_rows && !(is_empty && chunk->seam.summary.whole_size == 1))
        pass->blank_rows += own->parser.blank_rows;
    if (status == TN_OK && keeps_rejects && own->parser.rejected.count)
        status = hand_on_rejects(pass, own);
    tn_csv_chunk_release(chunker, chunk);
    return cut == TN_OK ? status : cut;
}

tn_status tn_csv_morsel_end(tn_csv_pass *pass, tn_csv_worker *own, tn_status status) {
    if (status == TN_OK) status = own->outcome;
    if (status != TN_OK) pass->is_cut_short = true;
    if (pass->table->rejects) {
        tn_counter_await(&pass->turn, own->morsel);
        tn_counter_raise(&pass->turn);
    }
    return status;
}
