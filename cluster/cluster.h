/* One machine can fail, so several may keep the same store. Every command goes through one replicated NATS
 * JetStream stream, and every node applies that stream to its own store; JetStream does all the consensus.
 *
 * The main thread creates, joins, leaves and frees the cluster. Any thread may call the other functions. */
#pragma once

#include "storage/store.h"

struct cluster;

/* The cluster replicates commands without knowing what they mean. This is all that it must know. */
struct cluster_contents {
    const struct command_type *start_type;
    const void *founding,
        *joining; /* commands of that type: a new cluster's first, and a starting node's first */
    bool (*has_data)(struct txn *txn);                       /* replacing the store would lose something */
    uint64_t (*fingerprint)(struct txn *txn, uint64_t seed); /* of its state; 0 if it has never run */
    void (*remove_derived)(
        const char *folder); /* deletes files made from a store that is about to be replaced */
};

struct cluster_options {
    struct cluster_contents contents;
    const char *urls;   /* comma-separated; they may hold a user and password, or a token */
    const char *stream; /* its name, which is also the first part of its subjects */
    size_t stream_size; /* for the node that creates it */
    const char *node;   /* this node's name, for people */
    const char *credentials, *ca_file, *cert, *key; /* files; each may be empty */
    const char *admin_token;
    size_t queue_length;
};

/* From here on the store's commands go through the cluster. `options` must outlive it. */
struct cluster *cluster_new(struct store *store, const struct cluster_options *options);
/* In place of store_begin_with(). Returns once this node has caught up, or, if it was a member before, after
 * a few seconds without NATS: it then serves reads and keeps trying. */
bool cluster_join(struct cluster *cluster, struct error *error);
/* Call cluster_leave() before store_close(), and cluster_free() after it. */
void cluster_leave(struct cluster *cluster);
void cluster_free(struct cluster *cluster);

/* How up to date this node's store is after cluster_catch_up(). */
enum freshness {
    FRESHNESS_CURRENT, /* it has applied all that any node had acknowledged when it was asked */
    FRESHNESS_BEHIND,  /* it has not, and waiting a little did not help */
    FRESHNESS_UNKNOWN, /* there is no quorum to ask: what it has is true, but "not found" may be wrong */
};

struct catch_up {
    void (*done)(struct catch_up *catch_up, enum freshness freshness); /* on any thread; must not block */
    STAILQ_ENTRY(catch_up) link;
};

/* Waits for the store to reach the stream's end, and calls `done` within a few seconds. */
void cluster_catch_up(struct cluster *cluster, struct catch_up *catch_up);

/* Whether it is the admin token of one of the cluster's members. */
bool cluster_knows_admin(struct txn *txn, struct bytes token);

struct member_status {
    const char *name;
    bool self;
    bool alive;   /* its heartbeats arrive */
    bool working; /* it also keeps up, and so has a share of the work */
    uint64_t
        lag; /* messages that it had not applied at its last heartbeat; for a dead one, all later ones too */
    int64_t seen_at;
};

struct cluster_status {
    const char *node;
    bool quorum;
    uint64_t position;             /* the last message that this node has applied */
    uint64_t lag;                  /* how many more it knows of */
    uint64_t copies;               /* how often this run has replaced its store with a peer's */
    struct member_status *members; /* by name */
    size_t member_count;
};

/* The members live in the transaction's arena. */
struct cluster_status cluster_status(struct cluster *cluster, struct txn *txn);
