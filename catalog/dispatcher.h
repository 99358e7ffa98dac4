/* Polls, hub requests and timers wait in the store's due queues. A dispatcher starts the due work of one or
 * two queues, on a thread of its own that sleeps while nothing is due. The longest waiting goes first. A host
 * that is busy, has asked for a pause or belongs to another node is skipped with all its work. An id is
 * never started twice at once: it is in flight until its task is finished. */
#pragma once

#include "catalog/queues.h"

struct dispatcher;
struct dispatcher_task;
struct net;

struct dispatcher_options {
    const char *name; /* of the thread */
    struct store *store;
    enum work_kind kind;
    size_t limit;             /* tasks in flight */
    enum work_kind slow_kind; /* a second queue of the same ids, if `slow_limit` is set */
    size_t slow_limit;
    size_t window;         /* tasks in flight for one host and queue, unless `net` is set */
    const struct net *net; /* for work at hosts: their limits set each host's window */

    /* On the dispatcher's thread, with the snapshot in which `id` is due. Must not block, and must copy what
     * it keeps. The work ends with a command that takes it off the due queue or moves it on. */
    void (*start)(void *context, struct txn *txn, uint64_t id, struct dispatcher_task *task);
    void *context;
};

struct dispatcher *dispatcher_start(const struct dispatcher_options *options);

/* Optional, at most once, from any thread: the task is done with its host, for which another may start. */
void dispatcher_release(struct dispatcher_task *task);

/* In place of dispatcher_release(), for a task that only waits for a deferred command: it also gives up its
 * place among the `limit`, for as long as the writer keeps up. */
void dispatcher_park(struct dispatcher_task *task);

/* Exactly once, from any thread, usually in the command's `done`. If the work was not `recorded` it is still
 * due, so the dispatcher pauses: longer each time, and for as long as the store cannot write. */
void dispatcher_finish(struct dispatcher_task *task, bool recorded);

/* Starts nothing more, waits until every task is finished, and frees it. Call net_cancel() first. */
void dispatcher_stop(struct dispatcher *dispatcher);
