/* Who does which work. Members are known from their heartbeats in the stream, so all nodes that have applied
 * the same messages agree; and each name goes to the member that hashes highest with it (rendezvous hashing),
 * so a member that comes or goes moves only its own share. */
#include "cluster/node.h"

#include "base/memory.h"

#include <stdlib.h>

/* Others learn of a new worker a moment after it does itself. */
#define HANDOVER (SECOND / 4)

static int64_t stream_time(const struct member *members, size_t count)
{
    int64_t latest = 0;
    for (size_t i = 0; i < count; i++)
        latest = GREATER(latest, members[i].seen_at);
    return latest;
}

static bool is_worker(const struct member *member, int64_t now)
{
    return member->header.ready && member_is_alive(member, now);
}

bool membership_keeps_up(const struct cluster *cluster)
{
    return cluster->echo_sent_at && clock_steady() - cluster->echo_sent_at < ECHO_TIMEOUT;
}

void membership_refresh(struct cluster *cluster, int64_t echo_sent_at)
{
    struct txn *txn = store_read(cluster->store);
    size_t count, worker_count = 0;
    const struct member *members = members_get(txn, &count);
    uint64_t *workers = memory_zeroed(count * sizeof *workers);
    int64_t now = stream_time(members, count), ready_for = -1;
    for (size_t i = 0; i < count; i++)
        if (is_worker(&members[i], now)) {
            workers[worker_count++] = members[i].header.run;
            ready_for = members[i].header.run == cluster->run ? now - members[i].ready_since : ready_for;
        }
    txn_end(txn);

    pthread_mutex_lock(&cluster->lock);
    bool was_working = cluster->working && membership_keeps_up(cluster);
    cluster->echo_sent_at = GREATER(cluster->echo_sent_at, echo_sent_at);
    bool working = membership_keeps_up(cluster) && cluster->startup_state == STARTUP_APPLIED &&
                   ready_for >= (worker_count > 1 && !was_working ? HANDOVER : 0);
    bool changed = working != was_working || worker_count != cluster->worker_count ||
                   (worker_count && memcmp(workers, cluster->workers, worker_count * sizeof *workers) != 0);
    free(cluster->workers);
    cluster->workers = workers;
    cluster->worker_count = worker_count;
    cluster->working = working;
    pthread_mutex_unlock(&cluster->lock);

    if (changed && (working || was_working))
        log_info(cluster->store->log, working ? "sharing the work" : "giving up the work",
                 LOG_NUMBER("workers", worker_count));
    if (changed) {
        wakeup_signal(&cluster->joined_wakeup);
        writer_announce(cluster->store->writer, CHANGED_OWNERS, NULL);
    }
}

void membership_withdraw(struct cluster *cluster)
{
    pthread_mutex_lock(&cluster->lock);
    cluster->echo_sent_at = 0;
    pthread_mutex_unlock(&cluster->lock);
}

bool membership_owns(struct replicator *replicator, struct bytes name)
{
    struct cluster *cluster = CONTAINER_OF(replicator, struct cluster, replicator);
    uint64_t own_score = bytes_hash(name, cluster->run);
    pthread_mutex_lock(&cluster->lock);
    bool owns = cluster->working && membership_keeps_up(cluster);
    for (size_t i = 0; i < cluster->worker_count && owns; i++)
        owns = bytes_hash(name, cluster->workers[i]) <= own_score;
    pthread_mutex_unlock(&cluster->lock);
    return owns;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct member_status *)left)->name, ((const struct member_status *)right)->name);
}

/* A node that was killed and is back has two runs for a few seconds. */
static bool is_superseded(const struct member *member, const struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (string_equal(members[i].header.name, member->header.name) &&
            members[i].ready_since > member->seen_at + HEARTBEAT_INTERVAL / 20)
            return true;
    return false;
}

struct cluster_status cluster_status(struct cluster *cluster, struct txn *txn)
{
    struct error ignored;
    size_t count;
    const struct member *members = members_get(txn, &count);
    uint64_t position = position_get(txn).sequence, known_last = cluster->known_last;
    struct cluster_status status = {
        .node = cluster->options->node,
        .quorum = cluster_can_write(cluster, &ignored),
        .position = position,
        .lag = known_last > position ? known_last - position : 0,
        .copies = cluster->copies,
        .members = ARENA_NEW(txn_arena(txn), struct member_status, count),
    };
    int64_t now = stream_time(members, count);
    for (const struct member *member = members; member < members + count; member++) {
        if (!member->header.heartbeat || is_superseded(member, members, count))
            continue;
        bool self = member->header.run == cluster->run, alive = member_is_alive(member, now);
        uint64_t end = alive ? member->sequence - 1 : position;
        status.members[status.member_count++] = (struct member_status){
            .name = member->header.name,
            .self = self,
            .alive = alive,
            .working = is_worker(member, now),
            .lag = self ? status.lag : end - LESSER(end, member->header.position),
            .seen_at = member->seen_at,
        };
    }
    qsort(status.members, status.member_count, sizeof *status.members, by_name);
    return status;
}
