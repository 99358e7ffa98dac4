#include "delivery/sender.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"
#include "catalog/notice.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GRACE = SECOND,         /* for attempts in flight at a stop */
    LONGEST_SLEEP = MINUTE, /* since the wall clock may jump */
    TIMER_STEP = 10,
    LONGEST_RUN = 10, /* of steps, before changes and timers are looked at again */
};

struct webhook_dispatcher {
    struct delivery *delivery;
    struct store_watcher watcher;
    pthread_t thread;
    struct wakeup wakeup;
    atomic_bool changed, closing;

    pthread_mutex_t lock;
    struct turns ready;

    struct table senders;
    struct pacers pacers;
    int64_t due_at; /* no sender is due sooner */
    struct slots webhook_slots,
        lease_slots; /* apart, so that strangers' callbacks cannot hold up a user's webhooks */
};

bool webhook_dispatcher_owns(struct store *store, uint64_t id)
{
    char name[24];
    snprintf(name, sizeof name, "%" PRIu64, id);
    return store_owns(store, bytes_of(name));
}

bool webhook_dispatcher_is_closing(const struct webhook_dispatcher *dispatcher)
{
    return dispatcher->closing;
}

struct pacers *webhook_dispatcher_pacers(struct webhook_dispatcher *dispatcher)
{
    return &dispatcher->pacers;
}

/* Under the lock, which also covers the wake-up: once it is released, the dispatcher may be freed. */
static void make_ready(struct sender *sender)
{
    if (sender->ready || sender->busy)
        return;
    sender->ready = true;
    turns_add(&sender->dispatcher->ready, &sender->in_ready, sender->owner);
    wakeup_signal(&sender->dispatcher->wakeup);
}

static void make_unready(struct sender *sender)
{
    if (!sender->ready)
        return;
    sender->ready = false;
    turns_remove(&sender->dispatcher->ready, &sender->in_ready);
}

void webhook_dispatcher_wake(struct sender *sender)
{
    pthread_mutex_lock(&sender->dispatcher->lock);
    make_ready(sender);
    pthread_mutex_unlock(&sender->dispatcher->lock);
}

void webhook_dispatcher_wake_at(struct sender *sender, int64_t instant)
{
    sender->due_at = instant;
    sender->dispatcher->due_at = LESSER(sender->dispatcher->due_at, instant);
}

void webhook_dispatcher_begin_operation(struct sender *sender)
{
    pthread_mutex_lock(&sender->dispatcher->lock);
    make_unready(sender);
    sender->busy = true;
    pthread_mutex_unlock(&sender->dispatcher->lock);
}

void webhook_dispatcher_end_operation(struct sender *sender)
{
    struct webhook_dispatcher *dispatcher = sender->dispatcher;
    pthread_mutex_lock(&dispatcher->lock);
    sender->busy = false;
    make_ready(sender);
    pthread_mutex_unlock(&dispatcher->lock);
}

static struct slots *slots_of(const struct sender *sender)
{
    return sender->is_lease ? &sender->dispatcher->lease_slots : &sender->dispatcher->webhook_slots;
}

bool webhook_dispatcher_take_slot(struct sender *sender)
{
    return slots_take(slots_of(sender), &sender->slot);
}

static void wake_claimant(struct slot_claim *claim)
{
    webhook_dispatcher_wake(CONTAINER_OF(claim, struct sender, slot));
}

void webhook_dispatcher_return_slot(struct sender *sender)
{
    slots_return(slots_of(sender), &sender->slot, wake_claimant);
}

static void run_sender(struct webhook_dispatcher *dispatcher, struct sender *sender)
{
    slots_withdraw(&sender->slot);
    if (sender_step(sender, dispatcher->closing))
        return;
    pthread_mutex_lock(&dispatcher->lock);
    make_unready(sender);
    pthread_mutex_unlock(&dispatcher->lock);
    table_remove(&dispatcher->senders, sender->id);
    sender_free(sender);
}

static void fill_slots(struct webhook_dispatcher *dispatcher, struct slots *slots)
{
    for (struct slot_claim *claim; (claim = slots_next(slots));)
        run_sender(dispatcher, CONTAINER_OF(claim, struct sender, slot));
}

/* Owners take turns, one step each. A freed slot goes to a queued sender first. */
static void run_ready(struct webhook_dispatcher *dispatcher)
{
    int64_t until = clock_steady() + LONGEST_RUN;
    pthread_mutex_lock(&dispatcher->lock);
    while (dispatcher->ready.count && clock_steady() < until) {
        struct sender *sender = CONTAINER_OF(turns_first(&dispatcher->ready), struct sender, in_ready);
        make_unready(sender);
        pthread_mutex_unlock(&dispatcher->lock);
        run_sender(dispatcher, sender);
        fill_slots(dispatcher, &dispatcher->webhook_slots);
        fill_slots(dispatcher, &dispatcher->lease_slots);
        pthread_mutex_lock(&dispatcher->lock);
    }
    if (dispatcher->ready.count)
        wakeup_signal(&dispatcher->wakeup);
    pthread_mutex_unlock(&dispatcher->lock);
}

