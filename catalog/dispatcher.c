#include "catalog/dispatcher.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"
#include "net/client.h"

#include <stdlib.h>

/* Sleeps are on the steady clock and due times on the wall clock, which may jump. */
#define LONGEST_SLEEP (2 * SECOND)

#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)

/* A lane with tasks that are not released. */
struct busy_lane {
    uint64_t hash;
    size_t tasks;
};

struct dispatch_task {
    struct dispatch *dispatch;
    uint64_t id;
    struct busy_lane *lane; /* NULL once it has left it */
    bool recorded;
    SLIST_ENTRY(dispatch_task) released, finished;
};

SLIST_HEAD(task_list, dispatch_task);

struct dispatch {
    struct dispatch_options options;
    struct store_watcher watcher;
    pthread_t thread;
    struct bell bell;

    pthread_mutex_t lock; /* of the three below */
    struct task_list released, finished;
    bool stopping;

    /* The thread's own. */
    struct table tasks; /* by id */
    struct table lanes; /* by hash */
    int64_t pause, paused_until;
};

static void leave_lane(struct dispatch *dispatch, struct dispatch_task *task)
{
    if (task->lane && !--task->lane->tasks) {
        table_remove(&dispatch->lanes, task->lane->hash);
        free(task->lane);
    }
    task->lane = NULL;
}

static void adjust_pause(struct dispatch *dispatch, bool recorded)
{
    if (dispatch->paused_until > clock_steady())
        return;
    dispatch->pause = recorded ? 0 : LESSER(GREATER(2 * dispatch->pause, FIRST_PAUSE), LONGEST_PAUSE);
    dispatch->paused_until = recorded ? 0 : clock_steady() + dispatch->pause;
}

/* This comes before each snapshot, so a snapshot never shows finished work as still due. False once the
 * dispatcher is to stop. */
static bool collect_tasks(struct dispatch *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    struct dispatch_task *released = SLIST_FIRST(&dispatch->released);
    struct dispatch_task *finished = SLIST_FIRST(&dispatch->finished);
    SLIST_INIT(&dispatch->released);
    SLIST_INIT(&dispatch->finished);
    bool stopping = dispatch->stopping;
    pthread_mutex_unlock(&dispatch->lock);

    for (; released; released = SLIST_NEXT(released, released))
        leave_lane(dispatch, released);
    while (finished) {
        struct dispatch_task *task = finished;
        finished = SLIST_NEXT(task, finished);
        leave_lane(dispatch, task);
        adjust_pause(dispatch, task->recorded);
        table_remove(&dispatch->tasks, task->id);
        free(task);
    }
    return !stopping;
}

static void start_task(struct dispatch *dispatch, struct txn *txn, uint64_t lane_hash, uint64_t id)
{
    struct busy_lane *lane = table_get(&dispatch->lanes, lane_hash);
    if (!lane) {
        lane = memory_zeroed(sizeof *lane);
        lane->hash = lane_hash;
        table_put(&dispatch->lanes, lane_hash, lane);
    }
    lane->tasks++;
    struct dispatch_task *task = memory_zeroed(sizeof *task);
    *task = (struct dispatch_task){.dispatch = dispatch, .id = id, .lane = lane};
    table_put(&dispatch->tasks, id, task);
    dispatch->options.start(dispatch->options.context, txn, id, task);
}

static size_t room_in(const struct dispatch *dispatch, struct txn *txn, const struct lane *lane)
{
    const struct dispatch_options *options = &dispatch->options;
    const struct busy_lane *busy = table_get(&dispatch->lanes, lane->hash);
    size_t window = options->net ? net_host_window(options->net, txn, lane->host) : options->window;
    size_t taken = busy ? busy->tasks : 0;
    return taken < window ? LESSER(window - taken, options->limit - dispatch->tasks.count) : 0;
}

/* These two return when more is due; INT64_MAX if only a change or the end of a task can bring more. */

