/* codes.h: dictionary columns that cross to and from a data frame library as their bare codes.
 * Polars looks up each row's text when it exports or imports a dictionary, which takes longer than
 * a join. So an input's codes are given their dictionaries here, and the library sees the usual
 * types. A result's column loses its dictionary again only if all its arrays still have that very
 * one. */
#ifndef TENON_PYTHON_CODES_H
#define TENON_PYTHON_CODES_H

#include "tenon_arrow.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct coded_table coded_table;

/* A table of `width` columns, with the schema of `model` and the arrays of `codes`. It takes both
 * over, and has one holder. NULL if memory ran out. */
coded_table *coded_table_new(struct ArrowArrayStream *model, struct ArrowArrayStream *codes,
                             size_t width);
void coded_table_release(coded_table *self);

/* Takes the first array of `entries`. False if there is none, or it is empty. */
bool coded_table_set_dictionary(coded_table *self, size_t column, struct ArrowArrayStream *entries);

/* Holds the table. It is for the library only, and can be asked for once. */
struct ArrowArrayStream coded_table_stream(coded_table *self);

/* Which of the table's columns has the dictionary that `column` has in all the chunks; or -1. */
ptrdiff_t coded_table_find(const coded_table *self, const struct ArrowArray *chunks, size_t count,
                           size_t column);

/* These make a dictionary column of the library's own into one of its indices. */
void strip_array(struct ArrowArray *column);
void strip_schema(struct ArrowSchema *column);

#endif
