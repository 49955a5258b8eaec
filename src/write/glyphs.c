#include "write/glyphs.h"

#include "base/text.h"
#include "base/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

typedef struct {
    char bytes[TN_ESCAPE_GROWTH * 3];
    size_t size, width;
} glyph;

static locale_t utf8;

static void load_locale(void) { utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL); }

/* wcwidth is what terminals go by. It needs a locale, and the program's own is left alone. */
static size_t columns_of(uint32_t code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    locale_t before = uselocale(utf8);
    int columns = wcwidth((wchar_t)code);
    uselocale(before);
    return columns < 0 ? 1 : (size_t)columns;
}

/* A byte that is not UTF-8 comes as a character of size 0. */
static glyph glyph_of(tn_text character) {
    glyph shown;
    const char *end = character.size ? tn_escape(shown.bytes, character, false)
                                     : tn_put_byte_escape(shown.bytes, (uint8_t)*character.data);
    shown.width = shown.size = (size_t)(end - shown.bytes);
    if (shown.size == character.size && shown.size > 1)
        shown.width = columns_of(tn_code_point(character));
    return shown;
}

static glyph take_glyph(tn_csv_field *cell) {
    const char first = *cell->text.data;
    const size_t size = tn_utf8_character_size(cell->text);
    glyph shown = glyph_of((tn_text){cell->text.data, size});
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
