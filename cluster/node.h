/* The state of one node, which the files of this folder share. A node has four threads:
 *
 *   publisher  gathers this node's commands into messages and appends them to the stream, with a heartbeat
 *   follower   finds where the store stands in the stream, and hands every later message to the writer
 *   barrier    asks for the stream's end on behalf of readers, and waits for the writer to reach it
 *   donor      sends a copy of the store to a node that the stream can no longer bring up to date
 */
#pragma once

#include "base/clock.h"
#include "cluster/cluster.h"
#include "cluster/nats.h"
#include "cluster/stream_message.h"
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

/* How far this run's first command has come. It makes this node's settings the cluster's. */
enum startup_state {
    STARTUP_UNSENT,
    STARTUP_SENT,
    STARTUP_APPLIED,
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
    struct wakeup stop_wakeup; /* never signalled, only closed: for sleeps that end with the node */
    atomic_bool stopping;
    _Atomic enum startup_state startup_state;
    atomic_bool following;                    /* NATS is connected, and the store fits the stream */
    bool has_followed;                        /* only the follower's thread uses this and the next two */
    bool has_missed;                          /* the store lacks a message that a peer has */
    bool has_own_rules;                       /* the stream has had a command of this release */
    atomic_uint_fast64_t applied, known_last; /* sequences: the store's last, and the stream's */
    atomic_uint_fast64_t copies, copied_size; /* of peers' stores that this run has received */

    pthread_mutex_t lock; /* guards the rest */
    struct group outbox;  /* commands that are not in a batch yet */
    size_t outbox_length;
    struct queue_shares shares; /* of the outbox */
    STAILQ_HEAD(, batch) batches;
    uint64_t serial, echoed;   /* of the last message sent, and the last that came back */
    struct error write_error;  /* why nothing can be written; ERROR_NONE if it can */
    struct error follow_error; /* why the follower cannot follow; ERROR_NONE if it does */
    STAILQ_HEAD(catch_ups, catch_up) catch_ups;

    int64_t echo_sent_at; /* steady: when the last heartbeat that came back was sent */
    bool working;         /* it has a share of the work */
    uint64_t *workers;    /* the runs that share the work */
    size_t worker_count;
};

bool cluster_can_write(struct cluster *cluster, struct error *error);

/* Sets or clears (NULL) `write_error` or `follow_error`, and logs a change. */
void cluster_set_error(struct cluster *cluster, struct error *state, const struct error *error);

/* Sleeps. False if the node is stopping. */
bool cluster_sleep(struct cluster *cluster, int64_t duration);

void *publisher_run(void *argument);
bool publisher_offer(struct replicator *replicator, struct group *group);

/* Founds the cluster on this store, unless another node is quicker. */
bool publisher_found_cluster(struct cluster *cluster, uint64_t fingerprint, struct error *error);

/* The stream has brought back a message of this run: moves its waiting submissions, if any, to `group`.
 * Returns when it was sent, or 0. */
int64_t publisher_claim(struct cluster *cluster, uint64_t serial, struct group *group);

/* The store has jumped ahead, so what was sent may never come back. */
void publisher_forget_sent(struct cluster *cluster);

void *follower_run(void *argument);

/* Finds the first message that the store needs, founding the cluster or copying a peer's store if need be. */
bool resume_point_find(struct cluster *cluster, int64_t trying_since, uint64_t *first, struct error *error);

void *barrier_run(void *argument);

void *donor_run(void *argument);

/* Replaces the store with a peer's. `id` is the cluster that it must be of, or 0 for any. */
bool copy_from_peer(struct cluster *cluster, uint64_t id, struct error *error);

/* After a heartbeat has committed. `echo_sent_at` is not 0 if it was this run's. */
void membership_refresh(struct cluster *cluster, int64_t echo_sent_at);
void membership_withdraw(struct cluster *cluster); /* until this node's next heartbeat comes back */
bool membership_owns(struct replicator *replicator, struct bytes name);

/* Whether this node's own heartbeats come back in time. Call it with the lock held. */
bool membership_keeps_up(const struct cluster *cluster);
