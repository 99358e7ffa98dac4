/* Keeps feeds up to date by fetching them. The poller takes due feeds from the store's due queue and
 * reports each poll to the store, so other folders ask for a poll with a command and never call it. cli/
 * owns it, and starts and stops it from the main thread. */
#pragma once

#include "base/pool.h"
#include "net/client.h"

struct poller;

/* Strings may be NULL. They and the parts must outlive the poller. */
struct poller_options {
    struct store *store;
    struct net *net;
    struct pool *pool;
    const char *contact_url;
    uint64_t concurrency; /* the client's */
    size_t max_size;      /* of a feed, after decompression */
    size_t max_nesting;
    uint64_t max_redirects;
    const char *browser_agent;   /* for domains that are set to `user_agent: "browser"` */
    const char *browser_command; /* a program, and perhaps arguments, separated by spaces */
    int64_t browser_timeout;
};

#define POLLER_BROWSER_AGENT                                                                                 \
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"

/* What poller_start() would refuse: ERROR_INVALID if the browser command cannot be run. */
bool poller_check(const struct poller_options *options, struct error *error);

struct poller *poller_start(const struct poller_options *options, struct error *error);

/* Abandons the polls under way, which stay due. Before the client, the pool and the store stop. */
void poller_stop(struct poller *poller);
