#include "server/api/waiters.h"

#include "base/memory.h"
#include "base/table.h"
#include "catalog/notice.h"

#include <pthread.h>
#include <stdlib.h>

struct waiters {
    struct store_watcher watcher;
    struct store *store;
    pthread_mutex_t lock;
    struct table by_subscription, by_feed; /* each holds chains of waiters */
};

struct waiter {
    struct request *request;
    void *state; /* the handler's, set aside meanwhile */
    request_handler *then;
    struct table *table;
    uint64_t key, ticket;
    uint64_t *same_as;

    /* Under the lock. */
    struct waiter *next;
    bool served;
};

/* Under the lock. */
static void unlink_waiter(struct waiter *waiter)
{
    struct waiter *first = table_get(waiter->table, waiter->key);
    struct waiter **link = &first;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
    if (first)
        table_put(waiter->table, waiter->key, first);
    else
        table_remove(waiter->table, waiter->key);
}

/* Under the lock. */
static void link_waiter(struct waiter *waiter)
{
    waiter->next = table_get(waiter->table, waiter->key);
    table_put(waiter->table, waiter->key, waiter);
}

static void serve(struct waiters *waiters, struct waiter *waiter, const struct notice *notice)
{
    unlink_waiter(waiter);
    if (notice->error)
        waiter->request->error = *notice->error;
    if (notice->same_as)
        *waiter->same_as = notice->same_as;
    if (notice->early) {
        waiter->table = &waiters->by_feed;
        waiter->key = notice->feed;
        link_waiter(waiter);
        return;
    }
    waiter->served = true;
    request_wake(waiter->request);
}

static void on_notice(struct store_watcher *watcher, const struct notice *notice)
{
    if (notice->kind != NOTICE_SERVED && notice->kind != NOTICE_SUBSCRIPTION)
        return;
    struct waiters *waiters = CONTAINER_OF(watcher, struct waiters, watcher);
    pthread_mutex_lock(&waiters->lock);
    struct waiter *waiter = notice->kind == NOTICE_SERVED
                                ? table_get(&waiters->by_feed, notice->feed)
                                : table_get(&waiters->by_subscription, notice->subscription);
    for (struct waiter *next; waiter; waiter = next) {
        next = waiter->next;
        if (waiter->ticket <= notice->ticket)
            serve(waiters, waiter, notice);
    }
    pthread_mutex_unlock(&waiters->lock);
}

static void resume(struct request *request, enum wake_reason why)
{
    if (why == WAKE_STOPPING) { /* a fetch that is under way gets a short while more */
        request_wait(request, request->options->stop_timeout / 3, resume);
        return;
    }
    struct waiters *waiters = request->app->waiters;
    struct waiter *waiter = request->state;
    pthread_mutex_lock(&waiters->lock);
    bool served = waiter->served;
    if (!served)
        unlink_waiter(waiter);
    pthread_mutex_unlock(&waiters->lock);

    request->state = waiter->state;
    if (!served)
        request_fail(
            request, ERROR_OVERLOADED,
            "the feed has not been fetched yet, but still will be; send the same request again later");
    request_continue(request, POOL_URGENT, waiter->then);
}

static void await(struct request *request, struct waiter wanted)
{
    struct waiters *waiters = request->app->waiters;
    struct waiter *waiter = ARENA_NEW(&request->arena, struct waiter, 1);
    *waiter = wanted;
    waiter->request = request;
    waiter->state = request->state;
    request->state = waiter;

    pthread_mutex_lock(&waiters->lock);
    link_waiter(waiter);
    pthread_mutex_unlock(&waiters->lock);
    request_wait(request, request->options->fetch_wait, resume);
}

void waiters_await_subscription(struct request *request, uint64_t subscription, uint64_t *same_as,
                                request_handler *then)
{
    struct table *table = &request->app->waiters->by_subscription;
    await(request, (struct waiter){.then = then, .table = table, .key = subscription, .same_as = same_as});
}

void waiters_await_refresh(struct request *request, uint64_t feed, uint64_t ticket, request_handler *then)
{
    struct table *table = &request->app->waiters->by_feed;
    await(request, (struct waiter){.then = then, .table = table, .key = feed, .ticket = ticket});
}

struct waiters *waiters_start(struct store *store)
{
    struct waiters *waiters = memory_zeroed(sizeof *waiters);
    waiters->watcher.noticed = on_notice;
    waiters->store = store;
    pthread_mutex_init(&waiters->lock, NULL);
    store_watch(store, &waiters->watcher);
    return waiters;
}

void waiters_stop(struct waiters *waiters)
{
    store_unwatch(waiters->store, &waiters->watcher);
    table_free(&waiters->by_subscription);
    table_free(&waiters->by_feed);
    pthread_mutex_destroy(&waiters->lock);
    free(waiters);
}
