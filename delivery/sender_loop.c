#include "delivery/sender.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"
#include "catalog/notice.h"
#include "catalog/totals.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GRACE = SECOND,         /* for attempts in flight at a stop */
    LONGEST_SLEEP = MINUTE, /* since the wall clock may jump */
    TIMER_STEP = 10,
    LONGEST_RUN = 10, /* milliseconds of steps, before changes and timers are looked at again */
};

struct sender_loop {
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
    /* These are apart, so that strangers' callbacks cannot hold up a user's webhooks. */
    struct slots webhook_slots, registration_slots;
};

bool sender_loop_owns(struct store *store, uint64_t id)
{
    char name[24];
    snprintf(name, sizeof name, "%" PRIu64, id);
    return store_owns(store, bytes_of(name));
}

bool sender_loop_is_closing(const struct sender_loop *loop)
{
    return loop->closing;
}

struct pacers *sender_loop_pacers(struct sender_loop *loop)
{
    return &loop->pacers;
}

/* Call it under the lock. It signals under the lock too, since the loop may be freed once that is released.
 */
static void make_ready(struct sender *sender)
{
    if (sender->ready || sender->busy)
        return;
    sender->ready = true;
    turns_add(&sender->loop->ready, &sender->in_ready, sender->owner);
    wakeup_signal(&sender->loop->wakeup);
}

static void make_unready(struct sender *sender)
{
    if (!sender->ready)
        return;
    sender->ready = false;
    turns_remove(&sender->loop->ready, &sender->in_ready);
}

void sender_loop_wake(struct sender *sender)
{
    pthread_mutex_lock(&sender->loop->lock);
    make_ready(sender);
    pthread_mutex_unlock(&sender->loop->lock);
}

void sender_loop_wake_at(struct sender *sender, int64_t instant)
{
    sender->due_at = instant;
    sender->loop->due_at = LESSER(sender->loop->due_at, instant);
}

void sender_loop_begin_operation(struct sender *sender)
{
    pthread_mutex_lock(&sender->loop->lock);
    make_unready(sender);
    sender->busy = true;
    pthread_mutex_unlock(&sender->loop->lock);
}

void sender_loop_end_operation(struct sender *sender)
{
    struct sender_loop *loop = sender->loop;
    pthread_mutex_lock(&loop->lock);
    sender->busy = false;
    make_ready(sender);
    pthread_mutex_unlock(&loop->lock);
}

static struct slots *slots_of(const struct sender *sender)
{
    return sender->is_registration ? &sender->loop->registration_slots : &sender->loop->webhook_slots;
}

bool sender_loop_take_slot(struct sender *sender)
{
    return slots_take(slots_of(sender), &sender->slot);
}

static void wake_claimant(struct slot_claim *claim)
{
    sender_loop_wake(CONTAINER_OF(claim, struct sender, slot));
}

void sender_loop_return_slot(struct sender *sender)
{
    slots_return(slots_of(sender), &sender->slot, wake_claimant);
}

static void run_sender(struct sender_loop *loop, struct sender *sender)
{
    slots_withdraw(&sender->slot);
    if (sender_step(sender, loop->closing))
        return;
    pthread_mutex_lock(&loop->lock);
    make_unready(sender);
    pthread_mutex_unlock(&loop->lock);
    table_remove(&loop->senders, sender->id);
    sender_free(sender);
}

static void fill_slots(struct sender_loop *loop, struct slots *slots)
{
    for (struct slot_claim *claim; (claim = slots_next(slots));)
        run_sender(loop, CONTAINER_OF(claim, struct sender, slot));
}

/* Owners take turns, one step each. A freed slot goes to a queued sender first. */
static void run_ready(struct sender_loop *loop)
{
    int64_t until = clock_steady() + LONGEST_RUN;
    pthread_mutex_lock(&loop->lock);
    while (loop->ready.count && clock_steady() < until) {
        struct sender *sender = CONTAINER_OF(turns_first(&loop->ready), struct sender, in_ready);
        make_unready(sender);
        pthread_mutex_unlock(&loop->lock);
        run_sender(loop, sender);
        fill_slots(loop, &loop->webhook_slots);
        fill_slots(loop, &loop->registration_slots);
        pthread_mutex_lock(&loop->lock);
    }
    if (loop->ready.count)
        wakeup_signal(&loop->wakeup);
    pthread_mutex_unlock(&loop->lock);
}

