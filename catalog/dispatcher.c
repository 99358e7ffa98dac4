#include "catalog/dispatcher.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"
#include "catalog/domains.h"
#include "storage/deferred.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Sleeps are on the steady clock and due times on the wall clock, which may jump. A scan starts from the
 * start this often, which also finds the work that was not DUE_SOON when it was stored. */
#define LONGEST_SLEEP (2 * SECOND)

#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)

/* A host with tasks that are not released. */
struct busy_host {
    uint64_t hash;
    size_t tasks;
    bool has_more; /* due work was left because of its window */
};

/* A host that the scan has passed, and when work of it may have room or be due. */
struct revisit {
    uint64_t host_hash;
    int64_t at;
};

/* Work stays due while it is in flight, and a poll that found nothing is in flight until its late commit. A
 * scan from the start passes over all of that, which may be hundreds. So a scan goes on from where the last
 * one ended, and goes back only to the hosts at which it left work. */
struct dispatched_queue {
    enum work_kind kind;
    size_t limit, tasks, parked; /* `tasks` leaves out the parked ones */
    struct table hosts;          /* the busy ones, by hash */
    struct host_queue passed;    /* the last host that the scan is done with; its `host` is not kept */
    struct buffer revisits;      /* of `struct revisit` */
    int64_t revisit_at;          /* the earliest of them */
    int64_t restart_at;
    atomic_bool stale; /* the next scan must start from the start */
};

/* Where a scan found work due. */
struct due_place {
    struct dispatched_queue *queue;
    uint64_t host_hash;
    struct work work;
};

struct dispatcher_task {
    struct dispatcher *dispatcher;
    struct dispatched_queue *queue;
    struct due_place seen;  /* where it was last found */
    struct busy_host *host; /* NULL once the task is released */
    bool recorded;
    bool parked;
    SLIST_ENTRY(dispatcher_task) released, finished;
};

SLIST_HEAD(task_list, dispatcher_task);

struct dispatcher {
    struct dispatcher_options options;
    struct store_watcher watcher;
    pthread_t thread;
    struct wakeup wakeup;

    pthread_mutex_t lock; /* of the three below */
    struct task_list released, finished;
    bool stopping;

    /* The thread's own. */
    struct table tasks; /* by id */
    struct dispatched_queue queues[2];
    int64_t pause, paused_until;
};

/* Parked tasks beyond two batches wait for the writer and not for their time. They count, or polls that come
 * faster than they are stored would fill the writer's queue, and pushes would wait behind them. */
static bool has_room(const struct dispatched_queue *queue)
{
    return queue->tasks + queue->parked - LESSER(queue->parked, (size_t)2 * MAX_DEFERRED) < queue->limit;
}

static void plan_revisit(struct dispatched_queue *queue, struct revisit revisit)
{
    if (revisit.at >= queue->restart_at)
        return;
    buffer_add(&queue->revisits, (struct bytes){(const char *)&revisit, sizeof revisit});
    queue->revisit_at = LESSER(queue->revisit_at, revisit.at);
}

static void leave_host(struct dispatcher_task *task)
{
    if (task->host && task->host->has_more) {
        task->host->has_more = false;
        plan_revisit(task->queue, (struct revisit){task->host->hash, DUE_AT_ONCE});
    }
    if (task->host && !--task->host->tasks) {
        table_remove(&task->queue->hosts, task->host->hash);
        free(task->host);
    }
    task->host = NULL;
}

static void adjust_pause(struct dispatcher *dispatcher, bool recorded)
{
    if (dispatcher->paused_until > clock_steady())
        return;
    dispatcher->pause = recorded ? 0 : LESSER(GREATER(2 * dispatcher->pause, FIRST_PAUSE), LONGEST_PAUSE);
    dispatcher->paused_until = recorded ? 0 : clock_steady() + dispatcher->pause;
}

static void end_tasks(struct dispatcher *dispatcher, struct dispatcher_task *finished)
{
    struct txn *txn = store_read(dispatcher->options.store);
    while (finished) {
        struct dispatcher_task *task = finished;
        finished = SLIST_NEXT(task, finished);
        leave_host(task);
        task->queue->tasks -= !task->parked;
        task->queue->parked -= task->parked;
        /* It may be due still, or again, and was passed over while it was in flight. */
        if (due_queue_has_work(txn, task->seen.queue->kind, task->seen.host_hash, task->seen.work))
            plan_revisit(task->seen.queue, (struct revisit){task->seen.host_hash, DUE_AT_ONCE});
        adjust_pause(dispatcher, task->recorded);
        table_remove(&dispatcher->tasks, task->seen.work.id);
        free(task);
    }
    txn_end(txn);
}

