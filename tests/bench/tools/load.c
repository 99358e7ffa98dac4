/* An HTTP load generator for 127.0.0.1, cheap enough to share two cores with what it measures. It
 * prints what it saw as JSON. Besides the options in requests.h:
 *
 *   ports=P[,P...]  the connections are shared out among these
 *   connections=64  each has one request in flight
 *   count=N, ms=N   it stops sending at whichever comes first, and then waits for the answers
 *   rate=N          start this many a second, as far as connections are free; without it, as many as can be
 *   stream=1        also follow /v1/stream, and time each one-entry push from its sending to its event */
#include "base/clock.h"
#include "base/memory.h"
#include "tests/bench/tools/options.h"
#include "tests/bench/tools/requests.h"
#include "tests/bench/tools/results.h"
#include "tests/bench/tools/text.h"

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    MILLION = 1000000,
    PATIENCE_MS = 60000,
    HEAD_SIZE = 2048,
    STREAM_READ_SIZE = 64 << 10,
};

struct connection {
    int socket; /* -1 while it is closed */
    uint16_t port;
    bool busy, blocked, closing;
    uint64_t number; /* of its request */
    struct bytes unsent;
    struct buffer scratch, received;
    unsigned status; /* 0 until the answer's head is whole */
    size_t body_left;
};

struct load {
    int epoll;
    struct requests *requests;
    struct connection *connections, **idle, stream;
    size_t connection_count, idle_count;
    uint64_t count, rate, started;
    int64_t start_us, length_us;
    struct results results;
};

static void watch(struct load *load, struct connection *connection, int operation)
{
    struct epoll_event event = {EPOLLIN | (connection->blocked ? EPOLLOUT : 0), {.ptr = connection}};
    if (epoll_ctl(load->epoll, operation, connection->socket, &event) != 0)
        err(1, "epoll_ctl");
}

static void open_connection(struct load *load, struct connection *connection)
{
    struct sockaddr_in address = {AF_INET, htons(connection->port), {htonl(INADDR_LOOPBACK)}, {0}};
    connection->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (connection->socket < 0 ||
        connect(connection->socket, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "cannot connect to port %u", connection->port);
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    connection->blocked = connection->closing = false;
    watch(load, connection, EPOLL_CTL_ADD);
}

static void close_connection(struct connection *connection)
{
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = -1;
}

/* A failure shows when the socket is next read: a server may answer and close without taking the body. */
static void send_more(struct load *load, struct connection *connection)
{
    struct bytes *unsent = &connection->unsent;
    ssize_t sent = send(connection->socket, unsent->data, unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0)
        *unsent = bytes_skip(*unsent, (size_t)sent);
    if (connection->blocked != (unsent->size > 0)) {
        connection->blocked = unsent->size > 0;
        watch(load, connection, EPOLL_CTL_MOD);
    }
}

static void start_request(struct load *load)
{
    struct connection *connection = load->idle[--load->idle_count];
    if (connection->socket < 0)
        open_connection(load, connection);
    connection->busy = true;
    connection->number = load->started++;
    connection->unsent = requests_get(load->requests, connection->number, &connection->scratch);
    load->results.sent_bytes += connection->unsent.size;
    times_add(&load->results.sent_at, clock_steady_us());
    send_more(load, connection);
}

static void end_request(struct load *load, struct connection *connection, unsigned status)
{
    struct results *results = &load->results;
    if (status == STATUS_DROPPED || connection->closing || connection->unsent.size)
        close_connection(connection);
    if (!connection->busy)
        return;
    results->statuses[status]++;
    times_add(&results->answer_times, clock_steady_us() - times_at(&results->sent_at, connection->number));
    connection->busy = false;
    connection->status = 0;
    connection->received.size = 0;
    load->idle[load->idle_count++] = connection;
}

static void parse_head(struct load *load, struct connection *connection)
{
    const char *head = buffer_string(&connection->received);
    char *end = strstr(head, "\r\n\r\n");
    if (!end)
        return;
    *end = '\0';
    connection->status = (unsigned)strtoul(head + strcspn(head, " "), NULL, 10);
    if (!connection->status || connection->status >= STATUS_LIMIT || strcasestr(head, "\ntransfer-encoding:"))
        errx(1, "cannot read this answer:\n%s", head);
    const char *length = strcasestr(head, "\ncontent-length:");
    size_t size = length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0;
    load->results.received_bytes += size;
    load->results.with_retry_after += strcasestr(head, "\nretry-after:") != NULL;
    connection->closing = strcasestr(head, "\nconnection: close");
    connection->body_left = size - (connection->received.size - (size_t)(end + 4 - head));
}

static void read_answer(struct load *load, struct connection *connection)
{
    /* MSG_TRUNC has the kernel drop the bytes without copying them. */
    bool in_body = connection->status;
    ssize_t size = in_body ? recv(connection->socket, NULL, connection->body_left, MSG_DONTWAIT | MSG_TRUNC)
                           : recv(connection->socket, buffer_reserve(&connection->received, HEAD_SIZE),
                                  HEAD_SIZE, MSG_DONTWAIT);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            end_request(load, connection, STATUS_DROPPED);
        return;
    }
    if (in_body) {
        connection->body_left -= (size_t)size;
    } else {
        connection->received.size += (size_t)size;
        parse_head(load, connection);
    }
    if (connection->status && !connection->body_left)
        end_request(load, connection, connection->status);
}

