/* Who may hold a connection, and for how long. Whenever it is the client's turn a deadline runs, and at the
 * limit the client that has kept us waiting longest makes room. So idle or trickling sockets keep nobody out.
 */
#include "server/http/core.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    ACCEPTS_AT_ONCE = 64,
    CHECK_GAP = 100,      /* deadlines are looked at no more often */
    EVICTION_AGE = 100,   /* no client is dropped to make room before it has had this long */
    LINGER = 5000,        /* the most that a refused body is drained for */
    LEAST_BYTES_A_MS = 8, /* beyond client_timeout, a body must keep up 8 kB a second */
};

static struct connection_list *list_for(struct server *server, enum connection_phase phase)
{
    if (phase == PHASE_WORKING || phase == PHASE_DROPPED)
        return NULL;
    return phase == PHASE_SLEEPING ? &server->sleeping : &server->clients_turn;
}

static void check_by(struct server *server, int64_t when)
{
    server->next_check = LESSER(server->next_check, when);
}

void connection_enter(struct server *server, struct connection *connection, enum connection_phase phase,
                      int64_t timeout)
{
    if (connection->phase == PHASE_DROPPED)
        return;
    struct connection_list *from = list_for(server, connection->phase), *to = list_for(server, phase);
    if (from)
        TAILQ_REMOVE(from, connection, link);
    if (to)
        TAILQ_INSERT_TAIL(to, connection, link);
    if (phase == PHASE_DROPPED)
        server->connections--;

    connection->phase = phase;
    connection->since = server->now;
    connection->deadline = timeout == NEVER ? NEVER : server->now + timeout;
    check_by(server, server->stop_by ? server->now : connection->deadline);

    /* libmicrohttpd does not watch a suspended connection, so it would not see the client leave. */
    if (phase == PHASE_SLEEPING && !connection->watched)
        connection->watched = loop_watch(server, EPOLL_CTL_ADD, connection->descriptor,
                                         EPOLLRDHUP | EPOLLONESHOT, &connection->source);
}

/* A client that is making real progress also goes to the back of those that may be dropped to make room. */
void connection_extend_deadline(struct server *server, struct connection *connection, size_t bytes)
{
    int64_t earned = (int64_t)(bytes / LEAST_BYTES_A_MS);
    if (connection->phase == PHASE_DROPPED)
        return;
    connection->deadline += earned;
    if (earned >= EVICTION_AGE)
        connection_enter(server, connection, connection->phase, connection->deadline - server->now);
}

/* Whoever reads the socket next finds it ended, and frees the connection. */
static void drop(struct server *server, struct connection *connection)
{
    connection_enter(server, connection, PHASE_DROPPED, NEVER);
    shutdown(connection->descriptor, SHUT_RDWR);
}

static void forget(struct server *server, struct connection *connection)
{
    connection_enter(server, connection, PHASE_DROPPED, NEVER);
    free(connection);
}

static void end_lingering(struct server *server, struct connection *connection)
{
    loop_watch(server, EPOLL_CTL_DEL, connection->descriptor, 0, NULL);
    close(connection->descriptor);
    forget(server, connection);
}

static void drain(struct server *server, struct event_source *source)
{
    struct connection *connection = CONTAINER_OF(source, struct connection, source);
    char waste[64 * 1024];
    ssize_t size = read(connection->descriptor, waste, sizeof waste);
    if (size == 0 || (size < 0 && errno != EAGAIN) || connection->phase == PHASE_DROPPED)
        end_lingering(server, connection);
}

/* Closing a socket with unread input resets it, and a client that is still sending would lose the refusal. So
 * the socket outlives libmicrohttpd's use of it, and what else comes is thrown away for a while. */
static bool linger(struct server *server, struct connection *connection)
{
    if (!connection->unread || connection->phase == PHASE_DROPPED || server->stop_by)
        return false;
    int copy = fcntl(connection->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return false;
    if (!loop_watch(server, EPOLL_CTL_ADD, copy, EPOLLIN, &connection->source)) {
        close(copy);
        return false;
    }
    connection->descriptor = copy;
    connection->source.ready = drain;
    connection_enter(server, connection, PHASE_LINGERING, LINGER);
    return true;
}

static void note_departure(struct server *server, struct event_source *source)
{
    (void)server;
    struct connection *connection = CONTAINER_OF(source, struct connection, source);
    connection->disconnected = true;
    if (connection->phase == PHASE_SLEEPING)
        waiting_end(connection->exchange, WAKE_DISCONNECTED);
}

/* A host with IPv6 is given a whole /64, so only that half of its address counts. */
static uint64_t host_of(const struct sockaddr *peer)
{
    if (peer->sa_family == AF_INET) {
        const struct in_addr *address = &((const struct sockaddr_in *)peer)->sin_addr;
        return owner_of_host((struct bytes){(const char *)address, sizeof *address});
    }
    const struct in6_addr *address = &((const struct sockaddr_in6 *)peer)->sin6_addr;
    struct bytes whole = {(const char *)address, sizeof *address};
    return owner_of_host(IN6_IS_ADDR_V4MAPPED(address)
                             ? bytes_skip(whole, whole.size - sizeof(struct in_addr))
                             : bytes_take(whole, whole.size / 2));
}

static struct connection *welcome(struct server *server, struct MHD_Connection *http)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    *connection = (struct connection){
        .source.ready = note_departure,
        .descriptor = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .host = host_of(MHD_get_connection_info(http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr),
        .http = http,
        .phase = PHASE_WORKING,
        .public_only = server->accepting->public_only,
    };
    if (server->tls) {
        void *session = MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
        connection->certificate = tls_attach(server->tls, session);
    }
    server->connections++;
    connection_enter(server, connection, PHASE_IDLE, server->options->client_timeout);
    return connection;
}

void connections_notify(void *context, struct MHD_Connection *http, void **socket_context,
                        enum MHD_ConnectionNotificationCode code)
{
    struct server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *socket_context = welcome(server, http);
        return;
    }
    struct connection *connection = *socket_context;
    certificate_release(connection->certificate);
    if (connection->watched)
        loop_watch(server, EPOLL_CTL_DEL, connection->descriptor, 0, NULL);
    if (!linger(server, connection))
        forget(server, connection);
}

