/* The HTTP server: the API, the callback and the console, on one event loop.
 *
 * Its life, all on one thread: server_bind() before anything else starts, so that a port in use leaves
 * nothing half made; server_start() when the other parts run; server_stop() before any of them stops. */
#pragma once

#include "base/error.h"
#include "base/log.h"

struct server_options {
    const char *listen;          /* HOST:PORT, [IPv6]:PORT or :PORT */
    const char *callback_listen; /* the same, for the public routes alone; may be empty */
    const char *public_url;      /* may be empty */
    const char *tls_cert, *tls_key;

    size_t max_push, max_opml, max_body; /* bytes */
    size_t max_nesting;
    size_t max_connections;
    size_t max_streams; /* of those, event streams and long polls */

    int64_t client_timeout; /* for a request's headers to arrive, and for any stall after them */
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
    struct websub *websub;
    struct delivery *delivery;
    const struct fetcher_options *fetcher;
    const char *admin_token;
    const char *instance;    /* names this data folder in /healthz; no secret */
    struct waiters *waiters; /* the server adds this one itself */
};

/* Binds the listeners, reads the certificate and raises the limit on open files. `options` must outlive the
 * server. Clients that connect before server_start() wait. */
struct server *server_bind(const struct server_options *options, const struct log *log, struct error *error);

/* Such as "http://127.0.0.1:8470", with the port that was picked. NULL if there is no callback listener. */
const char *server_address(const struct server *server);
const char *server_callback_address(const struct server *server);

/* `app` is copied. */
bool server_start(struct server *server, const struct app *app, struct error *error);

/* Reads the certificate and key again, and logs the result. If they are unusable the old ones stay. */
void server_reload(struct server *server);

/* Accepts no more, ends streams and long polls, answers what was accepted, and frees the server. It need not
 * have been started. */
void server_stop(struct server *server);

/* For `tidings check`: what server_bind() would refuse in the options, short of binding. */
bool server_check(const struct server_options *options, struct error *error);
