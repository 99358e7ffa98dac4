#include "base/pool.h"

#include "base/memory.h"
#include "base/thread.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    BRIEF_JOBS_PER_WORKER = 4,
};

/* A kind of work that is sure of one thread. */
enum share {
    SHARE_URGENT,
    SHARE_BACKGROUND,
    SHARE_SMALL_FEEDS,
    SHARE_LARGE_FEEDS,
    SHARES,
};

static const enum share share_of[POOL_QUEUES] = {
    [POOL_BRIEF] = SHARE_URGENT,           [POOL_URGENT] = SHARE_URGENT,
    [POOL_BACKGROUND] = SHARE_BACKGROUND,  [POOL_SMALL_FEED] = SHARE_SMALL_FEEDS,
    [POOL_LARGE_FEED] = SHARE_LARGE_FEEDS, [POOL_SLOW_FEED] = SHARE_LARGE_FEEDS,
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct turns queues[POOL_QUEUES];
    size_t running[POOL_QUEUES];
    bool stopping;
    bool waking;            /* a worker is on its way to the queues, and will wake the next if need be */
    atomic_uint signallers; /* threads that have unlocked, and are still to signal */
    size_t processors, worker_count;
    pthread_t workers[];
};

/* The queue whose share has the fewest threads, of those that may have another; POOL_QUEUES if there is none.
 */
static enum pool_queue next_queue(const struct pool *pool)
{
    size_t running[SHARES] = {0}, spoken_for = 0;
    for (size_t queue = 0; queue < POOL_QUEUES; queue++)
        running[share_of[queue]] += pool->running[queue];
    for (size_t share = 0; share < SHARES; share++)
        spoken_for += GREATER(running[share], 1);

    enum pool_queue best = POOL_QUEUES;
    for (enum pool_queue queue = 0; queue < POOL_QUEUES; queue++) {
        size_t has = running[share_of[queue]];
        size_t most = share_of[queue] == SHARE_URGENT ? pool->processors : pool->processors - 1;
        bool may_run = pool->queues[queue].count && (!has || (has < most && spoken_for < pool->worker_count));
        if (may_run && (best == POOL_QUEUES || has < running[share_of[best]]))
            best = queue;
    }
    return best;
}

/* Waking a thread is costly beside a small job. So one is woken only if it will find work, and not under the
 * lock, where it would at once sleep again. */
static void unlock_and_wake(struct pool *pool)
{
    bool wake = !pool->waking && next_queue(pool) != POOL_QUEUES;
    if (wake) {
        pool->waking = true;
        pool->signallers++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (wake) {
        pthread_cond_signal(&pool->changed);
        pool->signallers--;
    }
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        pool->waking = false;
        enum pool_queue queue = next_queue(pool);
        if (queue == POOL_QUEUES) {
            if (pool->stopping)
                break;
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        struct pool_job *job = CONTAINER_OF(turns_first(&pool->queues[queue]), struct pool_job, turn);
        turns_remove(&pool->queues[queue], &job->turn);
        pool->running[queue]++;
        unlock_and_wake(pool);
        job->run(job);
        pthread_mutex_lock(&pool->lock);
        pool->running[queue]--;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_start(size_t processors)
{
    processors = GREATER(processors, 2);
    size_t workers = SHARES + processors - 1;
    struct pool *pool = memory_zeroed(sizeof *pool + workers * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (size_t queue = 0; queue < POOL_QUEUES; queue++)
        turns_init(&pool->queues[queue]);
    pool->processors = processors;
    pool->worker_count = workers;
    for (size_t i = 0; i < workers; i++)
        pool->workers[i] = thread_start("worker", work, pool);
    return pool;
}

void pool_submit(struct pool *pool, enum pool_queue queue, struct pool_job *job)
{
    pthread_mutex_lock(&pool->lock);
    turns_add(&pool->queues[queue], &job->turn, job->owner);
    unlock_and_wake(pool);
}

bool pool_offer(struct pool *pool, struct pool_job *job)
{
    pthread_mutex_lock(&pool->lock);
    size_t spare = pool->processors;
    for (size_t queue = POOL_URGENT; queue < POOL_QUEUES; queue++)
        spare -= LESSER(spare, pool->running[queue]);
    bool taken =
        !pool->queues[POOL_URGENT].count && pool->queues[POOL_BRIEF].count < spare * BRIEF_JOBS_PER_WORKER;
    if (taken)
        turns_add(&pool->queues[POOL_BRIEF], &job->turn, job->owner);
    unlock_and_wake(pool);
    return taken;
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    while (pool->signallers)
        sched_yield();
    for (size_t queue = 0; queue < POOL_QUEUES; queue++)
        turns_free(&pool->queues[queue]);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