static void watch_acceptors(struct server *server, unsigned events)
{
    for (size_t i = 0; i < server->acceptor_count; i++) {
        struct acceptor *acceptor = &server->acceptors[i];
        loop_watch(server, EPOLL_CTL_MOD, acceptor->listener.descriptor, events, &acceptor->source);
    }
}

/* Newcomers wait in the kernel's queue meanwhile. */
static void pause_accepting(struct server *server)
{
    watch_acceptors(server, 0);
    server->paused_until = server->now + EVICTION_AGE;
    check_by(server, server->paused_until);
}

static struct connection *slowest_client(struct server *server)
{
    struct connection *slowest = TAILQ_FIRST(&server->clients_turn);
    return slowest && server->now - slowest->since >= EVICTION_AGE ? slowest : NULL;
}

static bool accept_one(struct server *server, struct acceptor *acceptor)
{
    bool full = server->connections >= server->max_connections;
    struct connection *slowest = slowest_client(server);
    if (full && !slowest) {
        pause_accepting(server);
        return false;
    }

    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int descriptor =
        accept4(acceptor->listener.descriptor, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0 && (errno == EAGAIN || errno == ECONNABORTED))
        return false;
    if (slowest && (full || descriptor < 0)) {
        drop(server, slowest);
        server->dropped++;
    }
    if (descriptor < 0) { /* out of descriptors or memory */
        pause_accepting(server);
        return false;
    }
    server->accepting = acceptor;
    return MHD_add_connection(server->daemon, descriptor, (struct sockaddr *)&peer, size) == MHD_YES;
}

void connections_accept(struct server *server, struct event_source *acceptor)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++)
        if (!accept_one(server, CONTAINER_OF(acceptor, struct acceptor, source)))
            break;
}

void connections_close_acceptors(struct server *server)
{
    server->paused_until = 0;
    for (size_t i = 0; i < server->acceptor_count; i++) {
        loop_watch(server, EPOLL_CTL_DEL, server->acceptors[i].listener.descriptor, 0, NULL);
        listener_close(&server->acceptors[i].listener);
    }
}

/* The reader of an event stream goes on from its cursor, so a stop need not wait for it. */
static bool is_dispensable(const struct connection *connection)
{
    const struct exchange *exchange = connection->exchange;
    return !exchange || (connection->phase == PHASE_SENDING && exchange->stream && exchange->claimed &&
                         exchange->step != STREAM_END);
}

static void check_client(struct server *server, struct connection *connection)
{
    bool late = server->now >= connection->deadline || server->out_of_time;
    if (connection->phase == PHASE_LINGERING && (late || server->stop_by)) {
        end_lingering(server, connection);
    } else if (late || (server->stop_by && is_dispensable(connection))) {
        server->dropped += connection->phase != PHASE_IDLE;
        drop(server, connection);
    } else {
        check_by(server, connection->deadline);
    }
}

static void check_sleeper(struct server *server, struct connection *connection)
{
    if (server->stop_by && !connection->exchange->told_of_stop)
        waiting_end(connection->exchange, WAKE_STOPPING);
    else if (server->now >= connection->deadline || server->out_of_time)
        waiting_end(connection->exchange, WAKE_TIMED_OUT);
    else
        check_by(server, connection->deadline);
}

void connections_check(struct server *server)
{
    server->out_of_time = server->stop_by && server->now >= server->stop_by;
    server->next_check = server->stop_by ? server->stop_by : NEVER;
    struct connection *next;
    for (struct connection *each = TAILQ_FIRST(&server->clients_turn); each; each = next) {
        next = TAILQ_NEXT(each, link);
        check_client(server, each);
    }
    for (struct connection *each = TAILQ_FIRST(&server->sleeping); each; each = next) {
        next = TAILQ_NEXT(each, link);
        check_sleeper(server, each);
    }
    if (server->paused_until > server->now) {
        check_by(server, server->paused_until);
    } else if (server->paused_until) {
        server->paused_until = 0;
        watch_acceptors(server, EPOLLIN);
    }
    server->next_check = GREATER(server->next_check, server->now + CHECK_GAP);
}
