#include "write/glyphs.h"

#include "base/text.h"
#include "base/utf8.h"

#ifdef TN_WITH_UNICODE
#include <utf8proc.h>
#endif

typedef struct {
    char bytes[12];
    size_t size, width;
} glyph;

static glyph spelled_out(uint8_t byte) {
    glyph shown;
    shown.size = shown.width = (size_t)snprintf(shown.bytes, sizeof shown.bytes, "\\x%02x", byte);
    return shown;
}

static glyph glyph_of(tn_text character) {
    glyph shown = {.width = 1};
    shown.size = (size_t)(tn_escape(shown.bytes, character, false) - shown.bytes);
    if (shown.size > character.size) shown.width = shown.size;
#ifdef TN_WITH_UNICODE
    if (shown.size == 1 || shown.size > character.size) return shown;
    utf8proc_int32_t code;
    utf8proc_iterate((const uint8_t *)character.data, (utf8proc_ssize_t)character.size, &code);
    const utf8proc_property_t *about = utf8proc_get_property(code);
    /* Terminals give a spacing mark a column, and none to the later parts of a Hangul syllable. */
    bool joins_syllable =
        about->boundclass == UTF8PROC_BOUNDCLASS_V || about->boundclass == UTF8PROC_BOUNDCLASS_T;
    shown.width = about->category == UTF8PROC_CATEGORY_MC ? 1
                  : joins_syllable                        ? 0
                                                          : about->charwidth;
#endif
    return shown;
}

static glyph take_glyph(tn_csv_field *cell) {
    const char first = *cell->text.data;
    const size_t size = tn_utf8_character_size(cell->text);
    glyph shown = size ? glyph_of((tn_text){cell->text.data, size}) : spelled_out((uint8_t)first);
    cell->text = tn_text_after(cell->text, cell->escaped && first == '"' ? 2 : tn_max(size, 1));
    return shown;
}

static bool is_plain(tn_csv_field cell) {
    bool plain = !cell.escaped;
    for (size_t i = 0; i < cell.text.size; i++)
        plain &= cell.text.data[i] >= ' ' && cell.text.data[i] <= '~';
    return plain;
}

size_t tn_shown_width(tn_csv_field cell) {
    if (is_plain(cell)) return cell.text.size;
    size_t width = 0;
    while (cell.text.size) width += take_glyph(&cell).width;
    return width;
}

size_t tn_show_cell(FILE *out, tn_csv_field cell, size_t width) {
    if (cell.text.size <= width && is_plain(cell))
        return fwrite_unlocked(cell.text.data, 1, cell.text.size, out), cell.text.size;
    const bool is_cut = tn_shown_width(cell) > width;
    size_t taken = is_cut;
    while (cell.text.size) {
        glyph shown = take_glyph(&cell);
        if (taken + shown.width > width) break;
        fwrite_unlocked(shown.bytes, 1, shown.size, out);
        taken += shown.width;
    }
    if (is_cut) fputs_unlocked("…", out);
    return taken;
}
