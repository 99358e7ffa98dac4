/* One node of a cluster, for the files of this folder. It has four threads:
 *
 *   publisher  gathers this node's commands into messages and appends them to the stream, with a heartbeat
 *   follower   finds where the store stands in the stream, and hands every later message to the writer
 *   barrier    asks for the stream's end on behalf of readers, and waits for the writer to reach it
 *   donor      sends a copy of the store to a node that the stream can no longer bring up to date
 */
#pragma once

#include "base/clock.h"
#include "cluster/cluster.h"
#include "cluster/message.h"
#include "cluster/nats.h"
#include "storage/writer.h"

#define HEARTBEAT_INTERVAL SECOND

/* A node whose own heartbeat takes longer to come back gives up its work: well before the others take it. */
#define ECHO_TIMEOUT (8 * SECOND)

/* The commands of one message, from when it is sent until the stream brings it back. */
struct batch {
    STAILQ_ENTRY(batch) link;
    uint64_t serial;
    int64_t sent_at; /* steady */
    struct group submissions;
};

/* Of the command that makes this node's settings the cluster's. */
enum policy_state {
    POLICY_UNSENT,
    POLICY_SENT,
    POLICY_APPLIED,
};

struct cluster {
    struct store *store;
    const struct cluster_options *options;
    struct replicator replicator;
    struct nats nats;
    uint64_t run;
    struct digest admin;

    bool started;
    pthread_t publisher, follower, barrier, donor;
    struct wakeup publisher_wakeup, barrier_wakeup, applied_wakeup, joined_wakeup;
    struct wakeup stop_wakeup; /* never rung, only closed: for pauses that end with the node */
    atomic_bool stopping;
    _Atomic enum policy_state policy_state;
    atomic_bool following; /* NATS is connected, and the store fits the stream */
    bool has_followed;     /* the follower's own */
    bool has_missed;       /* likewise: the store lacks a message that another has */
    atomic_uint_fast64_t applied, known_last, copies, copied_size;

    pthread_mutex_t lock; /* guards the rest */
    struct group outbox;
    size_t outbox_length;
    STAILQ_HEAD(, batch) batches;
    uint64_t serial, echoed;
    struct error trouble; /* why nothing can be written; ERROR_NONE if it can */
    struct error refusal; /* why the follower cannot follow; ERROR_NONE if it does */
    STAILQ_HEAD(catch_ups, catch_up) catch_ups;

    int64_t echo_sent_at; /* steady: when the last heartbeat that came back was sent */
    bool working;
    uint64_t *workers; /* the runs that share the work */
    size_t worker_count;
};

bool cluster_can_write(struct cluster *cluster, struct error *error);

/* Sets or clears (NULL) `trouble` or `refusal`, and logs a change. */
void cluster_report(struct cluster *cluster, struct error *state, const struct error *error);

/* Sleeps. False if the node is stopping. */
bool cluster_pause(struct cluster *cluster, int64_t duration);

void *publisher_run(void *argument);
bool publisher_offer(struct replicator *replicator, struct group *group);

/* Founds the cluster on this store, unless another node is quicker. */
bool publisher_found(struct cluster *cluster, uint64_t fingerprint, struct error *error);

/* The stream has brought back a message of this run: moves its waiting submissions, if any, to `group`.
 * Returns when it was sent, or 0. */
int64_t publisher_claim(struct cluster *cluster, uint64_t serial, struct group *group);

/* The store has jumped ahead, so what was sent may never come back. */
void publisher_forget_sent(struct cluster *cluster);

void *follower_run(void *argument);

/* Finds the first message that the store needs, founding the cluster or copying a peer's store if need be. */
bool origin_find(struct cluster *cluster, int64_t trying_since, uint64_t *first, struct error *error);

void *barrier_run(void *argument);

void *donor_run(void *argument);

/* Replaces the store with a peer's. `id` is the cluster that it must be of, or 0 for any. */
bool copy_from_peer(struct cluster *cluster, uint64_t id, struct error *error);

/* After a heartbeat has committed. `echo_sent_at` is not 0 if it was this run's. */
void membership_refresh(struct cluster *cluster, int64_t echo_sent_at);
void membership_withdraw(struct cluster *cluster); /* until this node's next heartbeat comes back */
bool membership_owns(struct replicator *replicator, struct bytes name);

/* Under the lock. */
bool membership_keeps_up(const struct cluster *cluster);