static void read_stream(struct load *load)
{
    struct buffer *received = &load->stream.received;
    ssize_t size = recv(load->stream.socket, buffer_reserve(received, STREAM_READ_SIZE), STREAM_READ_SIZE, 0);
    if (size <= 0)
        errx(1, "the stream ended");
    received->size += (size_t)size;
    int64_t now = clock_steady_us();
    struct bytes rest = buffer_bytes(received);
    while (memchr(rest.data, '\n', rest.size)) {
        const char *id = bytes_find(bytes_cut(&rest, '\n'), BYTES(TEXT_ID_PREFIX));
        uint64_t number = id ? strtoull(strchr(id + strlen(TEXT_ID_PREFIX), ':') + 1, NULL, 10) : UINT64_MAX;
        if (number < load->started)
            times_add(&load->results.stream_times, now - times_at(&load->results.sent_at, number));
    }
    memmove(received->data, rest.data, rest.size);
    received->size = rest.size;
}

/* HTTP/1.0, so that the events do not come in chunks. Returns once the server has begun to answer. */
static void open_stream(struct load *load, const char *token)
{
    struct connection *stream = &load->stream;
    stream->port = load->connections[0].port;
    open_connection(load, stream);
    buffer_format(&stream->scratch, "GET /v1/stream HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", token);
    stream->unsent = buffer_bytes(&stream->scratch);
    send_more(load, stream);
    read_stream(load);
}

/* Starts the requests that are due. Returns the milliseconds until the next, or -1 after the last. */
static int start_due(struct load *load)
{
    int64_t elapsed_us = clock_steady_us() - load->start_us;
    if (elapsed_us >= load->length_us)
        return -1;
    uint64_t due = load->rate ? (uint64_t)elapsed_us * load->rate / MILLION + 1 : UINT64_MAX;
    while (load->idle_count && load->started < LESSER(due, load->count))
        start_request(load);
    return load->started == load->count ? -1 : load->idle_count ? 1 : PATIENCE_MS;
}

static bool awaits_events(const struct load *load)
{
    return load->stream.socket >= 0 && times_count(&load->results.stream_times) < load->results.statuses[204];
}

static void run(struct load *load)
{
    for (;;) {
        int wait_ms = start_due(load);
        if (wait_ms < 0 && load->idle_count == load->connection_count && !awaits_events(load))
            return;
        struct epoll_event events[256];
        wait_ms = wait_ms < 0 ? PATIENCE_MS : wait_ms;
        int count = epoll_wait(load->epoll, events, COUNT_OF(events), wait_ms);
        if (count == 0 && wait_ms == PATIENCE_MS)
            errx(1, "no answer for a minute, with %zu awaited", load->connection_count - load->idle_count);
        for (int i = 0; i < count; i++) {
            struct connection *connection = events[i].data.ptr;
            if (connection == &load->stream)
                read_stream(load);
            else if (events[i].events == EPOLLOUT)
                send_more(load, connection);
            else
                read_answer(load, connection);
        }
    }
}

static void open_connections(struct load *load, const char *ports)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    load->connections = memory_zeroed(load->connection_count * sizeof *load->connections);
    load->idle = memory_zeroed(load->connection_count * sizeof(struct connection *));
    struct bytes rest = {0};
    for (size_t i = 0; i < load->connection_count; i++) {
        uint64_t port;
        rest = rest.size ? rest : bytes_of(ports);
        if (!bytes_to_number(bytes_cut(&rest, ','), &port) || port > UINT16_MAX)
            errx(2, "ports must be a list of port numbers");
        load->connections[i].port = (uint16_t)port;
        open_connection(load, &load->connections[i]);
        load->idle[load->idle_count++] = &load->connections[i];
    }
}

static void free_connection(struct connection *connection)
{
    close_connection(connection);
    buffer_free(&connection->scratch);
    buffer_free(&connection->received);
}

int main(int count, char **arguments)
{
    (void)count;
    struct load load = {
        .epoll = epoll_create1(0),
        .requests = requests_new(arguments),
        .stream.socket = -1,
        .connection_count = GREATER(option_number(arguments, "connections", 64), 1),
        .count = option_number(arguments, "count", UINT64_MAX),
        .rate = option_number(arguments, "rate", 0),
        .length_us = (int64_t)option_number(arguments, "ms", DAY) * 1000,
    };
    open_connections(&load, option_text(arguments, "ports"));
    if (option_number(arguments, "stream", 0))
        open_stream(&load, option_text(arguments, "token"));

    clock_t cpu = clock();
    load.start_us = clock_steady_us();
    run(&load);
    results_finish(&load.results, clock_steady_us() - load.start_us,
                   (clock() - cpu) * MILLION / CLOCKS_PER_SEC);

    for (size_t i = 0; i < load.connection_count; i++)
        free_connection(&load.connections[i]);
    free_connection(&load.stream);
    free(load.connections);
    free(load.idle);
    requests_free(load.requests);
    return 0;
}
