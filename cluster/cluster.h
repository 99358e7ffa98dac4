/* More than one machine. Every command goes through one replicated NATS JetStream stream, and every node
 * applies that stream to its own store. JetStream does all consensus. Any thread may call, but for
 * store_join(). */
#pragma once

#include "storage/store.h"

struct cluster_options {
    const char *urls;   /* comma-separated; they may hold a user and password, or a token */
    const char *stream; /* its name, which is also the first part of its subjects */
    size_t stream_size; /* for the node that creates it */
    const char *node;   /* this node's name, for people */
    const char *credentials, *ca_file, *cert, *key; /* files; each may be empty */
    const char *admin_token;
    size_t queue_length;
};

/* In place of store_start(). Returns once this node has caught up, or, if it was a member before, after a few
 * seconds without NATS: it then serves reads and keeps trying. `options` and `policy` must outlive the store.
 */
bool store_join(struct store *store, const struct cluster_options *options, const struct policy *policy,
                struct error *error);

bool store_is_clustered(const struct store *store);

enum freshness {
    FRESHNESS_CURRENT, /* it has applied all that any node had acknowledged when it was asked */
    FRESHNESS_BEHIND,  /* it has not, and waiting a little did not help */
    FRESHNESS_UNKNOWN, /* there is no quorum to ask: what it has is true, but "not found" may be wrong */
};

struct catch_up {
    void (*done)(struct catch_up *catch_up, enum freshness freshness); /* on any thread; must not block */
    STAILQ_ENTRY(catch_up) link;
};

/* For a clustered store. Calls `done` within a few seconds. */
void store_catch_up(struct store *store, struct catch_up *catch_up);

/* Whether it is the admin token of one of the cluster's members. */
bool cluster_knows_admin(struct txn *txn, struct bytes token);

struct member_status {
    const char *name;
    bool self;
    bool alive;   /* its heartbeats arrive */
    bool working; /* it also keeps up, and so has a share of the work */
    uint64_t lag; /* messages that it had not applied at its last heartbeat; for a dead one, since */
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

/* For a clustered store. The members live in the transaction's arena. */
struct cluster_status cluster_status(struct store *store, struct txn *txn);