static void add_senders(struct webhook_dispatcher *dispatcher, struct txn *txn)
{
    for (struct webhook webhook = {0}; webhooks_next_or_lease(txn, webhook.id, &webhook);) {
        if (table_get(&dispatcher->senders, webhook.id) ||
            !webhook_dispatcher_owns(dispatcher->delivery->options.store, webhook.id))
            continue;
        table_put(&dispatcher->senders, webhook.id, sender_new(dispatcher, dispatcher->delivery, &webhook));
    }
}

/* Wakes each sender that is new, or whose webhook has changed, gone, or passed to another node. */
static void sync_senders(struct webhook_dispatcher *dispatcher)
{
    struct store *store = dispatcher->delivery->options.store;
    struct txn *txn = store_read(store);
    add_senders(dispatcher, txn);
    size_t position = 0;
    struct webhook webhook;
    for (struct sender *sender; (sender = table_next(&dispatcher->senders, &position));)
        if (!webhooks_get(txn, sender->id, &webhook) || webhook.version != sender->version ||
            !webhook_dispatcher_owns(store, sender->id))
            webhook_dispatcher_wake(sender);
    struct error error;
    if (!txn_is_sound(txn, &error))
        dispatcher->changed = true;
    txn_end(txn);
}

static void wake_those_due(struct webhook_dispatcher *dispatcher, int64_t now)
{
    int64_t next = now + LONGEST_SLEEP;
    size_t position = 0;
    for (struct sender *sender; (sender = table_next(&dispatcher->senders, &position));) {
        if (sender->due_at > now)
            next = LESSER(next, sender->due_at);
        else if (sender->due_at)
            webhook_dispatcher_wake(sender);
    }
    dispatcher->due_at = GREATER(next, now + TIMER_STEP);
}

static void cancel_attempts(struct webhook_dispatcher *dispatcher)
{
    net_cancel(dispatcher->delivery->options.net, NET_WEBHOOK);
    net_cancel(dispatcher->delivery->options.net, NET_CALLBACK);
}

static void drain(struct webhook_dispatcher *dispatcher)
{
    size_t position = 0;
    for (struct sender *sender; (sender = table_next(&dispatcher->senders, &position));)
        webhook_dispatcher_wake(sender);
    int64_t cancel_at = clock_steady() + GRACE;
    for (run_ready(dispatcher); dispatcher->senders.count; run_ready(dispatcher)) {
        int64_t left = cancel_at - clock_steady();
        if (left <= 0)
            cancel_attempts(dispatcher);
        wakeup_wait(&dispatcher->wakeup, left > 0 ? left : GRACE);
    }
}

static void *run(void *argument)
{
    struct webhook_dispatcher *dispatcher = argument;
    while (!dispatcher->closing) {
        if (atomic_exchange(&dispatcher->changed, false))
            sync_senders(dispatcher);
        if (clock_now() >= dispatcher->due_at)
            wake_those_due(dispatcher, clock_now());
        run_ready(dispatcher);
        wakeup_wait(&dispatcher->wakeup, LESSER(dispatcher->due_at - clock_now(), LONGEST_SLEEP));
    }
    drain(dispatcher);
    cancel_attempts(dispatcher); /* the tests that users have asked for */
    return NULL;
}

static void on_change(struct store_watcher *watcher, unsigned changes)
{
    struct webhook_dispatcher *dispatcher = CONTAINER_OF(watcher, struct webhook_dispatcher, watcher);
    if (changes & (CHANGED_WEBHOOKS | CHANGED_OWNERS)) {
        dispatcher->changed = true;
        wakeup_signal(&dispatcher->wakeup);
    }
}

struct webhook_dispatcher *webhook_dispatcher_start(struct delivery *delivery)
{
    struct webhook_dispatcher *dispatcher = memory_zeroed(sizeof *dispatcher);
    dispatcher->delivery = delivery;
    dispatcher->watcher.changed = on_change;
    dispatcher->changed = true;
    wakeup_init(&dispatcher->wakeup);
    pthread_mutex_init(&dispatcher->lock, NULL);
    turns_init(&dispatcher->ready);
    slots_init(&dispatcher->webhook_slots, delivery->options.webhook_concurrency);
    slots_init(&dispatcher->lease_slots, delivery->options.webhook_concurrency);
    store_watch(delivery->options.store, &dispatcher->watcher);
    dispatcher->thread = thread_start("webhooks", run, dispatcher);
    return dispatcher;
}

void webhook_dispatcher_stop(struct webhook_dispatcher *dispatcher)
{
    store_unwatch(dispatcher->delivery->options.store, &dispatcher->watcher);
    dispatcher->closing = true;
    wakeup_signal(&dispatcher->wakeup);
    pthread_join(dispatcher->thread, NULL);
    table_free(&dispatcher->senders);
    turns_free(&dispatcher->ready);
    slots_free(&dispatcher->webhook_slots);
    slots_free(&dispatcher->lease_slots);
    pacers_free(&dispatcher->pacers);
    pthread_mutex_destroy(&dispatcher->lock);
    wakeup_destroy(&dispatcher->wakeup);
    free(dispatcher);
}
