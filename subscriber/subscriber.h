/* With WebSub (W3C), a hub pushes a feed's news as it appears, for as long as a lease lasts. The subscriber
 * requests and renews leases when they are due, on threads of its own. What hubs send to the callback comes
 * in through verification.h and push.h. */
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