static void add_senders(struct sender_loop *loop, struct txn *txn)
{
    for (struct webhook webhook = {0}; webhooks_next_or_registration(txn, webhook.id, &webhook);) {
        if (table_get(&loop->senders, webhook.id) ||
            !sender_loop_owns(loop->delivery->options.store, webhook.id))
            continue;
        table_put(&loop->senders, webhook.id, sender_new(loop, loop->delivery, &webhook));
    }
}

/* Wakes each sender that is new, or whose webhook has changed, gone, or passed to another node. */
static void sync_senders(struct sender_loop *loop)
{
    struct store *store = loop->delivery->options.store;
    struct txn *txn = store_read(store);
    if (totals_are_migrated(txn_totals(txn)))
        add_senders(loop, txn);
    size_t position = 0;
    struct webhook webhook;
    for (struct sender *sender; (sender = table_next(&loop->senders, &position));)
        if (!webhooks_get(txn, sender->id, &webhook) || webhook.version != sender->version ||
            !sender_loop_owns(store, sender->id))
            sender_loop_wake(sender);
    struct error error;
    if (!txn_is_sound(txn, &error))
        loop->changed = true;
    txn_end(txn);
}

static void wake_those_due(struct sender_loop *loop, int64_t now)
{
    int64_t next = now + LONGEST_SLEEP;
    size_t position = 0;
    for (struct sender *sender; (sender = table_next(&loop->senders, &position));) {
        if (sender->due_at > now)
            next = LESSER(next, sender->due_at);
        else if (sender->due_at)
            sender_loop_wake(sender);
    }
    loop->due_at = GREATER(next, now + TIMER_STEP);
}

static void cancel_attempts(struct sender_loop *loop)
{
    net_cancel(loop->delivery->options.net, NET_WEBHOOK);
    net_cancel(loop->delivery->options.net, NET_CALLBACK);
}

static void drain(struct sender_loop *loop)
{
    size_t position = 0;
    for (struct sender *sender; (sender = table_next(&loop->senders, &position));)
        sender_loop_wake(sender);
    int64_t cancel_at = clock_steady() + GRACE;
    for (run_ready(loop); loop->senders.count; run_ready(loop)) {
        int64_t left = cancel_at - clock_steady();
        if (left <= 0)
            cancel_attempts(loop);
        wakeup_wait(&loop->wakeup, left > 0 ? left : GRACE);
    }
}

static void *run(void *argument)
{
    struct sender_loop *loop = argument;
    while (!loop->closing) {
        if (atomic_exchange(&loop->changed, false))
            sync_senders(loop);
        if (clock_now() >= loop->due_at)
            wake_those_due(loop, clock_now());
        run_ready(loop);
        wakeup_wait(&loop->wakeup, LESSER(loop->due_at - clock_now(), LONGEST_SLEEP));
    }
    drain(loop);
    cancel_attempts(loop); /* test messages belong to no sender, and may still be in flight */
    return NULL;
}

static void on_change(struct store_watcher *watcher, unsigned changes)
{
    struct sender_loop *loop = CONTAINER_OF(watcher, struct sender_loop, watcher);
    if (changes & (CHANGED_WEBHOOKS | CHANGED_OWNERS)) {
        loop->changed = true;
        wakeup_signal(&loop->wakeup);
    }
}

struct sender_loop *sender_loop_start(struct delivery *delivery)
{
    struct sender_loop *loop = memory_zeroed(sizeof *loop);
    loop->delivery = delivery;
    loop->watcher.changed = on_change;
    loop->changed = true;
    wakeup_init(&loop->wakeup);
    pthread_mutex_init(&loop->lock, NULL);
    turns_init(&loop->ready);
    slots_init(&loop->webhook_slots, delivery->options.webhook_concurrency);
    slots_init(&loop->registration_slots, delivery->options.webhook_concurrency);
    store_watch(delivery->options.store, &loop->watcher);
    loop->thread = thread_start("webhooks", run, loop);
    return loop;
}

void sender_loop_stop(struct sender_loop *loop)
{
    store_unwatch(loop->delivery->options.store, &loop->watcher);
    loop->closing = true;
    wakeup_signal(&loop->wakeup);
    pthread_join(loop->thread, NULL);
    table_free(&loop->senders);
    turns_free(&loop->ready);
    slots_free(&loop->webhook_slots);
    slots_free(&loop->registration_slots);
    pacers_free(&loop->pacers);
    pthread_mutex_destroy(&loop->lock);
    wakeup_destroy(&loop->wakeup);
    free(loop);
}
