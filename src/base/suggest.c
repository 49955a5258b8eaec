#include "base/suggest.h"

#include <ctype.h>

#define LONGEST_COMPARED 128

/* Letters added, dropped, changed or swapped with a neighbour, ignoring case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    uint8_t table[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t k = 0; k <= b_size; k++) {
            size_t best = i + k;
            if (i && k) {
                bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[k - 1]);
                best = tn_min(table[i - 1][k - 1] + differ,
                              tn_min(table[i - 1][k], table[i][k - 1]) + 1);
            }
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                best = tn_min(best, table[i - 2][k - 2] + 1U);
            table[i][k] = (uint8_t)best;
        }
    }
    return table[a_size][b_size];
}

tn_suggestion tn_suggestion_for(const char *typed) {
    return (tn_suggestion){.typed = typed, .distance = SIZE_MAX};
}

void tn_suggest(tn_suggestion *suggestion, const char *name) {
    size_t typed_size = strnlen(suggestion->typed, LONGEST_COMPARED),
           size = strnlen(name, LONGEST_COMPARED);
    size_t distance = edit_distance(suggestion->typed, typed_size, name, size);
    bool is_near = 2 * distance <= tn_max(typed_size, size) ||
                   (typed_size > 1 && strcasestr(name, suggestion->typed));
    if (!is_near || distance >= suggestion->distance) return;
    suggestion->name = name;
    suggestion->distance = distance;
}
