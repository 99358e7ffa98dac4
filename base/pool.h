/* Parsing and other slow work must not block an event loop, so worker threads run it. A job cannot be
 * interrupted, so a long one would hold up all that wait for its thread. Therefore each kind of work is sure
 * of a thread of its own, and the kernel divides the processors among them.
 *
 * Within a queue, owners take turns (turns.h).
 *
 * The caller embeds each job in a struct of its own, and bounds how many there are. Any thread may submit. */
#pragma once

#include "base/turns.h"

#include <stdbool.h>

/* Queues that stand together share their threads, and the first goes first. */
enum pool_queue {
    POOL_BRIEF,  /* only for pool_offer() */
    POOL_URGENT, /* a client is waiting */

    POOL_BACKGROUND, /* searches, lists and backups */

    POOL_SMALL_FEED,

    POOL_LARGE_FEED,
    POOL_SLOW_FEED, /* imports, and feeds that were slow before */

    POOL_QUEUES,
};

struct pool_job {
    void (*run)(struct pool_job *job);
    uint64_t owner; /* whom the work is charged to; 0 for the server itself */

    struct turn turn;
};

/* `processors` counts as at least two. Urgent work may use as many threads, and each other kind one fewer. */
struct pool *pool_start(size_t processors);
void pool_submit(struct pool *pool, enum pool_queue queue, struct pool_job *job);

/* Offers a job so brief that the caller could run it itself. The pool takes it only if a worker can start it
 * at once; on false, the caller must run it. */
bool pool_offer(struct pool *pool, struct pool_job *job);

/* Runs what is queued, then frees the pool. */
void pool_stop(struct pool *pool);
