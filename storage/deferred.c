#include "storage/deferred.h"

#include "base/clock.h"
#include "base/memory.h"
#include "storage/writer.h"

#include <stdlib.h>

struct deferred_queue {
    struct store *store;
    struct store_watcher watcher;
    struct wakeup wakeup;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest, and changes of the store's `flushes` */
    struct group held;
    size_t count;
    int64_t due_at; /* steady; INT64_MAX while none is held */
    bool stopping;
};

void store_defer(struct txn *txn, const struct command_type *type, const void *command, int64_t delay,
                 command_done *done, void *context)
{
    struct store *store = CONTAINER_OF(txn->environment, struct store, environment);
    struct deferred_queue *queue = store->deferred;
    struct submission *submission = submission_new(store, type, command, done, context);
    int64_t due_at = clock_steady() + delay;

    pthread_mutex_lock(&queue->lock);
    STAILQ_INSERT_TAIL(&queue->held, submission, link);
    if (++queue->count >= MAX_DEFERRED || queue->stopping || txn->flushes != store->flushes)
        due_at = 0;
    if (due_at < queue->due_at) {
        queue->due_at = due_at;
        wakeup_signal(&queue->wakeup);
    }
    pthread_mutex_unlock(&queue->lock);
}

void store_flush(struct store *store)
{
    struct deferred_queue *queue = store->deferred;
    pthread_mutex_lock(&queue->lock);
    store->flushes++;
    if (queue->count) {
        queue->due_at = 0;
        wakeup_signal(&queue->wakeup);
    }
    pthread_mutex_unlock(&queue->lock);
}

void store_stop_deferring(struct store *store)
{
    pthread_mutex_lock(&store->deferred->lock);
    store->deferred->stopping = true;
    pthread_mutex_unlock(&store->deferred->lock);
    store_flush(store);
}

/* Submits what is held if it is due by `now`. Returns how long to sleep. */
static int64_t release_due(struct deferred_queue *queue, int64_t now)
{
    struct group group = STAILQ_HEAD_INITIALIZER(group);
    pthread_mutex_lock(&queue->lock);
    if (queue->due_at <= now) {
        STAILQ_CONCAT(&group, &queue->held);
        queue->count = 0;
        queue->due_at = INT64_MAX;
    }
    int64_t sleep = LESSER(queue->due_at - now, DAY);
    pthread_mutex_unlock(&queue->lock);
    if (!STAILQ_EMPTY(&group))
        store_submit_group(queue->store, &group);
    return sleep;
}

static void *run(void *argument)
{
    struct deferred_queue *queue = argument;
    while (wakeup_wait(&queue->wakeup, release_due(queue, clock_steady())))
        continue;
    release_due(queue, INT64_MAX);
    return NULL;
}

/* A node that takes over work must see what the last owner has done. */
static void changed(struct store_watcher *watcher, unsigned changes)
{
    if (changes & (CHANGED_FLUSH | CHANGED_OWNERS))
        store_flush(CONTAINER_OF(watcher, struct deferred_queue, watcher)->store);
}

void deferred_queue_start(struct store *store)
{
    struct deferred_queue *queue = store->deferred = memory_zeroed(sizeof *queue);
    queue->store = store;
    queue->watcher.changed = changed;
    queue->due_at = INT64_MAX;
    STAILQ_INIT(&queue->held);
    pthread_mutex_init(&queue->lock, NULL);
    wakeup_init(&queue->wakeup);
    store_watch(store, &queue->watcher);
    queue->thread = thread_start("deferred", run, queue);
}

void deferred_queue_stop(struct store *store)
{
    struct deferred_queue *queue = store->deferred;
    store_unwatch(store, &queue->watcher);
    wakeup_close(&queue->wakeup);
    pthread_join(queue->thread, NULL);
    wakeup_destroy(&queue->wakeup);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}
