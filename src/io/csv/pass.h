/* pass.h: one pass over a text table's rows, on all workers, whether they are in one file or many.
 * It counts the blank rows, and hands on the bad ones in their order. */
#ifndef TN_CSV_PASS_H
#define TN_CSV_PASS_H

#include "io/csv/chunks.h"
#include "io/csv/parser.h"
#include "io/csv/table.h"

typedef struct {
    const char *name;
    size_t file;
    uint64_t line; /* 0 for no place */
} tn_csv_place;

typedef struct {
    tn_csv_table *table;
    uint64_t morsels;         /* claimed so far */
    tn_counter turn;          /* the morsel that may add to the rejects */
    tn_reject_mark set_aside; /* by earlier passes */
    _Atomic uint64_t blank_rows;
    pthread_mutex_t lock;               /* of `doubts` */
    tn_csv_place doubts[TN_CSV_DOUBTS]; /* the first row of each kind */
    bool all_claimed;
    atomic_bool is_cut_short;
} tn_csv_pass;

/* One worker's. Zeroed, it is ready for its parser. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_csv_chunk chunk;
    tn_csv_parser parser;
    uint64_t morsel;
    size_t file;       /* which of the table's it is reading */
    tn_status outcome; /* of pushing the morsel's rows */
} tn_csv_worker;

void tn_csv_pass_init(tn_csv_pass *pass, tn_csv_table *table);

/* Notes doubtful rows. Tells the table what was counted, if the pass went through all of it. */
void tn_csv_pass_finish(tn_csv_pass *pass);

/* A morsel is begun when it is claimed, has any number of chunks pushed, and is always ended. */
void tn_csv_morsel_begin(tn_csv_pass *pass, tn_csv_worker *own, size_t file);

/* Cuts the worker's claimed chunk, and pushes its rows. If that stops, the rest of the morsel is
 * still searched for rejects, so that a later pass knows which have been seen. */
TN_CHECKED tn_status tn_csv_morsel_push(tn_csv_pass *pass, tn_csv_worker *own,
                                        tn_csv_chunker *chunker, tn_sink *sink, unsigned worker);

/* Gives the morsel's status, from that of its last push. */
TN_CHECKED tn_status tn_csv_morsel_end(tn_csv_pass *pass, tn_csv_worker *own, tn_status status);

#endif
