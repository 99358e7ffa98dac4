/* The store is the schedule. Work is indexed by host and time, and hosts by when they are next due, so a host
 * that is busy or told to wait is skipped whole. A host's work of one kind is a lane. */
#pragma once

#include "storage/store.h"

enum work_kind {
    WORK_POLL,  /* a feed, in the lane of its host */
    WORK_HUB,   /* a lease that must ask its hub, in the lane of the hub's host and port */
    WORK_TIMER, /* a lease that expires or may fall silent; its lane is never held */
    WORK_KINDS,
};

/* The due time of work that someone is waiting for. */
#define DUE_AT_ONCE 1

struct host_queue {
    enum work_kind kind;
    uint64_t hash; /* of the host */
    struct bytes host;
    int64_t held_until;
    int64_t due_at; /* its first work, or the end of its hold if that is later; 0 if it has no work */
};

struct work {
    int64_t due_at;
    uint64_t id;
};

/* The lanes that have work, soonest first. Start with all zero but `kind`. */
bool due_queue_next_host(struct txn *txn, struct host_queue *lane);

/* A lane's work, soonest first. Start with zero. */
bool due_queue_next_work(struct txn *txn, const struct host_queue *lane, struct work *work);

/* 0, or a time that may have passed. */
int64_t due_queue_held_until(struct txn *txn, enum work_kind kind, struct bytes host);

/* Inside a command. */

struct due_slot {
    struct bytes host;
    int64_t due_at; /* 0: not on the due queue */
};

void due_queue_move(struct txn *txn, enum work_kind kind, uint64_t id, struct due_slot from,
                    struct due_slot to);

/* Never shortens a hold. */
void due_queue_hold(struct txn *txn, enum work_kind kind, struct bytes host, int64_t until);

struct verifier;
void due_queue_verify_slot(struct verifier *verifier, enum work_kind kind, uint64_t id, struct due_slot slot);
