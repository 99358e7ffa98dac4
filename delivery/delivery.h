/* Gets items out to consumers that read at their own pace: pages, long polls, streams, webhooks and outputs.
 * A consumer is only a position in the event log and a filter, so a slow one holds no queue and no
 * transaction (consumer.h). cli/ starts and stops the module; any thread may call the rest. */
#pragma once

#include "search/query.h"
#include "storage/store.h"

struct delivery;
struct net;
struct pool;

struct search;

struct delivery_options {
    struct store *store;
    struct search *search; /* NULL if it is off */
    struct pool *pool;
    struct net *net;
    const struct log *log;

    size_t page_size;  /* a page ends with the item that passes this many bytes */
    size_t cache_size; /* for items that were served lately */
    int64_t heartbeat;
    size_t webhook_batch; /* items */
    size_t webhook_size;  /* as page_size, for a batch */
    size_t webhook_concurrency;
    int64_t webhook_timeout;
    int64_t webhook_retry_first, webhook_retry_max;
    int64_t thin_wait; /* see thin.h */
};

struct delivery *delivery_start(const struct delivery_options *options);

/* Before the HTTP client stops: ends the deliveries to webhooks. The handlers still work. */
void delivery_stop(struct delivery *delivery);

/* After the HTTP server, the client and the pool have stopped, and before the store closes. */
void delivery_free(struct delivery *delivery);

const struct delivery_options *delivery_options(const struct delivery *delivery);

enum consumer_kind {
    CONSUMER_STREAM,
    CONSUMER_LONG_POLL,
    CONSUMER_KINDS,
};

/* For the metrics: `change` is 1 when such a consumer comes, and -1 when it goes. */
void delivery_count(struct delivery *delivery, enum consumer_kind kind, int change);

/* A test of a webhook has no sending slot, but holds a connection that others may need. Fails with
 * ERROR_OVERLOADED once the owner has its share of those. */
bool delivery_begin_test(struct delivery *delivery, uint64_t owner, struct error *error);
void delivery_end_test(struct delivery *delivery, uint64_t owner);

struct delivery_status {
    uint64_t streams, long_polls;
    uint64_t webhooks, failing_webhooks;
    uint64_t webhook_lag;                         /* the most events that any webhook is behind */
    int64_t webhook_delay;                        /* how long the oldest unacknowledged batch has waited */
    uint64_t webhook_successes, webhook_failures; /* attempts since this process started */
    uint64_t webhook_skips;                       /* likewise, events that were given up */
};

void delivery_status(struct delivery *delivery, struct delivery_status *status);
