/* Millions of things may each fall due at some time, and the schedule must survive a crash without being
 * loaded into memory. So the store holds it: work is indexed by host and time, and hosts by when they are
 * next due, which lets a dispatcher skip a busy or paused host in one step.
 *
 * Any thread may read a queue through its snapshot; only commands change one. */
#pragma once

#include "base/clock.h"
#include "storage/store.h"

/* Each kind of work has its own queue; its users number the kinds from 0. A watcher gets this bit when work
 * of that kind may be due sooner than before, and within DUE_SOON. It must find later work by looking. */
#define CHANGED_QUEUE(kind) ((unsigned)CHANGED_FIRST_QUEUE << (kind))

/* Longer than a command is ever deferred, since it is counted from the command's time. */
#define DUE_SOON (2 * MINUTE)

/* The due time of work that someone is waiting for. */
#define DUE_AT_ONCE 1

/* One host's work of one kind. */
struct host_queue {
    unsigned kind;
    uint64_t hash; /* of the host */
    struct bytes host;
    int64_t held_until, held_at; /* none of its work starts before then */
    int64_t due_at; /* its first work, or the end of its hold if that is later; 0 if it has no work */
};

struct work {
    int64_t due_at;
    uint64_t id;
};

/* Steps through the hosts that have work, soonest first. Start with a `queue` that is zero except for `kind`.
 */
bool due_queue_next_host(struct txn *txn, struct host_queue *queue);

/* Fills in a `queue` of which `kind` and `hash` are set. False if that host has no work. */
bool due_queue_find_host(struct txn *txn, struct host_queue *queue);

/* Whether the work still stands where it did, at the host with that hash. */
bool due_queue_has_work(struct txn *txn, unsigned kind, uint64_t host_hash, struct work work);

/* Steps through one host's work, soonest first. Start with a zeroed `work`. */
bool due_queue_next_work(struct txn *txn, const struct host_queue *queue, struct work *work);

/* When the host's hold ends, which may be in the past; 0 if it has none. */
int64_t due_queue_held_until(struct txn *txn, unsigned kind, struct bytes host);

/* Where a piece of work stands in a queue. */
struct due_slot {
    struct bytes host;
    int64_t due_at; /* 0: not on the due queue */
};

/* Inside a command: adds, moves or removes the work `id`. */
void due_queue_move(struct txn *txn, unsigned kind, uint64_t id, struct due_slot from, struct due_slot to);

/* Inside a command: pauses all of the host's work. It never shortens a hold. */
void due_queue_hold(struct txn *txn, unsigned kind, struct bytes host, int64_t until);

/* A hold that was set at a time still to come, by a wrong clock, runs from now instead. */
void due_queue_rewind_hold(struct txn *txn, unsigned kind, uint64_t host_hash);

struct verifier;

/* Checks that the record `what` number `id` is queued where it says it is. */
void due_queue_verify_slot(struct verifier *verifier, unsigned kind, const char *what, uint64_t id,
                           struct due_slot slot);

/* Checks the queues themselves. store_verify() calls it last, when all slots have been accounted for. */
void due_queue_verify(struct verifier *verifier);
