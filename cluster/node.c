#include "cluster/node.h"

#include "base/memory.h"

#include <signal.h>
#include <stdlib.h>

/* How long a start waits for NATS: as a former member, which can serve reads meanwhile, and as a newcomer. */
#define MEMBER_JOIN_TIMEOUT (10 * SECOND)
#define NEWCOMER_JOIN_TIMEOUT (30 * SECOND)

static bool can_write(struct replicator *replicator, struct error *error)
{
    return cluster_can_write(CONTAINER_OF(replicator, struct cluster, replicator), error);
}

struct cluster *cluster_new(struct store *store, const struct cluster_options *options)
{
    struct cluster *cluster = memory_zeroed(sizeof *cluster);
    cluster->store = store;
    cluster->options = options;
    cluster->replicator = (struct replicator){can_write, publisher_offer, membership_owns};
    store->replicator = &cluster->replicator;
    cluster->admin = crypto_sha256(bytes_of(options->admin_token));
    crypto_random(&cluster->run, sizeof cluster->run);
    wakeup_init(&cluster->publisher_wakeup);
    wakeup_init(&cluster->barrier_wakeup);
    wakeup_init(&cluster->applied_wakeup);
    wakeup_init(&cluster->joined_wakeup);
    wakeup_init(&cluster->stop_wakeup);
    pthread_mutex_init(&cluster->lock, NULL);
    STAILQ_INIT(&cluster->outbox);
    STAILQ_INIT(&cluster->batches);
    STAILQ_INIT(&cluster->catch_ups);
    error_set(&cluster->write_error, ERROR_UNAVAILABLE, "this node has not reached its cluster yet");
    return cluster;
}

/* The main thread has the signals blocked, and is the one that waits here. */
static bool is_told_to_stop(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT));
}

/* Waits for as long as the store keeps changing: catching up, or copying a peer's, may take minutes. */
static bool await_joined(struct cluster *cluster, bool was_member, struct error *error)
{
    uint64_t progress = 0;
    for (int64_t moved_at = clock_steady(); !is_told_to_stop();
         wakeup_wait(&cluster->joined_wakeup, SECOND / 10)) {
        pthread_mutex_lock(&cluster->lock);
        bool working = cluster->working;
        *error = cluster->follow_error.code ? cluster->follow_error : cluster->write_error;
        pthread_mutex_unlock(&cluster->lock);
        if (working)
            return true;
        if (error->code && error->code != ERROR_UNAVAILABLE)
            return false;

        if (progress != cluster->applied + cluster->copied_size)
            moved_at = clock_steady();
        progress = cluster->applied + cluster->copied_size;
        if (clock_steady() - moved_at > (was_member ? MEMBER_JOIN_TIMEOUT : NEWCOMER_JOIN_TIMEOUT))
            return was_member ||
                   (!error->code && error_set(error, ERROR_UNAVAILABLE, "the stream has stalled"));
    }
    return error_set(error, ERROR_UNAVAILABLE, "stopped before it had joined the cluster");
}

bool cluster_join(struct cluster *cluster, struct error *error)
{
    if (!nats_open(&cluster->nats, cluster->options, cluster->store->log, error))
        return false;
    struct txn *txn = store_read(cluster->store);
    cluster->applied = position_get(txn).sequence;
    txn_end(txn);

    bool was_member = cluster->applied != 0;
    cluster->started = true;
    cluster->follower = thread_start("follower", follower_run, cluster);
    cluster->publisher = thread_start("publisher", publisher_run, cluster);
    cluster->barrier = thread_start("barrier", barrier_run, cluster);
    cluster->donor = thread_start("donor", donor_run, cluster);
    return await_joined(cluster, was_member, error);
}

void cluster_leave(struct cluster *cluster)
{
    if (!cluster->started)
        return;
    cluster->stopping = true;
    wakeup_close(&cluster->stop_wakeup);
    wakeup_close(&cluster->publisher_wakeup);
    wakeup_close(&cluster->barrier_wakeup);
    wakeup_close(&cluster->applied_wakeup);
    pthread_join(cluster->follower, NULL);
    pthread_join(cluster->publisher, NULL);
    pthread_join(cluster->barrier, NULL);
    pthread_join(cluster->donor, NULL);
}

void cluster_free(struct cluster *cluster)
{
    nats_close(&cluster->nats);
    wakeup_destroy(&cluster->publisher_wakeup);
    wakeup_destroy(&cluster->barrier_wakeup);
    wakeup_destroy(&cluster->applied_wakeup);
    wakeup_destroy(&cluster->joined_wakeup);
    wakeup_destroy(&cluster->stop_wakeup);
    queue_shares_free(&cluster->shares);
    pthread_mutex_destroy(&cluster->lock);
    free(cluster->workers);
    free(cluster);
}

bool cluster_can_write(struct cluster *cluster, struct error *error)
{
    pthread_mutex_lock(&cluster->lock);
    bool able = !cluster->write_error.code && !cluster->stopping;
    if (!able)
        error_set(error, ERROR_UNAVAILABLE, "%s",
                  cluster->stopping ? "this node is stopping" : cluster->write_error.detail);
    pthread_mutex_unlock(&cluster->lock);
    return able;
}

void cluster_set_error(struct cluster *cluster, struct error *state, const struct error *error)
{
    pthread_mutex_lock(&cluster->lock);
    bool changed = state->code != (error ? error->code : ERROR_NONE);
    if (error)
        *state = *error;
    else
        state->code = ERROR_NONE;
    pthread_mutex_unlock(&cluster->lock);

    bool writing = state == &cluster->write_error;
    if (changed && error)
        log_warn(cluster->store->log, writing ? "cannot write to the cluster" : "cannot follow the cluster",
                 LOG_TEXT("error", error->detail));
    else if (changed)
        log_info(cluster->store->log, writing ? "writing to the cluster" : "following the cluster");
}

bool cluster_sleep(struct cluster *cluster, int64_t duration)
{
    return wakeup_wait(&cluster->stop_wakeup, duration);
}
