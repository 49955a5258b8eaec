/* injector.h: stands between the engine and the system, counts its calls, and spoils one of them.
 * The linker's --wrap sends the calls here, so the engine has no hooks for it. */
#ifndef FAULTS_INJECTOR_H
#define FAULTS_INJECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_CALLS 65536

typedef enum {
    MEMORY_CALLS = 1,  /* heap, mappings, the budget, and each allocation from an arena */
    READ_CALLS = 2,    /* read, pread */
    WRITE_CALLS = 4,   /* write, pwrite, and allotting or flushing a file's space */
    OPEN_CALLS = 8,    /* whatever needs a descriptor */
    NAMING_CALLS = 16, /* link, rename */
    THREAD_CALLS = 32,
    ALL_CALLS = 63
} call_kind;

typedef enum {
    FAIL_ONCE,
    FAIL_FROM_THEN_ON, /* the call, and all later ones of its kind */
    CUT_SHORT,         /* a read or write moves only half of its bytes */
    MEDDLE,            /* `meddle` runs just before the call, which then goes ahead */
} fault_effect;

typedef struct {
    unsigned kinds; /* of the calls that are counted */
    size_t nth;     /* from 1; 0 spoils none */
    fault_effect effect;
    void (*meddle)(void);
    bool lacks_unnamed_files; /* as NFS does */
    uint64_t *sites; /* if not NULL, gets for each call a hash of the functions that led to it */
} fault;

typedef struct {
    size_t calls;
    const char *function; /* that was spoiled; NULL if the nth call never came */
    const char *cause;    /* words that a message about it must hold */
} fault_record;

/* Both are for when no other thread runs. */
void arm(fault next);
fault_record disarm(void);

/* The function that has been spoiled so far, or "nothing". For a signal handler. */
const char *spoiled_function(void);

typedef struct {
    long blocks, mapped_bytes, handles, threads, descriptors;
} holdings;

/* What the process has taken and not given back, whether or not a fault was armed. */
holdings current_holdings(void);

#endif
