/* The store is the schedule. Work is indexed by host and time, and hosts by when they are next due, so a host
 * that is busy or told to wait is skipped whole. A host's work of one kind is a lane. */
#pragma once

#include "storage/store.h"

/* There are a few queues, numbered by their users from 0. A watcher gets this bit when work in one may be due
 * sooner than before. */
#define CHANGED_QUEUE(kind) ((unsigned)CHANGED_FIRST_QUEUE << (kind))

/* The due time of work that someone is waiting for. */
#define DUE_AT_ONCE 1

struct host_queue {
    unsigned kind;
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
int64_t due_queue_held_until(struct txn *txn, unsigned kind, struct bytes host);

/* Inside a command. */

struct due_slot {
    struct bytes host;
    int64_t due_at; /* 0: not on the due queue */
};

void due_queue_move(struct txn *txn, unsigned kind, uint64_t id, struct due_slot from, struct due_slot to);

/* Never shortens a hold. */
void due_queue_hold(struct txn *txn, unsigned kind, struct bytes host, int64_t until);

struct verifier;
void due_queue_verify_slot(struct verifier *verifier, unsigned kind, const char *what, uint64_t id,
                           struct due_slot slot);

/* Comes after every verifier that calls due_queue_verify_slot(). */
void due_queue_verify(struct verifier *verifier);
