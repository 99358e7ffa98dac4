/* Some changes touch more records than one transaction should, since every other write would wait for it. A
 * background job spreads such a change over many, as a series of small steps. The command that adds it takes
 * the first of them, which in most stores are all. The rest is stored, so it survives a crash, and the
 * housekeeper submits one job_command after another until it is done. */
#pragma once

#include "storage/command.h"
#include "storage/tree.h"

enum {
    JOB_STEPS = 1000, /* in one command */
};

struct job {
    struct key next_key;  /* for job_next_row() */
    uint64_t prefix_size; /* its rows end where keys stop sharing this much with `next_key` */
    uint64_t argument;    /* for the type's own use */
    uint64_t extra_steps; /* a step that took longer adds what it was worth; not stored */
};

struct job_type {
    /* Does about one record's worth of work, inside a command. False if none was left. */
    bool (*step)(struct txn *txn, struct job *job);
};

/* For a job that visits the rows of one tree under its prefix: gives the number that the next key ends with.
 */
bool job_next_row(struct txn *txn, struct job *job, const struct tree *tree, uint64_t *id);

bool jobs_are_waiting(struct txn *txn);

/* Goes on with the oldest job. Gives as `id` the oldest one that is then left, or 0. */
struct job_command {
    uint64_t steps;
};

extern const struct command_type job_command_type;

/* Inside a command. Save the records that you have changed before calling this: the first steps run at once,
 * and load them from the store. Returns 0 if they were all, and else the job's id, which is above all
 * others'. */
uint64_t jobs_add(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument);

/* The same for a job that must not begin before all earlier ones have ended. */
void jobs_queue(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument);
