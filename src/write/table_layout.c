#include "write/table_layout.h"

#define GAP 3        /* " | " */
#define NARROWEST 10 /* a column is left out rather than cut to less */

static size_t total_width(const size_t *widths, size_t count, size_t most_each) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (widths[i]) total += tn_min(widths[i], most_each) + GAP;
    return total - GAP;
}

/* Keeps columns from both ends in turn, and always the first. */
static size_t leave_out_middle(size_t *widths, size_t count, size_t room) {
    size_t front = 1, back = count, used = tn_min(*widths, NARROWEST);
    while (front < back) {
        bool from_back = count - back < front;
        used += tn_min(widths[from_back ? back - 1 : front], NARROWEST) + GAP;
        if (used > room) break;
        back -= from_back;
        front += !from_back;
    }
    memset(widths + front, 0, (back - front) * sizeof *widths);
    return count - (back - front);
}

size_t tn_fit_columns(size_t *widths, size_t count, size_t room) {
    size_t kept = count;
    if (count > 1 && total_width(widths, count, NARROWEST) > room) {
        room -= tn_min(room, 1 + GAP);
        kept = leave_out_middle(widths, count, room);
    }
    size_t most = 1;
    while (most < room && total_width(widths, count, most + 1) <= room) most++;
    for (size_t i = 0; i < count; i++) widths[i] = tn_min(widths[i], most);
    return kept;
}