/* This comes before each snapshot, so a snapshot never shows finished work as still due. False once the
 * dispatcher is to stop. */
static bool collect_tasks(struct dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->lock);
    struct dispatcher_task *released = SLIST_FIRST(&dispatcher->released);
    struct dispatcher_task *finished = SLIST_FIRST(&dispatcher->finished);
    SLIST_INIT(&dispatcher->released);
    SLIST_INIT(&dispatcher->finished);
    bool stopping = dispatcher->stopping;
    pthread_mutex_unlock(&dispatcher->lock);

    for (; released; released = SLIST_NEXT(released, released)) {
        leave_host(released);
        released->queue->tasks -= released->parked;
        released->queue->parked += released->parked;
    }
    if (finished)
        end_tasks(dispatcher, finished);
    return !stopping;
}

static void start_task(struct dispatcher *dispatcher, struct txn *txn, struct due_place seen)
{
    struct dispatched_queue *queue = seen.queue;
    struct busy_host *host = table_get(&queue->hosts, seen.host_hash);
    if (!host) {
        host = memory_zeroed(sizeof *host);
        host->hash = seen.host_hash;
        table_put(&queue->hosts, seen.host_hash, host);
    }
    host->tasks++;
    queue->tasks++;
    struct dispatcher_task *task = memory_zeroed(sizeof *task);
    *task = (struct dispatcher_task){.dispatcher = dispatcher, .queue = queue, .seen = seen, .host = host};
    table_put(&dispatcher->tasks, seen.work.id, task);
    dispatcher->options.start(dispatcher->options.context, txn, seen.work.id, task);
}

static void serve_host(struct dispatcher *dispatcher, struct dispatched_queue *queue, struct txn *txn,
                       const struct host_queue *host, int64_t now)
{
    const struct dispatcher_options *options = &dispatcher->options;
    if (!store_owns(options->store, host->host))
        return;
    size_t window = options->net ? domains_window(txn, options->net, host->host) : options->window;
    for (struct due_place seen = {queue, .host_hash = host->hash};
         due_queue_next_work(txn, host, &seen.work);) {
        struct dispatcher_task *in_flight = table_get(&dispatcher->tasks, seen.work.id);
        struct busy_host *busy = table_get(&queue->hosts, host->hash);
        bool is_due = seen.work.due_at <= now;
        if (is_due && in_flight) {
            in_flight->seen = seen;
        } else if (is_due && busy && busy->tasks >= window) {
            busy->has_more = true;
            return;
        } else if (is_due && has_room(queue)) {
            start_task(dispatcher, txn, seen);
        } else {
            plan_revisit(queue, (struct revisit){host->hash, seen.work.due_at});
            return;
        }
    }
}

static bool was_passed(const struct dispatched_queue *queue, const struct host_queue *host)
{
    const struct host_queue *passed = &queue->passed;
    return host->due_at == passed->due_at ? host->hash <= passed->hash : host->due_at < passed->due_at;
}

/* A host that has moved on since is left to the scan, or it would overtake those that have waited longer. */
static void revisit_hosts(struct dispatcher *dispatcher, struct dispatched_queue *queue, struct txn *txn,
                          int64_t now)
{
    struct buffer planned = queue->revisits;
    const struct revisit *revisits = (const void *)planned.data;
    queue->revisits = (struct buffer){0};
    queue->revisit_at = INT64_MAX;
    for (size_t i = 0; i < planned.size / sizeof *revisits; i++) {
        struct host_queue host = {queue->kind, .hash = revisits[i].host_hash};
        if (revisits[i].at > now || !has_room(queue))
            plan_revisit(queue, revisits[i]);
        else if (due_queue_find_host(txn, &host) && was_passed(queue, &host))
            serve_host(dispatcher, queue, txn, &host, now);
    }
    buffer_free(&planned);
}

/* Returns when to call it again; INT64_MAX if only the end of a task can bring more. */
static int64_t serve_queue(struct dispatcher *dispatcher, struct dispatched_queue *queue, int64_t now)
{
    if (!has_room(queue))
        return INT64_MAX;
    bool clock_went_back = queue->restart_at > now + LONGEST_SLEEP;
    if (atomic_exchange(&queue->stale, false) || now >= queue->restart_at || clock_went_back) {
        queue->passed = (struct host_queue){.kind = queue->kind};
        queue->revisits.size = 0;
        queue->restart_at = now + LONGEST_SLEEP;
    }
    struct txn *txn = store_read(dispatcher->options.store);
    if (now >= queue->revisit_at)
        revisit_hosts(dispatcher, queue, txn, now);
    int64_t next = queue->restart_at;
    for (struct host_queue host = queue->passed; has_room(queue) && due_queue_next_host(txn, &host);) {
        if (host.due_at > now) {
            next = LESSER(next, host.due_at);
            break;
        }
        serve_host(dispatcher, queue, txn, &host, now);
        queue->passed = host;
    }
    txn_end(txn);
    return LESSER(next, queue->revisit_at);
}

