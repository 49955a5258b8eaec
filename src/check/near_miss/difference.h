/* difference.h: the ways in which two keys may differ that people take for the same. */
#ifndef TN_DIFFERENCE_H
#define TN_DIFFERENCE_H

#include "base/text.h"

#define TN_LONGEST_COMPARED 256

/* Keys are followed by slack, and no longer than TN_LONGEST_COMPARED. */

/* Equal for keys that differ only in those ways, and seldom for others. */
uint64_t tn_loose_hash(tn_text key, uint64_t seed);

/* A bit for each mark that one way of spelling keys has and another may lack: capitals, a leading
 * zero, a point and so on. */
#define TN_TRAIT_COUNT 9
unsigned tn_traits_of(tn_text key);

/* A set of those ways. */
typedef unsigned tn_differences;

/* Adds the fewest ways that account for the difference of two keys under `matching`. False if none
 * do. */
bool tn_find_differences(tn_text a, tn_text b, unsigned matching, tn_differences *found);

/* What follows "differ only in": the ways, and what would join the keys. */
tn_phrase tn_differences_text(tn_differences differences, unsigned matching);

#endif
