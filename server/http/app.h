/* What the HTTP server is started with: its settings, and the parts of the program that handlers use. Both
 * are filled in by cli/ and only read afterwards, from any thread. */
#pragma once

#include "base/log.h"

struct server_options {
    const char *listen;          /* HOST:PORT, [IPv6]:PORT or :PORT */
    const char *callback_listen; /* the same, for the public routes alone; may be empty */
    const char *public_url;      /* may be empty */
    const char *cors_origins;    /* each as a browser sends it, or *; separated by commas; may be empty */
    const char *tls_cert, *tls_key;

    size_t max_push, max_opml, max_body; /* bytes */
    size_t max_nesting;
    size_t max_connections;
    size_t max_streams; /* of those, event streams and long polls */

    int64_t client_timeout; /* for a request's headers to arrive, and for any stall after them */
    int64_t address_wait;   /* for an address to listen on that the machine does not have yet */
    int64_t fetch_wait;     /* how long subscribe and refresh wait for their fetch */
    int64_t stop_timeout;   /* how long server_stop() lets accepted requests run */
};

/* The parts that handlers work with. They outlive the server. */
struct app {
    const struct log *log;
    struct store *store;
    struct cluster *cluster; /* NULL for a node that is alone */
    const struct history_monitor *history;
    struct pool *pool;
    struct budget *budget;
    struct net *net;
    struct search *search; /* NULL where no index is kept */
    struct poller *poller;
    struct websub *websub;
    struct delivery *delivery;
    const struct fetcher_options *fetcher;
    const char *admin_token;
    const char *instance;    /* names this data folder in /healthz; no secret */
    struct waiters *waiters; /* the server adds this one itself */
};
