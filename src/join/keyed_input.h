/* keyed_input.h: one side of a join, with its keys encoded and its rows numbered. */
#ifndef TN_KEYED_INPUT_H
#define TN_KEYED_INPUT_H

#include "join/hot_keys.h"
#include "join/join.h"

typedef struct {
    size_t morsels;
    uint64_t most_rows; /* in one morsel */
    bool has_null_key;
} tn_input_extent;

typedef struct {
    tn_operator op;
    const tn_join_spec *spec;
    tn_side side;
    tn_input_extent *extent; /* estimated until a run has ended */
    tn_hot_keys *hot_keys;   /* if not NULL, is shown every key */
} tn_keyed_input;

tn_keyed_input tn_keyed_input_of(const tn_join_spec *spec, tn_side side, tn_input_extent *extent);

/* The position that `fraction` of an input's rows lie below, roughly. */
uint64_t tn_position_at(tn_input_extent extent, double fraction);

#endif
