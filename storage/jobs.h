/* Some changes touch more records than one transaction should, since every other write would wait for it. A
 * background job spreads such a change over many: it visits the rows of one tree under a prefix, in steps.
 * The command that adds it does the first step, which in most stores is all of it. The rest is stored, so it
 * survives a crash, and the housekeeper submits one job_command after another until it is done. */
#pragma once

#include "storage/command.h"

enum {
    JOB_STEP = 1000, /* rows */
};

struct job {
    const struct job_type *type;
    struct bytes next_key; /* where the next step starts */
    uint64_t prefix_size;  /* the job ends where keys stop sharing this much with `next_key` */
    uint64_t argument;     /* for the type's own use */
};

struct job_type {
    /* The tree whose rows the job visits. */
    const struct tree *(*tree)(const struct job *job);
    /* Called inside a command for each row. `id` is the number that the row's key ends with. */
    void (*visit)(struct txn *txn, const struct job *job, uint64_t id);
};

bool jobs_are_waiting(struct txn *txn);

/* One step of the oldest job. */
struct job_command {
    uint64_t rows;
};

extern const struct command_type job_command_type;

/* Inside a command. Save the records that you have changed before calling this: the first step runs at once,
 * and loads them from the store. */
void jobs_add(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument);
