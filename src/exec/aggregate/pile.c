#include "exec/aggregate/pile.h"

#define FIRST_CHUNK (4 * TN_KIB)
#define CHUNK_OVERHEAD (sizeof(tn_pile_chunk) + TN_SLACK)

static char *first_piece(tn_pile_chunk *chunk) { return (char *)(chunk + 1); }

void tn_pile_init(tn_context *ctx, tn_pile *pile, size_t largest_chunk) {
    *pile = (tn_pile){.ctx = ctx, .largest_chunk = largest_chunk};
    TAILQ_INIT(&pile->chunks);
}

static tn_pile_chunk *add_chunk(tn_pile *pile, size_t room) {
    tn_buffer buffer = {0};
    if (tn_buffer_reserve(pile->ctx, &buffer, sizeof(tn_pile_chunk) + room) != TN_OK) return NULL;
    tn_pile_chunk *chunk = (tn_pile_chunk *)buffer.data;
    *chunk = (tn_pile_chunk){.capacity = buffer.capacity, .end = first_piece(chunk)};
    TAILQ_INSERT_TAIL(&pile->chunks, chunk, link);
    pile->bytes += chunk->capacity + TN_SLACK;
    return chunk;
}

static void drop_chunk(tn_pile *pile, tn_pile_chunk *chunk) {
    TAILQ_REMOVE(&pile->chunks, chunk, link);
    pile->bytes -= chunk->capacity + TN_SLACK;
    tn_buffer_free(pile->ctx, &(tn_buffer){(char *)chunk, chunk->capacity});
}

static void open_chunk(tn_pile *pile, tn_pile_chunk *chunk) {
    pile->open = chunk;
    pile->room = chunk ? chunk->capacity - sizeof *chunk : 0;
    if (chunk) chunk->end = first_piece(chunk);
}

tn_status tn_pile_extend(tn_pile *pile, size_t size) {
    size_t usual =
        tn_power_of_two_below(tn_clamp(2 * pile->bytes, FIRST_CHUNK, pile->largest_chunk));
    open_chunk(pile, add_chunk(pile, tn_max(usual, size + CHUNK_OVERHEAD) - CHUNK_OVERHEAD));
    return pile->open ? TN_OK : TN_FAILED;
}

static void keep_only(tn_pile *pile, tn_pile_chunk *kept) {
    for (tn_pile_chunk *chunk = TAILQ_FIRST(&pile->chunks), *next; chunk; chunk = next) {
        next = TAILQ_NEXT(chunk, link);
        if (chunk != kept) drop_chunk(pile, chunk);
    }
    open_chunk(pile, kept);
}

void tn_pile_clear(tn_pile *pile) {
    keep_only(pile, pile->open && pile->open->capacity <= pile->largest_chunk ? pile->open : NULL);
}

void tn_pile_free(tn_pile *pile) { keep_only(pile, NULL); }

char *tn_pile_borrow(tn_pile *pile, size_t size) {
    tn_pile_chunk *chunk = add_chunk(pile, size);
    return chunk ? first_piece(chunk) : NULL;
}

void tn_pile_give_back(tn_pile *pile, char *piece) { drop_chunk(pile, (tn_pile_chunk *)piece - 1); }

size_t tn_pile_next(tn_pile_cursor *cursor, size_t size, char **pieces, size_t most) {
    size_t count = 0;
    for (; cursor->chunk; *cursor = (tn_pile_cursor){TAILQ_NEXT(cursor->chunk, link), 0}) {
        char *piece = first_piece(cursor->chunk) + cursor->offset, *end = cursor->chunk->end;
        for (; piece < end && count < most; piece += size) pieces[count++] = piece;
        cursor->offset = (size_t)(piece - first_piece(cursor->chunk));
        if (count == most) break;
    }
    return count;
}
