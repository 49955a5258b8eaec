#include "session/caret.h"

#include "base/text.h"
#include "base/utf8.h"
#include "io/csv/index.h"

#include <inttypes.h>
#include <stdio.h>

#define SHOWN_BEFORE 48
#define SHOWN 72
#define LONGEST_NAME 100

static char *show(char *to, const char *from, const char *end) {
    char line[SHOWN];
    size_t size = (size_t)(end - from);
    for (size_t i = 0; i < size; i++) line[i] = from[i] == '\t' ? ' ' : from[i];
    return tn_escape(to, (tn_text){line, size}, false);
}

static char *show_label(char *to, const char *script, uint64_t line) {
    if (!script) return to + sprintf(to, "LINE %" PRIu64 ": ", line);
    size_t size = strlen(script), cut = size - tn_min(size, LONGEST_NAME);
    to = tn_escape(stpcpy(to, cut ? "..." : ""), (tn_text){script + cut, size - cut}, false);
    return to + sprintf(to, ":%" PRIu64 ": ", line);
}

void tn_caret_draw(tn_caret *caret, const char *script, uint64_t first_line, tn_text statement,
                   size_t at) {
    const char *start = statement.data, *end = start + statement.size;
    while (end > start && tn_csv_is_line_end(end[-1])) end--;
    const char *spot = start + tn_min(at, (size_t)(end - start));
    const char *from = spot, *to = spot;
    while (from > start && !tn_csv_is_line_end(from[-1]) && spot - from < SHOWN_BEFORE) from--;
    while (to < end && !tn_csv_is_line_end(*to) && to - from < SHOWN) to++;
    bool cut_before = from > start && !tn_csv_is_line_end(from[-1]);
    bool cut_after = to < end && !tn_csv_is_line_end(*to);
    while (from < spot && tn_continues_character(*from)) from++;
    while (cut_after && to > spot && tn_continues_character(*to)) to--;

    for (const char *byte = start; byte < spot; byte++) first_line += *byte == '\n';
    char *text = show_label(caret->text, script, first_line);
    text = show(stpcpy(text, cut_before ? "..." : ""), from, spot);
    int column = 0;
    for (const char *byte = caret->text; byte < text; byte++)
        column += !tn_continues_character(*byte);
    text = stpcpy(show(text, spot, to), cut_after ? "...\n" : "\n");
    sprintf(text, "%*s^\n", column, "");
}
