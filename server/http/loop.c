/* The event loop. libmicrohttpd runs inside it rather than on threads of its own, so that accepting,
 * deadlines, suspending and resuming need no lock, and a commit's many replies cost the writer one wake-up.
 */
#include "server/http/core.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 128,
    CONNECTION_MEMORY = 32 * 1024, /* for a request's line and headers, and for buffers */
};

bool loop_watch(struct server *server, int operation, int descriptor, unsigned events,
                struct event_source *source)
{
    struct epoll_event event = {.events = events, .data.ptr = source};
    return epoll_ctl(server->epoll, operation, descriptor, &event) == 0;
}

/* Signals the eventfd under the lock: once that is released, the server may have been freed. */
static void wake_and_unlock(struct inbox *inbox)
{
    if (inbox->asleep)
        eventfd_write(inbox->wakeup, 1);
    inbox->asleep = false;
    pthread_mutex_unlock(&inbox->lock);
}

void loop_post(struct exchange *exchange, enum mail mail)
{
    struct inbox *inbox = &exchange->server->inbox;
    pthread_mutex_lock(&inbox->lock);
    if (!exchange->mail) {
        TAILQ_INSERT_TAIL(&inbox->exchanges, exchange, link);
        inbox->count++;
    }
    exchange->mail |= mail;
    wake_and_unlock(inbox);
}

/* Under the lock. */
static unsigned take_mail(struct inbox *inbox, struct exchange *exchange)
{
    unsigned mail = exchange->mail;
    if (mail) {
        TAILQ_REMOVE(&inbox->exchanges, exchange, link);
        inbox->count--;
    }
    exchange->mail = 0;
    return mail;
}

void loop_discard_mail(struct exchange *exchange)
{
    struct inbox *inbox = &exchange->server->inbox;
    pthread_mutex_lock(&inbox->lock);
    take_mail(inbox, exchange);
    pthread_mutex_unlock(&inbox->lock);
}

static void deliver(struct exchange *exchange, unsigned mail)
{
    if (mail & (MAIL_ANSWER | MAIL_CAUGHT_UP)) {
        exchange->answered = mail & MAIL_ANSWER;
        MHD_resume_connection(exchange->connection->http);
        return;
    }
    if (mail & MAIL_WAKE)
        waiting_wake(exchange);
    if (mail & MAIL_WAIT)
        waiting_begin(exchange);
}

/* Mail that comes meanwhile waits for the next turn, so sockets are never starved. True if told to stop. */
static bool read_inbox(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->asleep = false;
    for (size_t count = inbox->count; count; count--) {
        struct exchange *exchange = TAILQ_FIRST(&inbox->exchanges);
        unsigned mail = take_mail(inbox, exchange);
        pthread_mutex_unlock(&inbox->lock);
        deliver(exchange, mail);
        pthread_mutex_lock(&inbox->lock);
    }
    bool stop = inbox->stop;
    pthread_mutex_unlock(&inbox->lock);
    return stop;
}

static int time_to_sleep(struct server *server)
{
    int64_t timeout = GREATER(server->next_check - server->now, 0);
    MHD_UNSIGNED_LONG_LONG theirs;
    if (MHD_get_timeout(server->daemon, &theirs) == MHD_YES && theirs < (uint64_t)timeout)
        timeout = (int64_t)theirs;

    struct inbox *inbox = &server->inbox;
    pthread_mutex_lock(&inbox->lock);
    if (inbox->count || (inbox->stop && !server->stop_by))
        timeout = 0;
    inbox->asleep = timeout > 0;
    pthread_mutex_unlock(&inbox->lock);
    return (int)LESSER(timeout, INT_MAX);
}

static void begin_stopping(struct server *server)
{
    connections_close_acceptors(server);
    MHD_run(server->daemon); /* a request that has arrived counts as accepted */
    server->stop_by = server->now + server->options->stop_timeout;
    server->next_check = server->now;
}

static void *run(void *argument)
{
    struct server *server = argument;
    server->loop_thread = pthread_self();
    while (!server->stop_by || server->exchanges || !TAILQ_EMPTY(&server->clients_turn)) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int count = epoll_wait(server->epoll, events, EVENTS_AT_ONCE, time_to_sleep(server));
        server->now = clock_steady();
        server->ended_this_turn = 0;
        bool stop = read_inbox(&server->inbox);
        for (int i = 0; i < count; i++) {
            struct event_source *source = events[i].data.ptr;
            if (source)
                source->ready(server, source);
        }
        if (stop && !server->stop_by)
            begin_stopping(server);
        if (server->now >= server->next_check)
            connections_check(server);
        MHD_run(server->daemon);
    }
    return NULL;
}

/* Paths and arguments are decoded after they have been split, so that %2F and %00 mean no harm. */
static size_t leave_escaped(void *context, struct MHD_Connection *http, char *text)
{
    (void)context;
    (void)http;
    return strlen(text);
}

/* libmicrohttpd wants a source of certificates, but is never asked: each session is given its own. */
static int offer_no_certificate(void)
{
    return -1;
}

static struct MHD_Daemon *start_daemon(struct server *server)
{
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)offer_no_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)"NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)connections_notify, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)intake_end, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, INT_MAX, NULL}, /* connections.c keeps the limit */
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, server->options->client_timeout / SECOND + 1, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {server->tls ? MHD_OPTION_ARRAY : MHD_OPTION_END, 0, tls_options},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME;
#if MHD_VERSION >= 0x01000000
    /* Otherwise it takes a connection in only at its next run: too late to count it, or know its listener. */
    flags |= MHD_USE_NO_THREAD_SAFETY;
#endif
    return MHD_start_daemon(server->tls ? flags | MHD_USE_TLS : flags, 0, NULL, NULL, intake_step, server,
                            MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

static bool watch_all(struct server *server)
{
    int theirs = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    bool watched = loop_watch(server, EPOLL_CTL_ADD, theirs, EPOLLIN, NULL) &&
                   loop_watch(server, EPOLL_CTL_ADD, server->inbox.wakeup, EPOLLIN | EPOLLET, NULL);
    for (size_t i = 0; watched && i < server->acceptor_count; i++) {
        struct acceptor *acceptor = &server->acceptors[i];
        watched =
            loop_watch(server, EPOLL_CTL_ADD, acceptor->listener.descriptor, EPOLLIN, &acceptor->source);
    }
    return watched;
}

static void release(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    MHD_destroy_response(server->no_content);
    close(server->inbox.wakeup);
    close(server->epoll);
    pthread_mutex_destroy(&server->inbox.lock);
}

bool loop_start(struct server *server, struct error *error)
{
    TAILQ_INIT(&server->clients_turn);
    TAILQ_INIT(&server->sleeping);
    TAILQ_INIT(&server->inbox.exchanges);
    pthread_mutex_init(&server->inbox.lock, NULL);
    server->next_check = NEVER;
    server->no_content = memory_require(MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
    server->inbox.wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    server->daemon = start_daemon(server);
    if (!server->daemon || !watch_all(server)) {
        error_set(error, ERROR_SYSTEM, "cannot start the HTTP server: %s", strerror(errno));
        release(server);
        return false;
    }
    server->thread = thread_start("http", run, server);
    return true;
}

void loop_stop(struct server *server)
{
    pthread_mutex_lock(&server->inbox.lock);
    server->inbox.stop = true;
    wake_and_unlock(&server->inbox);
    pthread_join(server->thread, NULL);
    release(server);
}