static int64_t serve_queues(struct dispatcher *dispatcher, int64_t now)
{
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(dispatcher->queues); i++) {
        int64_t due_at = serve_queue(dispatcher, &dispatcher->queues[i], now);
        next = LESSER(next, due_at);
    }
    return next;
}

/* Work whose result cannot be recorded would only be done again, at someone else's expense. */
static bool is_paused(struct dispatcher *dispatcher)
{
    if (!dispatcher->pause)
        return false;
    struct store_status status;
    store_status(dispatcher->options.store, &status);
    return dispatcher->paused_until > clock_steady() || status.failure.code;
}

static void *run(void *argument)
{
    struct dispatcher *dispatcher = argument;
    while (collect_tasks(dispatcher)) {
        int64_t now = clock_now();
        int64_t sleep = is_paused(dispatcher) ? FIRST_PAUSE : serve_queues(dispatcher, now) - now;
        wakeup_wait(&dispatcher->wakeup, LESSER(sleep, LONGEST_SLEEP));
    }
    while (dispatcher->tasks.count) {
        wakeup_wait(&dispatcher->wakeup, LONGEST_SLEEP);
        collect_tasks(dispatcher);
    }
    return NULL;
}

static void store_changed(struct store_watcher *watcher, unsigned changes)
{
    struct dispatcher *dispatcher = CONTAINER_OF(watcher, struct dispatcher, watcher);
    for (size_t i = 0; i < COUNT_OF(dispatcher->queues); i++) {
        struct dispatched_queue *queue = &dispatcher->queues[i];
        if (queue->limit && changes & (CHANGED_QUEUE(queue->kind) | CHANGED_OWNERS)) {
            queue->stale = true;
            wakeup_signal(&dispatcher->wakeup);
        }
    }
}

struct dispatcher *dispatcher_start(const struct dispatcher_options *options)
{
    struct dispatcher *dispatcher = memory_zeroed(sizeof *dispatcher);
    dispatcher->options = *options;
    dispatcher->queues[0] = (struct dispatched_queue){.kind = options->kind, .limit = options->limit};
    dispatcher->queues[1] =
        (struct dispatched_queue){.kind = options->slow_kind, .limit = options->slow_limit};
    dispatcher->watcher.changed = store_changed;
    pthread_mutex_init(&dispatcher->lock, NULL);
    wakeup_init(&dispatcher->wakeup);
    store_watch(options->store, &dispatcher->watcher);
    dispatcher->thread = thread_start(options->name, run, dispatcher);
    return dispatcher;
}

/* These signal under the lock, since the dispatcher may be freed as soon as it has collected its last
 * task. */

void dispatcher_release(struct dispatcher_task *task)
{
    struct dispatcher *dispatcher = task->dispatcher;
    pthread_mutex_lock(&dispatcher->lock);
    SLIST_INSERT_HEAD(&dispatcher->released, task, released);
    wakeup_signal(&dispatcher->wakeup);
    pthread_mutex_unlock(&dispatcher->lock);
}

void dispatcher_park(struct dispatcher_task *task)
{
    task->parked = true;
    dispatcher_release(task);
}

void dispatcher_finish(struct dispatcher_task *task, bool recorded)
{
    struct dispatcher *dispatcher = task->dispatcher;
    task->recorded = recorded;
    pthread_mutex_lock(&dispatcher->lock);
    SLIST_INSERT_HEAD(&dispatcher->finished, task, finished);
    wakeup_signal(&dispatcher->wakeup);
    pthread_mutex_unlock(&dispatcher->lock);
}

void dispatcher_stop(struct dispatcher *dispatcher)
{
    store_unwatch(dispatcher->options.store, &dispatcher->watcher);
    pthread_mutex_lock(&dispatcher->lock);
    dispatcher->stopping = true;
    pthread_mutex_unlock(&dispatcher->lock);
    wakeup_signal(&dispatcher->wakeup);
    pthread_join(dispatcher->thread, NULL);

    table_free(&dispatcher->tasks);
    for (size_t i = 0; i < COUNT_OF(dispatcher->queues); i++) {
        table_free(&dispatcher->queues[i].hosts);
        buffer_free(&dispatcher->queues[i].revisits);
    }
    wakeup_destroy(&dispatcher->wakeup);
    pthread_mutex_destroy(&dispatcher->lock);
    free(dispatcher);
}
