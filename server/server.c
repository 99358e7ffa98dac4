#include "server/server.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "server/api/waiters.h"
#include "server/http/core.h"
#include "server/routes.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    SPARE_FILES = 2048, /* for fetches, name lookups and the store */
    ADDRESS_RETRY_NS = 250 * 1000 * 1000,
};

static bool wants_tls(const struct server_options *options)
{
    return !string_is_empty(options->tls_cert) || !string_is_empty(options->tls_key);
}

static bool refuse_same_port(struct error *error)
{
    return error_set(error, ERROR_INVALID, "callback-listen needs another port than listen");
}

bool server_check(const struct server_options *options, struct error *error)
{
    if (!listener_check("listen", options->listen, error))
        return false;
    if (!string_is_empty(options->callback_listen) &&
        !listener_check("callback-listen", options->callback_listen, error))
        return false;
    if (string_equal(options->listen, bytes_of(options->callback_listen).data) &&
        !bytes_end_with(bytes_of(options->listen), BYTES(":0")))
        return refuse_same_port(error);
    if (!wants_tls(options))
        return true;
    struct tls *tls = tls_open(options->tls_cert, options->tls_key, error);
    bool usable = tls != NULL;
    tls_close(tls);
    return usable;
}

static size_t raise_file_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        return limit.rlim_max;
    return limit.rlim_cur;
}

static void set_limits(struct server *server)
{
    size_t files = raise_file_limit();
    server->max_connections =
        LESSER(server->options->max_connections, files - LESSER(files / 2, SPARE_FILES));
    if (server->max_connections < server->options->max_connections)
        log_warn(server->log, "the limit on open files allows fewer connections than max-connections",
                 LOG_NUMBER("open_files", files), LOG_NUMBER("connections", server->max_connections));

    /* Streams cannot be dropped to make room, so a tenth of the connections stays out of their reach. */
    size_t reserved = (server->max_connections + 9) / 10;
    server->stream_shares.limit = LESSER(server->options->max_streams, server->max_connections - reserved);
}

size_t server_spare_files(const struct server *server)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur - server->max_connections;
}

static bool open_acceptor(struct server *server, const char *setting, const char *address, bool public_only,
                          struct error *error)
{
    struct acceptor *acceptor = &server->acceptors[server->acceptor_count++];
    *acceptor = (struct acceptor){.source.ready = connections_accept, .public_only = public_only};
    int64_t deadline = clock_steady() + server->options->address_wait;
    for (bool is_first = true;; is_first = false) {
        if (listener_open(&acceptor->listener, setting, address, server->tls ? "https" : "http", error))
            return true;
        if (!acceptor->listener.lacks_address || clock_steady() >= deadline)
            return false;
        if (is_first)
            log_warn(server->log, "waiting for the machine to get its address", LOG_TEXT("address", address));
        nanosleep(&(struct timespec){.tv_nsec = ADDRESS_RETRY_NS}, NULL);
    }
}

static bool open_acceptors(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    if (wants_tls(options)) {
        server->tls = tls_open(options->tls_cert, options->tls_key, error);
        if (!server->tls)
            return false;
    }
    if (!open_acceptor(server, "listen", options->listen, false, error))
        return false;
    if (string_is_empty(options->callback_listen) ||
        open_acceptor(server, "callback-listen", options->callback_listen, true, error))
        return true;
    /* Another program may free a port that is in use, but our own first listener never will. */
    if (error->code == ERROR_SYSTEM &&
        string_equal(strrchr(options->callback_listen, ':'), strrchr(server_address(server), ':')))
        refuse_same_port(error);
    return false;
}

struct server *server_bind(const struct server_options *options, const struct log *log, struct error *error)
{
    struct server *server = memory_zeroed(sizeof *server);
    server->options = options;
    server->log = log;
    pthread_mutex_init(&server->streams_lock, NULL);
    server->prefix = url_split(bytes_of(options->public_url)).path;
    while (bytes_end_with(server->prefix, BYTES("/")))
        server->prefix.size--;
    if (!open_acceptors(server, error)) {
        server_stop(server);
        return NULL;
    }
    set_limits(server);
    return server;
}

const char *server_address(const struct server *server)
{
    return server->acceptors[0].listener.address;
}

const char *server_callback_address(const struct server *server)
{
    return server->acceptor_count > 1 ? server->acceptors[1].listener.address : NULL;
}

bool server_start(struct server *server, const struct app *app, struct error *error)
{
    server->app = *app;
    server->routes = routes;
    server->route_count = route_count;
    server->app.waiters = waiters_start(app->store);
    server->admin_hash = crypto_sha256(bytes_of(app->admin_token));
    server->running = loop_start(server, error);
    return server->running;
}

void server_reload(struct server *server)
{
    struct error error;
    if (!server->tls)
        log_info(server->log, "nothing to reload: there is no certificate");
    else if (tls_reload(server->tls, &error))
        log_info(server->log, "certificate reloaded", LOG_TEXT("file", server->options->tls_cert));
    else
        log_error(server->log, "certificate not reloaded; the old one stays",
                  LOG_TEXT("error", error.detail));
}

void server_stop(struct server *server)
{
    if (server->running)
        loop_stop(server);
    if (server->app.waiters)
        waiters_stop(server->app.waiters);
    for (size_t i = 0; i < server->acceptor_count; i++)
        listener_close(&server->acceptors[i].listener);
    tls_close(server->tls);
    shares_free(&server->stream_shares);
    shares_free(&server->body_shares);
    pthread_mutex_destroy(&server->streams_lock);
    free(server);
}
