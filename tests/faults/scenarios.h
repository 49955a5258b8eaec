/* scenarios.h: the commands that are run under faults. */
#ifndef FAULTS_SCENARIOS_H
#define FAULTS_SCENARIOS_H

#include "tenon.h"

typedef struct {
    const char *name;
    /* Words as on a command line, but a value follows "=", and a word ends only at " --". An input
     * is --input=PATH, or --stream=PATH or --frame=PATH for Arrow data that is read or held. Unless
     * told otherwise it has one thread. */
    const char *command;
    const char *plan;    /* text that --analyze gives if the scenario does what its name says */
    const char *piped;   /* the file that is sent to standard input */
    const char *meddled; /* an input that is changed during the run */
    tenon_status status;
    bool is_unordered, gives_stream, lacks_unnamed_files;
    bool has_new_outputs; /* otherwise each has an earlier file in its place */
} scenario;

/* The last has no name. */
extern const scenario scenarios[];

#endif
