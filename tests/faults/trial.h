/* trial.h: one run of a scenario under one fault, through the public interface. */
#ifndef FAULTS_TRIAL_H
#define FAULTS_TRIAL_H

#include "injector.h"
#include "scenarios.h"

#include <stdint.h>

#define MOST_OUTPUTS 8

typedef struct {
    char name[64];
    uint64_t digest;
} output_file;

/* The files that are in the folder and are no inputs, by name. */
typedef struct {
    output_file items[MOST_OUTPUTS];
    size_t count;
} output_files;

typedef struct {
    tenon_status status;
    char message[1024];
    uint64_t printed; /* a digest of standard output */
    bool follows_plan;
    output_files before, after;
    holdings leaked;
    fault_record fault;
} outcome;

/* Takes all files that are now in the current folder for inputs. */
void begin_trials(void);

/* `earlier` names the files that are there before the run, and may be NULL. None is left after it.
 * With `analyzes`, the scenario's plan is checked. */
outcome run_trial(const scenario *what, fault how, const output_files *earlier, bool analyzes);

#endif
