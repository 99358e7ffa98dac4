#include "delivery/sender.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GRACE = SECOND,         /* for attempts in flight at a stop */
    LONGEST_SLEEP = MINUTE, /* since the wall clock may jump */
    TIMER_STEP = 10,
};

TAILQ_HEAD(courier_line, courier);

struct depot {
    struct delivery *delivery;
    struct store_watcher watcher;
    pthread_t thread;
    struct bell bell;
    atomic_bool changed, closing;

    pthread_mutex_t lock;
    struct courier_line ready;
    size_t ready_count;

    struct table couriers;
    int64_t due_at; /* no courier is due sooner */
    size_t slots_taken, slots_retrying;
    struct courier_line first_attempts, retries;
};

bool depot_owns(struct store *store, uint64_t id)
{
    char name[24];
    snprintf(name, sizeof name, "%" PRIu64, id);
    return store_owns(store, bytes_of(name));
}

/* Under the lock, like the ring: once it is let go, the depot may stop. */
static void make_ready(struct courier *courier)
{
    if (courier->ready || courier->busy)
        return;
    courier->ready = true;
    TAILQ_INSERT_TAIL(&courier->depot->ready, courier, in_ready);
    courier->depot->ready_count++;
    bell_ring(&courier->depot->bell);
}

static void make_unready(struct courier *courier)
{
    if (!courier->ready)
        return;
    courier->ready = false;
    TAILQ_REMOVE(&courier->depot->ready, courier, in_ready);
    courier->depot->ready_count--;
}

void depot_wake(struct courier *courier)
{
    pthread_mutex_lock(&courier->depot->lock);
    make_ready(courier);
    pthread_mutex_unlock(&courier->depot->lock);
}

void depot_wake_at(struct courier *courier, int64_t instant)
{
    courier->due_at = instant;
    courier->depot->due_at = LESSER(courier->depot->due_at, instant);
}

void depot_begin_errand(struct courier *courier)
{
    pthread_mutex_lock(&courier->depot->lock);
    make_unready(courier);
    courier->busy = true;
    pthread_mutex_unlock(&courier->depot->lock);
}

void depot_end_errand(struct courier *courier)
{
    struct depot *depot = courier->depot;
    pthread_mutex_lock(&depot->lock);
    courier->busy = false;
    make_ready(courier);
    pthread_mutex_unlock(&depot->lock);
}

/* Retries never take more than half of the slots, which keeps the rest for endpoints that work. */
static bool has_free_slot(const struct depot *depot, bool retrying)
{
    size_t slots = depot->delivery->options.webhook_concurrency;
    return depot->slots_taken < slots && (!retrying || 2 * depot->slots_retrying < slots);
}

static void leave_line(struct courier *courier)
{
    if (courier->line)
        TAILQ_REMOVE(courier->line, courier, in_line);
    courier->line = NULL;
}

bool depot_take_slot(struct courier *courier)
{
    struct depot *depot = courier->depot;
    bool retrying = courier->failures > 0;
    if (!has_free_slot(depot, retrying)) {
        courier->line = retrying ? &depot->retries : &depot->first_attempts;
        TAILQ_INSERT_TAIL(courier->line, courier, in_line);
        return false;
    }
    depot->slots_taken++;
    depot->slots_retrying += retrying;
    return true;
}

void depot_return_slot(struct courier *courier)
{
    courier->depot->slots_taken--;
    courier->depot->slots_retrying -= courier->failures > 0;
}

static void give_turn(struct depot *depot, struct courier *courier)
{
    leave_line(courier);
    if (courier_turn(courier, depot->closing))
        return;
    pthread_mutex_lock(&depot->lock);
    make_unready(courier);
    pthread_mutex_unlock(&depot->lock);
    table_remove(&depot->couriers, courier->id);
    courier_free(courier);
}

/* Those that become ready meanwhile wait for the next round. Free slots go to those in line first. */
static void give_turns(struct depot *depot)
{
    pthread_mutex_lock(&depot->lock);
    for (size_t left = depot->ready_count; left && depot->ready_count; left--) {
        struct courier *courier = TAILQ_FIRST(&depot->ready);
        make_unready(courier);
        pthread_mutex_unlock(&depot->lock);
        give_turn(depot, courier);
        while (!TAILQ_EMPTY(&depot->retries) && has_free_slot(depot, true))
            give_turn(depot, TAILQ_FIRST(&depot->retries));
        while (!TAILQ_EMPTY(&depot->first_attempts) && has_free_slot(depot, false))
            give_turn(depot, TAILQ_FIRST(&depot->first_attempts));
        pthread_mutex_lock(&depot->lock);
    }
    pthread_mutex_unlock(&depot->lock);
}

