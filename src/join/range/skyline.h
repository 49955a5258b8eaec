/* skyline.h: in a sequence of reaches, finds the nearest earlier one that is at least some floor.
 * Each entry links to the nearest earlier one that reaches further, so the answer is on that chain,
 * and to one further along it, as in a Fenwick tree. A search takes no step where intervals do not
 * overlap, one past a long interval, and logarithmically many where they nest deeply.
 * The entries' owner stores them. They are numbered from 1, and 0 is none. */
#ifndef TN_SKYLINE_H
#define TN_SKYLINE_H

#include "base/common.h"

typedef struct {
    uint32_t further, leap;
    uint32_t depth; /* the length of the chain that starts here */
} tn_skyline_links;

#define TN_SKYLINE_MAX (UINT32_MAX - 1)

/* Gives an entry's links, and compares its reach with the one that `search` is about. */
typedef int tn_skyline_visit(void *search, uint32_t entry, tn_skyline_links *links);

/* The last entry up to `entry` that compares as `least` or more. */
static TN_ALWAYS_INLINE uint32_t tn_skyline_find(tn_skyline_visit *visit, void *search,
                                                 uint32_t entry, int least) {
    tn_skyline_links links, ahead;
    while (entry && visit(search, entry, &links) < least) {
        while (links.leap && links.leap != links.further &&
               visit(search, links.leap, &ahead) < least)
            links = ahead;
        entry = links.further;
    }
    return entry;
}

/* The links of a new entry, whose reach `search` is about. `previous` is 0 to start afresh. */
static TN_ALWAYS_INLINE tn_skyline_links tn_skyline_link(tn_skyline_visit *visit, void *search,
                                                         uint32_t previous) {
    tn_skyline_links ahead = {0};
    uint32_t further = tn_skyline_find(visit, search, previous, 1);
    if (further) visit(search, further, &ahead);
    tn_skyline_links links = {further, further, ahead.depth + 1};
    for (uint32_t span = 1; !(links.depth & span); span *= 2) {
        links.leap = ahead.leap;
        if (links.leap) visit(search, links.leap, &ahead);
    }
    return links;
}

#endif
