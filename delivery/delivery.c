#include "delivery/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "delivery/sender_loop.h"
#include "delivery/watch.h"
#include "delivery/webhooks.h"
#include "items/cache.h"

#include <stdlib.h>

enum {
    MOST_TESTS = 64,
};

struct delivery *delivery_start(const struct delivery_options *options)
{
    struct delivery *delivery = memory_zeroed(sizeof *delivery);
    delivery->options = *options;
    pthread_mutex_init(&delivery->topics_lock, NULL);
    pthread_mutex_init(&delivery->tests_lock, NULL);
    delivery->tests.limit = MOST_TESTS;
    delivery->cache = item_cache_new(options->cache_size);
    delivery->watch = watch_start(options->store);
    delivery->thin = thin_start(options->store, options->thin_wait);
    delivery->loop = sender_loop_start(delivery);
    return delivery;
}

void delivery_stop(struct delivery *delivery)
{
    if (delivery->loop)
        sender_loop_stop(delivery->loop);
    delivery->loop = NULL;
}

void delivery_free(struct delivery *delivery)
{
    thin_stop(delivery->thin);
    watch_stop(delivery->watch);
    item_cache_free(delivery->cache);
    shares_free(&delivery->tests);
    pthread_mutex_destroy(&delivery->tests_lock);
    pthread_mutex_destroy(&delivery->topics_lock);
    free(delivery);
}

const struct delivery_options *delivery_options(const struct delivery *delivery)
{
    return &delivery->options;
}

void delivery_count(struct delivery *delivery, enum consumer_kind kind, int change)
{
    delivery->consumers[kind] += change;
}

bool delivery_begin_test(struct delivery *delivery, uint64_t owner, struct error *error)
{
    pthread_mutex_lock(&delivery->tests_lock);
    bool has_room = shares_have_room(&delivery->tests, owner);
    if (has_room)
        shares_take(&delivery->tests, owner);
    pthread_mutex_unlock(&delivery->tests_lock);
    return has_room ||
           error_set(error, ERROR_OVERLOADED,
                     "too many tests of webhooks are under way; try again once yours have been answered");
}

void delivery_end_test(struct delivery *delivery, uint64_t owner)
{
    pthread_mutex_lock(&delivery->tests_lock);
    shares_return(&delivery->tests, owner);
    pthread_mutex_unlock(&delivery->tests_lock);
}

void delivery_status(struct delivery *delivery, struct delivery_status *status)
{
    *status = (struct delivery_status){
        .streams = (uint64_t)delivery->consumers[CONSUMER_STREAM],
        .long_polls = (uint64_t)delivery->consumers[CONSUMER_LONG_POLL],
        .webhook_successes = delivery->webhook_successes,
        .webhook_failures = delivery->webhook_failures,
        .webhook_skips = delivery->webhook_skips,
    };
    int64_t now = clock_now();
    struct txn *txn = store_read(delivery->options.store);
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);) {
        status->webhooks++;
        status->failing_webhooks += webhook.failures > 0 && !webhook.target.paused;
        if (webhook.batch.number &&
            !webhook.target.paused) { /* one without has nothing to deliver, or is about to have one */
            status->webhook_lag = GREATER(status->webhook_lag, txn_totals(txn)->head - webhook.position);
            status->webhook_delay = GREATER(status->webhook_delay, now - webhook.batch.staged_at);
        }
    }
    txn_end(txn);
}