static void hire_couriers(struct depot *depot, struct txn *txn)
{
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);) {
        if (table_get(&depot->couriers, webhook.id) ||
            !depot_owns(depot->delivery->options.store, webhook.id))
            continue;
        struct courier *courier = memory_zeroed(sizeof *courier);
        *courier = (struct courier){.depot = depot, .delivery = depot->delivery, .id = webhook.id};
        table_put(&depot->couriers, webhook.id, courier);
    }
}

/* Wakes each courier that is new, or whose webhook has changed, gone, or passed to another node. */
static void survey(struct depot *depot)
{
    struct store *store = depot->delivery->options.store;
    struct txn *txn = store_read(store);
    hire_couriers(depot, txn);
    size_t position = 0;
    struct webhook webhook;
    for (struct courier *courier; (courier = table_next(&depot->couriers, &position));)
        if (!webhooks_get(txn, courier->id, &webhook) || webhook.version != courier->version ||
            !depot_owns(store, courier->id))
            depot_wake(courier);
    struct error error;
    if (!txn_is_sound(txn, &error))
        depot->changed = true;
    txn_end(txn);
}

static void wake_those_due(struct depot *depot, int64_t now)
{
    int64_t next = now + LONGEST_SLEEP;
    size_t position = 0;
    for (struct courier *courier; (courier = table_next(&depot->couriers, &position));) {
        if (courier->due_at > now)
            next = LESSER(next, courier->due_at);
        else if (courier->due_at)
            depot_wake(courier);
    }
    depot->due_at = GREATER(next, now + TIMER_STEP);
}

static void close_down(struct depot *depot)
{
    size_t position = 0;
    for (struct courier *courier; (courier = table_next(&depot->couriers, &position));)
        depot_wake(courier);
    int64_t cancel_at = clock_steady() + GRACE;
    for (give_turns(depot); depot->couriers.count; give_turns(depot)) {
        int64_t left = cancel_at - clock_steady();
        if (left <= 0)
            net_cancel(depot->delivery->options.net, NET_WEBHOOK);
        bell_wait(&depot->bell, left > 0 ? left : GRACE);
    }
}

static void *run(void *argument)
{
    struct depot *depot = argument;
    while (!depot->closing) {
        if (atomic_exchange(&depot->changed, false))
            survey(depot);
        if (clock_now() >= depot->due_at)
            wake_those_due(depot, clock_now());
        give_turns(depot);
        bell_wait(&depot->bell, LESSER(depot->due_at - clock_now(), LONGEST_SLEEP));
    }
    close_down(depot);
    return NULL;
}

static void on_change(struct store_watcher *watcher, unsigned changes)
{
    struct depot *depot = CONTAINER_OF(watcher, struct depot, watcher);
    if (changes & (CHANGED_WEBHOOKS | CHANGED_OWNERS)) {
        depot->changed = true;
        bell_ring(&depot->bell);
    }
}

struct depot *depot_start(struct delivery *delivery)
{
    struct depot *depot = memory_zeroed(sizeof *depot);
    depot->delivery = delivery;
    depot->watcher.changed = on_change;
    depot->changed = true;
    bell_init(&depot->bell);
    pthread_mutex_init(&depot->lock, NULL);
    TAILQ_INIT(&depot->ready);
    TAILQ_INIT(&depot->first_attempts);
    TAILQ_INIT(&depot->retries);
    store_watch(delivery->options.store, &depot->watcher);
    depot->thread = thread_start("webhooks", run, depot);
    return depot;
}

void depot_stop(struct depot *depot)
{
    store_unwatch(depot->delivery->options.store, &depot->watcher);
    depot->closing = true;
    bell_ring(&depot->bell);
    pthread_join(depot->thread, NULL);
    table_free(&depot->couriers);
    pthread_mutex_destroy(&depot->lock);
    bell_destroy(&depot->bell);
    free(depot);
}
