/* pile.h: memory that is handed out in pieces, never moves, and is counted exactly.
 * Unlike an arena, it suits both a few kilobytes and huge pages, and its pieces can be walked. */
#ifndef TN_PILE_H
#define TN_PILE_H

#include "base/context.h"

#include <sys/queue.h>

/* Pieces follow this header. */
typedef struct tn_pile_chunk {
    TAILQ_ENTRY(tn_pile_chunk) link;
    size_t capacity; /* with this header */
    char *end;       /* of the pieces */
} tn_pile_chunk;

typedef struct {
    tn_context *ctx;
    TAILQ_HEAD(, tn_pile_chunk) chunks;
    tn_pile_chunk *open;
    size_t room; /* in `open` */
    size_t bytes, largest_chunk;
} tn_pile;

void tn_pile_init(tn_context *ctx, tn_pile *pile, size_t largest_chunk);

/* Ends all pieces, and keeps a chunk for the next. */
void tn_pile_clear(tn_pile *pile);
void tn_pile_free(tn_pile *pile);

TN_CHECKED tn_status tn_pile_extend(tn_pile *pile, size_t size);

/* Slack follows the newest piece. NULL if memory ran out. */
static inline char *tn_pile_take(tn_pile *pile, size_t size) {
    if (TN_UNLIKELY(size >= pile->room) && tn_pile_extend(pile, size) != TN_OK) return NULL;
    pile->room -= size;
    pile->open->end += size;
    return pile->open->end - size;
}

/* A piece that can be given back. NULL if memory ran out. */
char *tn_pile_borrow(tn_pile *pile, size_t size);
void tn_pile_give_back(tn_pile *pile, char *piece);

/* Goes over pieces of one size, oldest first. */
typedef struct {
    tn_pile_chunk *chunk;
    size_t offset;
} tn_pile_cursor;

static inline tn_pile_cursor tn_pile_start(const tn_pile *pile) {
    return (tn_pile_cursor){TAILQ_FIRST(&pile->chunks), 0};
}

/* Lists up to `most` pieces, and returns how many. */
size_t tn_pile_next(tn_pile_cursor *cursor, size_t size, char **pieces, size_t most);

#endif
