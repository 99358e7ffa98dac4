/* Worker threads for what is too slow for an event loop. A job lives inside the work that it belongs to,
 * whose owner bounds how many there are. Any thread may submit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

enum pool_lane {
    POOL_BRIEF,      /* only for pool_offer() */
    POOL_URGENT,     /* a client is waiting */
    POOL_BACKGROUND, /* never takes the last free worker */
    POOL_LANES,
};

struct pool_job {
    void (*run)(struct pool_job *job);
    STAILQ_ENTRY(pool_job) queue;
};

/* At least two workers. */
struct pool *pool_start(size_t workers);
void pool_submit(struct pool *pool, enum pool_lane lane, struct pool_job *job);

/* For a job so brief that the caller could run it itself, as it must if this returns false. The pool takes it
 * only if a worker will get to it at once. */
bool pool_offer(struct pool *pool, struct pool_job *job);

/* Runs what is queued, then frees the pool. */
void pool_stop(struct pool *pool);
