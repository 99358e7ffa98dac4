#include "delivery/thin.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/feeds.h"
#include "catalog/notice.h"
#include "catalog/totals.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* If a wait ran out while the server was down, the poll that is still owed gets this long after the
     * start. */
    START_GRACE = 10 * SECOND,
    BUCKETS = 256,
};

struct thin_pushes {
    struct store *store;
    struct store_watcher watcher;
    int64_t wait;
    int64_t grace_until; /* by the steady clock */

    pthread_mutex_t lock;
    LIST_HEAD(, thin_waiter) waiters[BUCKETS]; /* by feed */
};

/* The last event from `low` on that was stored by that time, or else `low`. */
static uint64_t last_stored_by(struct txn *txn, uint64_t low, int64_t instant)
{
    for (uint64_t high = txn_totals(txn)->head; low < high;) {
        uint64_t middle = high - (high - low) / 2, sequence = event_log_skip_holes(txn, middle, true);
        struct event event;
        if (sequence <= high && event_log_get(txn, sequence, &event, NULL) && event.received_at <= instant)
            low = sequence;
        else
            high = middle - 1;
    }
    return low;
}

static bool is_thin_for(const struct filter *filter, struct txn *txn, struct event *event)
{
    struct item item;
    return event->via == VIA_PUSH && event_log_get(txn, event->sequence, event, &item) &&
           item_awaits_poll(&item) && filter_judge(filter, txn, event, &item) == FILTER_PASSES;
}

/* How much longer a thin event is held; not above 0 if it is not. */
static int64_t wait_left(const struct thin_pushes *thin, struct txn *txn, const struct event *event,
                         int64_t now, int64_t grace_left)
{
    int64_t age = now - event->received_at;
    if (age < -thin->wait) /* a wrong clock dated it */
        return 0;
    struct feed feed;
    bool has_grace = grace_left > 0 && feeds_get(txn, event->feed, &feed) && feed.poll.wanted_at &&
                     feed.poll.last_at <= event->received_at;
    return GREATER(thin->wait - age, has_grace ? grace_left : 0);
}

void thin_find_hold(const struct thin_pushes *thin, struct txn *txn, const struct filter *filter,
                    enum query_effort effort, struct thin_hold *hold)
{
    int64_t now = clock_now(), grace_left = thin->grace_until - clock_steady();
    uint64_t head = txn_totals(txn)->head;
    hold->until = 0;
    if (grace_left <= 0)
        hold->cleared = last_stored_by(txn, hold->cleared, now - thin->wait);

    for (int64_t steps = effort; steps > 0 && hold->cleared < head; steps--) {
        struct event event;
        if (!event_log_get(txn, hold->cleared + 1, &event, NULL)) {
            hold->cleared = LESSER(event_log_skip_holes(txn, hold->cleared + 2, true) - 1, head);
            continue;
        }
        int64_t left = is_thin_for(filter, txn, &event) ? wait_left(thin, txn, &event, now, grace_left) : 0;
        if (left > 0) {
            *hold = (struct thin_hold){hold->cleared, now + left, event.feed};
            return;
        }
        hold->cleared++;
    }
}

uint64_t thin_completing_edit(const struct thin_pushes *thin, const struct loaded_event *loaded)
{
    const struct event *event = &loaded->event;
    struct event edit;
    bool completes = event->kind == EVENT_NEW && event->via == VIA_PUSH && loaded->item.revision == 2 &&
                     event_log_get(loaded->txn, loaded->item.last_sequence, &edit, NULL) &&
                     edit.kind == EVENT_UPDATED && edit.via == VIA_POLL &&
                     edit.received_at - event->received_at < thin->wait;
    return completes ? edit.sequence : 0;
}

void thin_await(struct thin_pushes *thin, struct thin_waiter *waiter, uint64_t feed)
{
    pthread_mutex_lock(&thin->lock);
    if (waiter->feed)
        LIST_REMOVE(waiter, link);
    waiter->feed = feed;
    if (feed)
        LIST_INSERT_HEAD(&thin->waiters[feed % BUCKETS], waiter, link);
    pthread_mutex_unlock(&thin->lock);
}

/* A poll that finds no text makes no event, but every poll and push enters its feed's history. */
static void on_notice(struct store_watcher *watcher, const struct notice *notice)
{
    if (notice->kind != NOTICE_HISTORY)
        return;
    struct thin_pushes *thin = CONTAINER_OF(watcher, struct thin_pushes, watcher);
    pthread_mutex_lock(&thin->lock);
    for (struct thin_waiter *waiter = LIST_FIRST(&thin->waiters[notice->feed % BUCKETS]); waiter;
         waiter = LIST_NEXT(waiter, link))
        if (waiter->feed == notice->feed)
            waiter->wake(waiter);
    pthread_mutex_unlock(&thin->lock);
}

struct thin_pushes *thin_start(struct store *store, int64_t wait)
{
    struct thin_pushes *thin = memory_zeroed(sizeof *thin);
    thin->store = store;
    thin->watcher.noticed = on_notice;
    thin->wait = wait;
    thin->grace_until = clock_steady() + LESSER(wait, START_GRACE);
    pthread_mutex_init(&thin->lock, NULL);
    store_watch(store, &thin->watcher);
    return thin;
}

void thin_stop(struct thin_pushes *thin)
{
    store_unwatch(thin->store, &thin->watcher);
    pthread_mutex_destroy(&thin->lock);
    free(thin);
}
