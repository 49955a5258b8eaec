/* inputs.h: the files that the scenarios read, in the current folder. */
#ifndef FAULTS_INPUTS_H
#define FAULTS_INPUTS_H

#include "base/common.h"

#include <stdio.h>
#include <stdlib.h>

/* For what the test itself needs. */
#define REQUIRE(test)                                                                              \
    do {                                                                                           \
        if (test) break;                                                                           \
        fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #test);                         \
        abort();                                                                                   \
    } while (0)

void make_inputs(void);

/* Gives the file `name` the index that make_inputs gave it, if any. */
void renew_index(const char *name);

/* The caller frees the bytes. They are NULL if there is no such file. */
tn_text read_file(const char *name);

/* In place, and dated long ago, so that any later change gives the file another time. */
void write_file(const char *name, tn_text text);

#endif