static int64_t serve_lane(struct dispatch *dispatch, struct txn *txn, const struct lane *lane, int64_t now)
{
    size_t room = room_in(dispatch, txn, lane);
    for (struct work work = {0}; room && agenda_next_work(txn, lane, &work);) {
        if (work.due_at > now)
            return work.due_at;
        if (!table_get(&dispatch->tasks, work.id)) {
            start_task(dispatch, txn, lane->hash, work.id);
            room--;
        }
    }
    return INT64_MAX;
}

static int64_t serve_lanes(struct dispatch *dispatch, int64_t now)
{
    int64_t next = INT64_MAX;
    struct txn *txn = store_read(dispatch->options.store);
    struct lane lane = {.kind = dispatch->options.kind};
    while (dispatch->tasks.count < dispatch->options.limit && agenda_next_lane(txn, &lane)) {
        if (lane.due_at > now) {
            next = LESSER(next, lane.due_at);
            break;
        }
        if (store_owns(dispatch->options.store, lane.host)) {
            int64_t due_at = serve_lane(dispatch, txn, &lane, now);
            next = LESSER(next, due_at);
        }
    }
    txn_end(txn);
    return next;
}

/* Work whose result cannot be recorded would only be done again, at someone else's expense. */
static bool is_paused(struct dispatch *dispatch)
{
    if (!dispatch->pause)
        return false;
    struct store_status status;
    store_status(dispatch->options.store, &status);
    return dispatch->paused_until > clock_steady() || status.failure.code;
}

static void *run(void *argument)
{
    struct dispatch *dispatch = argument;
    while (collect_tasks(dispatch)) {
        int64_t now = clock_now();
        int64_t sleep = is_paused(dispatch) ? FIRST_PAUSE : serve_lanes(dispatch, now) - now;
        bell_wait(&dispatch->bell, LESSER(sleep, LONGEST_SLEEP));
    }
    while (dispatch->tasks.count) {
        bell_wait(&dispatch->bell, LONGEST_SLEEP);
        collect_tasks(dispatch);
    }
    return NULL;
}

static void store_changed(struct store_watcher *watcher, unsigned changes)
{
    static const unsigned wanted[WORK_KINDS] = {
        [WORK_POLL] = CHANGED_POLLS, [WORK_HUB] = CHANGED_HUBS, [WORK_TIMER] = CHANGED_TIMERS};
    struct dispatch *dispatch = CONTAINER_OF(watcher, struct dispatch, watcher);
    if (changes & (wanted[dispatch->options.kind] | CHANGED_OWNERS))
        bell_ring(&dispatch->bell);
}

struct dispatch *dispatch_start(const struct dispatch_options *options)
{
    struct dispatch *dispatch = memory_zeroed(sizeof *dispatch);
    dispatch->options = *options;
    dispatch->watcher.changed = store_changed;
    pthread_mutex_init(&dispatch->lock, NULL);
    bell_init(&dispatch->bell);
    store_watch(options->store, &dispatch->watcher);
    dispatch->thread = thread_start(options->name, run, dispatch);
    return dispatch;
}

/* Both ring under the lock, since the dispatcher may be freed as soon as it has collected its last task. */

void dispatch_release(struct dispatch_task *task)
{
    struct dispatch *dispatch = task->dispatch;
    pthread_mutex_lock(&dispatch->lock);
    SLIST_INSERT_HEAD(&dispatch->released, task, released);
    bell_ring(&dispatch->bell);
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_finish(struct dispatch_task *task, bool recorded)
{
    struct dispatch *dispatch = task->dispatch;
    task->recorded = recorded;
    pthread_mutex_lock(&dispatch->lock);
    SLIST_INSERT_HEAD(&dispatch->finished, task, finished);
    bell_ring(&dispatch->bell);
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_stop(struct dispatch *dispatch)
{
    store_unwatch(dispatch->options.store, &dispatch->watcher);
    pthread_mutex_lock(&dispatch->lock);
    dispatch->stopping = true;
    pthread_mutex_unlock(&dispatch->lock);
    bell_ring(&dispatch->bell);
    pthread_join(dispatch->thread, NULL);

    table_free(&dispatch->tasks);
    table_free(&dispatch->lanes);
    bell_destroy(&dispatch->bell);
    pthread_mutex_destroy(&dispatch->lock);
    free(dispatch);
}
