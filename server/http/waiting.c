/* Requests that sleep: waits, and streams between their pieces. Their connections are suspended, so they cost
 * the loop nothing until they are woken, time out, lose their client or hear of the stop. */
#include "server/http/core.h"

#include "base/memory.h"

#include <poll.h>

void request_wait(struct request *request, int64_t timeout,
                  void (*resume)(struct request *request, enum wake_reason why))
{
    struct exchange *exchange = exchange_of(request);
    exchange->timeout = timeout;
    exchange->resume = resume;
    loop_post(exchange, MAIL_WAIT);
}

void request_wake(struct request *request)
{
    loop_post(exchange_of(request), MAIL_WAKE);
}

bool request_claim_stream(struct request *request)
{
    struct exchange *exchange = exchange_of(request);
    struct server *server = exchange->server;
    if (exchange->claimed)
        return true;
    exchange->stream_owner = request_owner(request);
    /* A token that is bound to no subscriber may serve all of them, so it is not held to a share. */
    bool is_tenant = !string_is_empty(request->access.subscriber);
    pthread_mutex_lock(&server->streams_lock);
    bool is_full = server->streams == server->stream_shares.limit;
    exchange->claimed =
        is_tenant ? shares_have_room(&server->stream_shares, exchange->stream_owner) : !is_full;
    if (exchange->claimed)
        shares_take(&server->stream_shares, exchange->stream_owner);
    server->streams = server->stream_shares.taken;
    pthread_mutex_unlock(&server->streams_lock);
    if (exchange->claimed)
        return true;
    if (!is_full)
        return request_fail(request, ERROR_OVERLOADED,
                            "this subscriber has its share of streams and waiting requests; close some");
    return request_fail(request, ERROR_OVERLOADED,
                        "%zu streams and waiting requests are open already; try again, or raise max-streams",
                        server->stream_shares.limit);
}

void waiting_return_stream(struct exchange *exchange)
{
    struct server *server = exchange->server;
    pthread_mutex_lock(&server->streams_lock);
    shares_return(&server->stream_shares, exchange->stream_owner);
    server->streams = server->stream_shares.taken;
    pthread_mutex_unlock(&server->streams_lock);
}

bool request_is_out_of_time(struct request *request)
{
    return exchange_of(request)->server->out_of_time;
}

/* The loop does not watch a connection while a worker has its request, so this asks the socket itself. */
bool request_is_awaited(struct request *request)
{
    struct pollfd client = {.fd = exchange_of(request)->connection->descriptor, .events = POLLRDHUP};
    if (poll(&client, 1, 0) > 0)
        return request_fail(request, ERROR_UNAVAILABLE,
                            "the client closed the connection before the answer was ready");
    return !request_is_out_of_time(request) ||
           request_fail(request, ERROR_UNAVAILABLE, "the server is stopping; try again");
}

static bool is_gone(const struct connection *connection)
{
    return connection->disconnected || connection->phase == PHASE_DROPPED;
}

void waiting_begin(struct exchange *exchange)
{
    if (exchange->woken)
        waiting_end(exchange, WAKE_SIGNALLED);
    else if (is_gone(exchange->connection))
        waiting_end(exchange, WAKE_DISCONNECTED);
    else
        connection_enter(exchange->server, exchange->connection, PHASE_SLEEPING, exchange->timeout);
}

void waiting_wake(struct exchange *exchange)
{
    exchange->woken = true;
    if (exchange->connection->phase == PHASE_SLEEPING || exchange->step == STREAM_BUSY)
        waiting_end(exchange, WAKE_SIGNALLED);
}

void waiting_end(struct exchange *exchange, enum wake_reason why)
{
    static const enum stream_step steps[] = {
        [WAKE_SIGNALLED] = STREAM_MORE,
        [WAKE_TIMED_OUT] = STREAM_MORE,
        [WAKE_DISCONNECTED] = STREAM_FAIL,
        [WAKE_STOPPING] = STREAM_END,
    };
    connection_enter(exchange->server, exchange->connection, PHASE_WORKING, NEVER);
    exchange->woken = false;
    exchange->told_of_stop |= why == WAKE_STOPPING;
    if (exchange->answered) {
        exchange->step = steps[why];
        MHD_resume_connection(exchange->connection->http);
    } else {
        exchange->resume(&exchange->request, why);
    }
}

static ssize_t take_piece(struct exchange *exchange, char *piece, size_t room)
{
    struct buffer *out = &exchange->request.out;
    size_t size = LESSER(room, out->size - exchange->sent);
    memcpy(piece, out->data + exchange->sent, size);
    exchange->sent += size;
    if (exchange->sent == out->size)
        exchange->sent = out->size = 0;
    connection_enter(exchange->server, exchange->connection, PHASE_SENDING,
                     exchange->server->options->client_timeout);
    return (ssize_t)size;
}

static ssize_t suspend_stream(struct exchange *exchange, enum connection_phase phase, int64_t timeout)
{
    connection_enter(exchange->server, exchange->connection, phase, timeout);
    MHD_suspend_connection(exchange->connection->http);
    return 0;
}

ssize_t waiting_read_stream(void *context, uint64_t position, char *piece, size_t room)
{
    (void)position;
    struct exchange *exchange = context;
    struct request *request = &exchange->request;
    for (;;) {
        if (exchange->step == STREAM_BUSY)
            return suspend_stream(exchange, PHASE_WORKING, NEVER);
        if (exchange->step == STREAM_FAIL || is_gone(exchange->connection) || exchange->server->out_of_time)
            return MHD_CONTENT_READER_END_WITH_ERROR;
        if (request->out.size)
            return take_piece(exchange, piece, room);
        if (exchange->step == STREAM_END)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (exchange->step == STREAM_IDLE && !exchange->woken) {
            buffer_free(&request->out);
            return suspend_stream(exchange, PHASE_SLEEPING, exchange->timeout ? exchange->timeout : NEVER);
        }
        /* What is produced now covers every wake-up so far, and a stale one must not end a STREAM_BUSY. */
        exchange->woken = false;
        loop_discard_mail(exchange);
        exchange->step = exchange->stream->produce(request);
    }
}
