#include "base/pool.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdlib.h>

enum {
    BRIEF_JOBS_PER_WORKER = 4,
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    STAILQ_HEAD(, pool_job) lanes[POOL_LANES];
    size_t waiting[POOL_LANES], running[POOL_LANES];
    bool stopping;
    size_t worker_count;
    pthread_t workers[];
};

/* POOL_LANES if there is nothing that may run now. */
static enum pool_lane next_lane(const struct pool *pool)
{
    if (pool->waiting[POOL_BRIEF])
        return POOL_BRIEF;
    if (pool->waiting[POOL_URGENT])
        return POOL_URGENT;
    bool spare = pool->running[POOL_BACKGROUND] + 1 < pool->worker_count;
    return spare && pool->waiting[POOL_BACKGROUND] ? POOL_BACKGROUND : POOL_LANES;
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        enum pool_lane lane = next_lane(pool);
        if (lane == POOL_LANES) {
            if (pool->stopping)
                break;
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        struct pool_job *job = STAILQ_FIRST(&pool->lanes[lane]);
        STAILQ_REMOVE_HEAD(&pool->lanes[lane], queue);
        pool->waiting[lane]--;
        pool->running[lane]++;
        pthread_mutex_unlock(&pool->lock);
        job->run(job);
        pthread_mutex_lock(&pool->lock);
        pool->running[lane]--;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_start(size_t workers)
{
    workers = GREATER(workers, 2);
    struct pool *pool = memory_zeroed(sizeof *pool + workers * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (size_t lane = 0; lane < POOL_LANES; lane++)
        STAILQ_INIT(&pool->lanes[lane]);
    pool->worker_count = workers;
    for (size_t i = 0; i < workers; i++)
        pool->workers[i] = thread_start("worker", work, pool);
    return pool;
}

static void enqueue(struct pool *pool, enum pool_lane lane, struct pool_job *job)
{
    STAILQ_INSERT_TAIL(&pool->lanes[lane], job, queue);
    pool->waiting[lane]++;
    pthread_cond_signal(&pool->changed);
}

void pool_submit(struct pool *pool, enum pool_lane lane, struct pool_job *job)
{
    pthread_mutex_lock(&pool->lock);
    enqueue(pool, lane, job);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_offer(struct pool *pool, struct pool_job *job)
{
    pthread_mutex_lock(&pool->lock);
    size_t spare = pool->worker_count - pool->running[POOL_URGENT] - pool->running[POOL_BACKGROUND];
    bool taken = !pool->waiting[POOL_URGENT] && pool->waiting[POOL_BRIEF] < spare * BRIEF_JOBS_PER_WORKER;
    if (taken)
        enqueue(pool, POOL_BRIEF, job);
    pthread_mutex_unlock(&pool->lock);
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
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
