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
};

TAILQ_HEAD(sender_queue, sender);

/* Bounds the attempts in flight, and queues the senders that wait for one. */
struct slots {
    size_t taken, retrying;
    struct sender_queue first_attempts, retries;
};

/* An attempt keeps its slot while it waits for its host's limits, so a host that has limits could otherwise
 * take them all. */
struct host_share {
    size_t taken;
    struct sender_queue waiting;
};

struct webhook_dispatcher {
    struct delivery *delivery;
    struct store_watcher watcher;
    pthread_t thread;
    struct wakeup wakeup;
    atomic_bool changed, closing;

    pthread_mutex_t lock;
    struct sender_queue ready;
    size_t ready_count;

    struct table senders;
    struct table host_shares; /* of the hosts that have any slot */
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
    TAILQ_INSERT_TAIL(&sender->dispatcher->ready, sender, in_ready);
    sender->dispatcher->ready_count++;
    wakeup_signal(&sender->dispatcher->wakeup);
}

static void make_unready(struct sender *sender)
{
    if (!sender->ready)
        return;
    sender->ready = false;
    TAILQ_REMOVE(&sender->dispatcher->ready, sender, in_ready);
    sender->dispatcher->ready_count--;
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

/* Retries never take more than half of the slots, which keeps the rest for endpoints that work. */
static bool has_free_slot(const struct webhook_dispatcher *dispatcher, const struct slots *slots,
                          bool retrying)
{
    size_t limit = dispatcher->delivery->options.webhook_concurrency;
    return slots->taken < limit && (!retrying || 2 * slots->retrying < limit);
}

static struct slots *slots_of(const struct sender *sender)
{
    return sender->is_lease ? &sender->dispatcher->lease_slots : &sender->dispatcher->webhook_slots;
}

static void leave_slot_queue(struct sender *sender)
{
    if (sender->slot_queue)
        TAILQ_REMOVE(sender->slot_queue, sender, in_slot_queue);
    sender->slot_queue = NULL;
}

static bool wait_in(struct sender *sender, struct sender_queue *queue)
{
    sender->slot_queue = queue;
    TAILQ_INSERT_TAIL(queue, sender, in_slot_queue);
    return false;
}

static bool take_host_share(struct sender *sender)
{
    struct webhook_dispatcher *dispatcher = sender->dispatcher;
    struct host_share *share = table_get(&dispatcher->host_shares, sender->host);
    if (!share) {
        share = memory_zeroed(sizeof *share);
        TAILQ_INIT(&share->waiting);
        table_put(&dispatcher->host_shares, sender->host, share);
    }
    if (share->taken >= sender->host_slots)
        return wait_in(sender, &share->waiting);
    share->taken++;
    return true;
}

/* Wakes the next sender that waits for the host. That one may no longer want a slot, so the last one wakes
 * all. */
static void return_host_share(struct sender *sender)
{
    struct host_share *share = table_get(&sender->dispatcher->host_shares, sender->host);
    share->taken--;
    for (struct sender *next; (next = TAILQ_FIRST(&share->waiting));) {
        leave_slot_queue(next);
        webhook_dispatcher_wake(next);
        if (share->taken)
            break;
    }
    if (!share->taken) {
        table_remove(&sender->dispatcher->host_shares, sender->host);
        free(share);
    }
}

bool webhook_dispatcher_take_slot(struct sender *sender)
{
    struct slots *slots = slots_of(sender);
    bool retrying = sender->failures > 0;
    if (!has_free_slot(sender->dispatcher, slots, retrying))
        return wait_in(sender, retrying ? &slots->retries : &slots->first_attempts);
    if (sender->host_slots && !take_host_share(sender))
        return false;
    slots->taken++;
    slots->retrying += retrying;
    return true;
}

void webhook_dispatcher_return_slot(struct sender *sender)
{
    slots_of(sender)->taken--;
    slots_of(sender)->retrying -= sender->failures > 0;
    if (sender->host_slots)
        return_host_share(sender);
}

static void run_sender(struct webhook_dispatcher *dispatcher, struct sender *sender)
{
    leave_slot_queue(sender);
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
    while (!TAILQ_EMPTY(&slots->retries) && has_free_slot(dispatcher, slots, true))
        run_sender(dispatcher, TAILQ_FIRST(&slots->retries));
    while (!TAILQ_EMPTY(&slots->first_attempts) && has_free_slot(dispatcher, slots, false))
        run_sender(dispatcher, TAILQ_FIRST(&slots->first_attempts));
}

/* Senders that become ready meanwhile wait for the next call. A freed slot goes to a queued sender first. */
static void run_ready(struct webhook_dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->lock);
    for (size_t left = dispatcher->ready_count; left && dispatcher->ready_count; left--) {
        struct sender *sender = TAILQ_FIRST(&dispatcher->ready);
        make_unready(sender);
        pthread_mutex_unlock(&dispatcher->lock);
        run_sender(dispatcher, sender);
        fill_slots(dispatcher, &dispatcher->webhook_slots);
        fill_slots(dispatcher, &dispatcher->lease_slots);
        pthread_mutex_lock(&dispatcher->lock);
    }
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
    TAILQ_INIT(&dispatcher->ready);
    TAILQ_INIT(&dispatcher->webhook_slots.first_attempts);
    TAILQ_INIT(&dispatcher->webhook_slots.retries);
    TAILQ_INIT(&dispatcher->lease_slots.first_attempts);
    TAILQ_INIT(&dispatcher->lease_slots.retries);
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
    table_free(&dispatcher->host_shares);
    pacers_free(&dispatcher->pacers);
    pthread_mutex_destroy(&dispatcher->lock);
    wakeup_destroy(&dispatcher->wakeup);
    free(dispatcher);
}
