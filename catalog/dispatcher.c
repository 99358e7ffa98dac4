#include "catalog/dispatcher.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"
#include "catalog/domains.h"

#include <stdlib.h>

/* Sleeps are on the steady clock and due times on the wall clock, which may jump. */
#define LONGEST_SLEEP (2 * SECOND)

#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)

/* A host with tasks that are not released. */
struct busy_host {
    uint64_t hash;
    size_t tasks;
};

struct dispatcher_task {
    struct dispatcher *dispatcher;
    uint64_t id;
    struct busy_host *host; /* NULL once the task is released */
    bool recorded;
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
    struct table hosts; /* by hash */
    int64_t pause, paused_until;
};

static void leave_host(struct dispatcher *dispatcher, struct dispatcher_task *task)
{
    if (task->host && !--task->host->tasks) {
        table_remove(&dispatcher->hosts, task->host->hash);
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

    for (; released; released = SLIST_NEXT(released, released))
        leave_host(dispatcher, released);
    while (finished) {
        struct dispatcher_task *task = finished;
        finished = SLIST_NEXT(task, finished);
        leave_host(dispatcher, task);
        adjust_pause(dispatcher, task->recorded);
        table_remove(&dispatcher->tasks, task->id);
        free(task);
    }
    return !stopping;
}

static void start_task(struct dispatcher *dispatcher, struct txn *txn, uint64_t host_hash, uint64_t id)
{
    struct busy_host *host = table_get(&dispatcher->hosts, host_hash);
    if (!host) {
        host = memory_zeroed(sizeof *host);
        host->hash = host_hash;
        table_put(&dispatcher->hosts, host_hash, host);
    }
    host->tasks++;
    struct dispatcher_task *task = memory_zeroed(sizeof *task);
    *task = (struct dispatcher_task){.dispatcher = dispatcher, .id = id, .host = host};
    table_put(&dispatcher->tasks, id, task);
    dispatcher->options.start(dispatcher->options.context, txn, id, task);
}

static size_t room_in(const struct dispatcher *dispatcher, struct txn *txn, const struct host_queue *queue)
{
    const struct dispatcher_options *options = &dispatcher->options;
    const struct busy_host *busy = table_get(&dispatcher->hosts, queue->hash);
    size_t window = options->net ? domains_window(txn, options->net, queue->host) : options->window;
    size_t taken = busy ? busy->tasks : 0;
    return taken < window ? LESSER(window - taken, options->limit - dispatcher->tasks.count) : 0;
}

/* These two return when more is due; INT64_MAX if only a change or the end of a task can bring more. */

static int64_t serve_host(struct dispatcher *dispatcher, struct txn *txn, const struct host_queue *queue,
                          int64_t now)
{
    size_t room = room_in(dispatcher, txn, queue);
    for (struct work work = {0}; room && due_queue_next_work(txn, queue, &work);) {
        if (work.due_at > now)
            return work.due_at;
        if (!table_get(&dispatcher->tasks, work.id)) {
            start_task(dispatcher, txn, queue->hash, work.id);
            room--;
        }
    }
    return INT64_MAX;
}

static int64_t serve_hosts(struct dispatcher *dispatcher, int64_t now)
{
    int64_t next = INT64_MAX;
    struct txn *txn = store_read(dispatcher->options.store);
    struct host_queue queue = {.kind = dispatcher->options.kind};
    while (dispatcher->tasks.count < dispatcher->options.limit && due_queue_next_host(txn, &queue)) {
        if (queue.due_at > now) {
            next = LESSER(next, queue.due_at);
            break;
        }
        if (store_owns(dispatcher->options.store, queue.host)) {
            int64_t due_at = serve_host(dispatcher, txn, &queue, now);
            next = LESSER(next, due_at);
        }
    }
    txn_end(txn);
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
        int64_t sleep = is_paused(dispatcher) ? FIRST_PAUSE : serve_hosts(dispatcher, now) - now;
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
    if (changes & (CHANGED_QUEUE(dispatcher->options.kind) | CHANGED_OWNERS))
        wakeup_signal(&dispatcher->wakeup);
}

struct dispatcher *dispatcher_start(const struct dispatcher_options *options)
{
    struct dispatcher *dispatcher = memory_zeroed(sizeof *dispatcher);
    dispatcher->options = *options;
    dispatcher->watcher.changed = store_changed;
    pthread_mutex_init(&dispatcher->lock, NULL);
    wakeup_init(&dispatcher->wakeup);
    store_watch(options->store, &dispatcher->watcher);
    dispatcher->thread = thread_start(options->name, run, dispatcher);
    return dispatcher;
}

/* These two signal under the lock, since the dispatcher may be freed as soon as it has collected its last
 * task. */

void dispatcher_release(struct dispatcher_task *task)
{
    struct dispatcher *dispatcher = task->dispatcher;
    pthread_mutex_lock(&dispatcher->lock);
    SLIST_INSERT_HEAD(&dispatcher->released, task, released);
    wakeup_signal(&dispatcher->wakeup);
    pthread_mutex_unlock(&dispatcher->lock);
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
    table_free(&dispatcher->hosts);
    wakeup_destroy(&dispatcher->wakeup);
    pthread_mutex_destroy(&dispatcher->lock);
    free(dispatcher);
}
