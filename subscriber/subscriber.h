/* The WebSub subscriber: asks hubs for leases when the due queue says so, and runs the leases' timers. What
 * hubs send to the callback comes in through verification.h and push.h. */
#pragma once

#include "base/pool.h"
#include "storage/store.h"

struct net;
struct websub;

struct websub_options {
    struct store *store;
    struct net *net;
    struct pool *pool;
    size_t push_limit; /* after decompression */
    size_t max_nesting;
    size_t max_redirects;
};

struct websub *websub_start(const struct websub_options *options);

/* After the server has stopped, and before the client, the pool and the store. */
void websub_stop(struct websub *websub);
