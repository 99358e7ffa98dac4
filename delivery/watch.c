#include "delivery/watch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "delivery/allowance.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    EVENTS_PER_SNAPSHOT = 256,
};

struct watch {
    struct store *store;
    struct store_watcher watcher;
    pthread_t thread;
    struct wakeup wakeup;
    atomic_bool token_revoked;
    struct allowance allowance;

    pthread_mutex_t lock;
    struct filter_index filter_index, thin_index;
    LIST_HEAD(, sleeper) sleepers;
    uint64_t position; /* the last event that was matched; only the thread changes it */
};

static void add_sleeper(struct watch *watch, struct sleeper *sleeper, const struct filter *filter,
                        uint64_t position)
{
    sleeper->position = position;
    sleeper->entry = (struct filter_index_entry){.filter = filter, .judged = position};
    filter_index_add(&watch->filter_index, &sleeper->entry);
    if (sleeper->waits_for_text) {
        sleeper->thin_filter = *filter;
        sleeper->thin_filter.expression = NULL;
        sleeper->thin_filter.link = 0;
        sleeper->thin_entry =
            (struct filter_index_entry){.filter = &sleeper->thin_filter, .judged = position};
        filter_index_add(&watch->thin_index, &sleeper->thin_entry);
    }
    LIST_INSERT_HEAD(&watch->sleepers, sleeper, link);
}

static void remove_sleeper(struct watch *watch, struct sleeper *sleeper)
{
    sleeper->position = GREATER(sleeper->position, watch->position);
    filter_index_remove(&watch->filter_index, &sleeper->entry);
    if (sleeper->waits_for_text)
        filter_index_remove(&watch->thin_index, &sleeper->thin_entry);
    LIST_REMOVE(sleeper, link);
}

static void wake(struct watch *watch, struct sleeper *sleeper)
{
    remove_sleeper(watch, sleeper);
    sleeper->wake(sleeper);
}

/* Woken consumers read the log themselves, so the events up to `head` need no matching. */
static void wake_all(struct watch *watch, uint64_t head)
{
    pthread_mutex_lock(&watch->lock);
    while (!LIST_EMPTY(&watch->sleepers))
        wake(watch, LIST_FIRST(&watch->sleepers));
    watch->position = GREATER(watch->position, head);
    pthread_mutex_unlock(&watch->lock);
}

/* Waking a consumer in vain is safe, since it reads the log itself. */
static bool may_pass(struct watch *watch, const struct filter *filter, uint64_t owner,
                     struct loaded_event *loaded)
{
    if (!filter->expression)
        return match_event(filter, loaded) == FILTER_PASSES;
    int64_t began_us = clock_steady_us();
    if (allowance_is_spent(&watch->allowance, owner, began_us))
        return true;
    bool passes = match_event(filter, loaded) == FILTER_PASSES;
    allowance_charge(&watch->allowance, owner, began_us);
    return passes;
}

/* `member` is where the entries of that index lie in their sleepers. */
static void wake_matching(struct watch *watch, struct filter_index *filter_index, size_t member,
                          struct loaded_event *loaded)
{
    for (struct filter_index_entry *entry = filter_index_find(filter_index, loaded), *next; entry;
         entry = next) {
        next = entry->next;
        struct sleeper *sleeper = (struct sleeper *)((char *)entry - member);
        if (may_pass(watch, entry->filter, sleeper->owner, loaded))
            wake(watch, sleeper);
    }
}

/* False if the next event cannot be read. */
static bool match_next(struct watch *watch, struct txn *txn, struct loaded_event *loaded)
{
    pthread_mutex_lock(&watch->lock);
    bool empty = !watch->filter_index.count, needs_words = watch->filter_index.on_words;
    if (empty)
        watch->position = txn_totals(txn)->head;
    pthread_mutex_unlock(&watch->lock);
    if (empty)
        return true;

    /* The slow part comes before the lock, which the event loop takes too. */
    if (!loaded_event_load(loaded, txn, watch->position + 1))
        return false;
    if (needs_words)
        loaded_event_words(loaded);

    pthread_mutex_lock(&watch->lock);
    wake_matching(watch, &watch->filter_index, offsetof(struct sleeper, entry), loaded);
    if (watch->thin_index.count && item_awaits_poll(&loaded->item))
        wake_matching(watch, &watch->thin_index, offsetof(struct sleeper, thin_entry), loaded);
    struct error error;
    bool sound = txn_is_sound(txn, &error);
    watch->position += sound;
    pthread_mutex_unlock(&watch->lock);
    return sound;
}

/* Whether there is more. */
static bool match_some(struct watch *watch, struct loaded_event *loaded)
{
    bool revoked = atomic_exchange(&watch->token_revoked, false);
    struct txn *txn = store_read(watch->store);
    uint64_t head = txn_totals(txn)->head;
    if (revoked)
        wake_all(watch, head);
    for (size_t i = 0; i < EVENTS_PER_SNAPSHOT && watch->position < head; i++)
        if (!match_next(watch, txn, loaded))
            wake_all(watch, head);
    txn_end(txn);
    return watch->position < head;
}

static void *run(void *argument)
{
    struct watch *watch = argument;
    do {
        struct loaded_event loaded = {0};
        if (match_some(watch, &loaded))
            wakeup_signal(&watch->wakeup);
        loaded_event_free(&loaded);
    } while (wakeup_wait(&watch->wakeup, HOUR));
    return NULL;
}

static void on_change(struct store_watcher *watcher, unsigned changes)
{
    struct watch *watch = CONTAINER_OF(watcher, struct watch, watcher);
    if (changes & CHANGED_TOKENS)
        watch->token_revoked = true;
    if (changes & (CHANGED_LOG | CHANGED_TOKENS))
        wakeup_signal(&watch->wakeup);
}

struct watch *watch_start(struct store *store)
{
    struct watch *watch = memory_zeroed(sizeof *watch);
    watch->store = store;
    watch->watcher.changed = on_change;
    wakeup_init(&watch->wakeup);
    pthread_mutex_init(&watch->lock, NULL);
    store_watch(store, &watch->watcher);

    struct txn *txn = store_read(store);
    watch->position = txn_totals(txn)->head;
    txn_end(txn);
    watch->thread = thread_start("watch", run, watch);
    return watch;
}

void watch_stop(struct watch *watch)
{
    store_unwatch(watch->store, &watch->watcher);
    wakeup_close(&watch->wakeup);
    pthread_join(watch->thread, NULL);
    filter_index_free(&watch->filter_index);
    filter_index_free(&watch->thin_index);
    pthread_mutex_destroy(&watch->lock);
    wakeup_destroy(&watch->wakeup);
    free(watch);
}

bool watch_sleep(struct watch *watch, struct sleeper *sleeper, const struct filter *filter, uint64_t position)
{
    pthread_mutex_lock(&watch->lock);
    bool in_time = position >= watch->position;
    if (in_time)
        add_sleeper(watch, sleeper, filter, position);
    pthread_mutex_unlock(&watch->lock);
    return in_time;
}

uint64_t watch_leave(struct watch *watch, struct sleeper *sleeper)
{
    pthread_mutex_lock(&watch->lock);
    if (sleeper->entry.links)
        remove_sleeper(watch, sleeper);
    pthread_mutex_unlock(&watch->lock);
    return sleeper->position;
}
