/* The WebSub subscriber: asks hubs for leases when the agenda says so, and runs the leases' timers. What hubs
 * send to the callback comes in through verification.h and push.h. */
#pragma once

#include "base/budget.h"
#include "base/log.h"
#include "base/pool.h"
#include "storage/store.h"

struct client;
struct websub;

struct websub_options {
    struct store *store;
    struct client *client;
    struct pool *pool;
    struct budget *budget; /* shared by all bodies in flight */
    const struct log *log;

    size_t push_limit; /* after decompression */
    size_t max_nesting;
    uint64_t hub_connections; /* per hub: requests in flight */
    double hub_rate;          /* ... and started per second; 0: no limit */
    int64_t hub_timeout;
};

struct websub *websub_start(const struct websub_options *options);

/* After the server has stopped, and before the client, the pool and the store. */
void websub_stop(struct websub *websub);
