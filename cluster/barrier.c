/* A read must see what any node has acknowledged. All readers that are waiting share one question to the
 * stream's leader: where does it end? */
#include "cluster/node.h"

#define CATCH_UP_TIMEOUT (3 * SECOND)

void cluster_catch_up(struct cluster *cluster, struct catch_up *catch_up)
{
    pthread_mutex_lock(&cluster->lock);
    bool askable = !cluster->write_error.code && !cluster->stopping;
    if (askable)
        STAILQ_INSERT_TAIL(&cluster->catch_ups, catch_up, link);
    pthread_mutex_unlock(&cluster->lock);
    if (askable)
        wakeup_signal(&cluster->barrier_wakeup);
    else
        catch_up->done(catch_up, FRESHNESS_UNKNOWN);
}

static enum freshness catch_up_with_leader(struct cluster *cluster)
{
    struct stream_bounds bounds;
    struct error error;
    if (cluster->stopping || !cluster->following || !nats_stream_bounds(&cluster->nats, &bounds, &error))
        return FRESHNESS_UNKNOWN;
    int64_t deadline = clock_steady() + CATCH_UP_TIMEOUT;
    while (cluster->applied < bounds.last)
        if (clock_steady() >= deadline || !wakeup_wait(&cluster->applied_wakeup, deadline - clock_steady()))
            return FRESHNESS_BEHIND;
    return FRESHNESS_CURRENT;
}

void *barrier_run(void *argument)
{
    struct cluster *cluster = argument;
    for (bool open = true; open;) {
        open = wakeup_wait(&cluster->barrier_wakeup, DAY);
        struct catch_ups waiting = STAILQ_HEAD_INITIALIZER(waiting);
        pthread_mutex_lock(&cluster->lock);
        STAILQ_CONCAT(&waiting, &cluster->catch_ups);
        pthread_mutex_unlock(&cluster->lock);
        if (STAILQ_EMPTY(&waiting))
            continue;
        enum freshness freshness = catch_up_with_leader(cluster);
        for (struct catch_up *catch_up = STAILQ_FIRST(&waiting), *next; catch_up; catch_up = next) {
            next = STAILQ_NEXT(catch_up, link);
            catch_up->done(catch_up, freshness);
        }
    }
    cluster->nats.nats_ReleaseThreadMemory();
    return NULL;
}
