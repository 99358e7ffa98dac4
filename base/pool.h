/* Parsing and other slow work must not block an event loop, so worker threads run it, by priority. The
 * caller embeds each job in a struct of its own, and bounds how many there are. Any thread may submit. */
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

/* Offers a job so brief that the caller could run it itself. The pool takes it only if a worker can start it
 * at once; on false, the caller must run it. */
bool pool_offer(struct pool *pool, struct pool_job *job);

/* Runs what is queued, then frees the pool. */
void pool_stop(struct pool *pool);
