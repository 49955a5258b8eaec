#include "value/unicode.h"

#ifdef TN_WITH_UNICODE

#include <stdatomic.h>
#include <utf8proc.h>

static bool is_ascii(tn_text text) {
    char seen = 0;
    for (size_t i = 0; i < text.size; i++) seen = (char)(seen | text.data[i]);
    return !(seen & 0x80);
}

/* The size of the first character, or 0 if the text does not start with one. */
static size_t decode(tn_text text, int32_t *character) {
    ssize_t size = utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.size, character);
    return size > 0 ? (size_t)size : 0;
}

/* False if the text is not UTF-8. */
static bool normalise(tn_text text, utf8proc_option_t options, char *room, tn_text *form) {
    options |= UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    int32_t *characters = (void *)(room + -(uintptr_t)room % sizeof(int32_t));
    const ssize_t most = 2 * (ssize_t)text.size; /* no character becomes more than two a byte */
    ssize_t size = utf8proc_decompose((const uint8_t *)text.data, (ssize_t)text.size, characters,
                                      most, options);
    if (size < 0 || size > most || (size = utf8proc_reencode(characters, size, options)) < 0)
        return false;
    *form = (tn_text){memmove(room, characters, (size_t)size), (size_t)size};
    return true;
}

tn_text tn_composed(tn_text text, char *room) {
    if (!is_ascii(text)) normalise(text, 0, room, &text);
    return text;
}

/* Most characters fold alike wherever they stand, so what utf8proc says of each is kept: up to
 * three bytes, and above them their number. */
enum { NOT_YET_FOLDED, FOLDS_WITH_NEIGHBOURS };

static uint32_t fold_alone(int32_t character, tn_text spelling) {
    const utf8proc_category_t category = utf8proc_category(character);
    const bool is_hangul_letter = character >= 0x1100 && character < 0x1200;
    char room[64];
    tn_text form;
    if ((category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
        is_hangul_letter || !normalise(spelling, UTF8PROC_CASEFOLD, room, &form) || form.size > 3)
        return FOLDS_WITH_NEIGHBOURS;
    uint32_t bytes = 0;
    memcpy(&bytes, form.data, form.size);
    return bytes | (uint32_t)form.size << 24;
}

/* Folds text whose ASCII is in lower case already. False if it has to be folded as a whole. */
static bool fold_one_by_one(tn_text text, char *room, tn_text *form) {
    char *to = room;
    static _Atomic uint32_t folds[0x10000];
    while (text.size) {
        if (!(*text.data & 0x80)) {
            *to++ = *text.data;
            text = tn_text_after(text, 1);
            continue;
        }
        int32_t character;
        const size_t size = decode(text, &character);
        if (!size || (size_t)character >= TN_COUNT(folds)) return false;
        uint32_t fold = atomic_load_explicit(&folds[character], memory_order_relaxed);
        if (fold == NOT_YET_FOLDED) {
            fold = fold_alone(character, (tn_text){text.data, size});
            atomic_store_explicit(&folds[character], fold, memory_order_relaxed);
        }
        if (fold == FOLDS_WITH_NEIGHBOURS) return false;
        tn_store32(to, fold);
        to += fold >> 24;
        text = tn_text_after(text, size);
    }
    *form = (tn_text){room, (size_t)(to - room)};
    return true;
}

tn_text tn_folded(tn_text text, char *room) {
    char *lowered = room + 2 * text.size + 8; /* past what folding one by one may write */
    tn_fold_ascii(text, lowered);
    tn_text form = {room, text.size};
    if (!fold_one_by_one((tn_text){lowered, text.size}, room, &form) &&
        !normalise(text, UTF8PROC_CASEFOLD, room, &form))
        tn_fold_ascii(text, room);
    return form;
}

static bool is_space(int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

static bool is_unseen(int32_t character) {
    const utf8proc_property_t *about = utf8proc_get_property(character);
    return about->ignorable || about->category == UTF8PROC_CATEGORY_CC;
}

#else

static size_t decode(tn_text text, int32_t *character) {
    *character = (uint8_t)*text.data;
    return *character < 0x80;
}

tn_text tn_composed(tn_text text, char *room) {
    (void)room;
    return text;
}

tn_text tn_folded(tn_text text, char *room) {
    tn_fold_ascii(text, room);
    return (tn_text){room, text.size};
}

static bool is_space(int32_t character) { return character == ' '; }
static bool is_unseen(int32_t character) { return character < ' ' || character == 0x7f; }

#endif

size_t tn_invisible_at(tn_text text, int32_t *character) {
    if (*text.data >= ' ' && *text.data <= '~') return 0;
    const size_t size = decode(text, character);
    return size && (is_space(*character) || is_unseen(*character)) ? size : 0;
}

tn_text tn_visible(tn_text text, char *room) {
    char *to = room;
    for (bool after_space = false; text.size;) {
        int32_t character = ' ';
        const size_t size = *text.data == ' ' ? 1 : tn_invisible_at(text, &character);
        if (size) {
            after_space |= is_space(character) || (character >= '\t' && character <= '\r');
        } else {
            if (after_space && to > room) *to++ = ' ';
            *to++ = *text.data;
            after_space = false;
        }
        text = tn_text_after(text, tn_max(size, 1));
    }
    return (tn_text){room, (size_t)(to - room)};
}
