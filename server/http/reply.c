#include "server/http/core.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"

enum {
    STREAM_BLOCK = 4096, /* the size of a piece for HTTP/1.0; a chunk fills the connection's buffer */
};

#define RETRY_AFTER_SECONDS "5"

static const unsigned statuses[ERROR_CODES] = {
    [ERROR_INVALID] = 400,      [ERROR_UNAUTHORIZED] = 401,    [ERROR_FORBIDDEN] = 403,
    [ERROR_NOT_FOUND] = 404,    [ERROR_CONFLICT] = 409,        [ERROR_TOLD_TO_WAIT] = 409,
    [ERROR_GONE] = 410,         [ERROR_TOO_LARGE] = 413,       [ERROR_NOT_A_FEED] = 422,
    [ERROR_FETCH_FAILED] = 422, [ERROR_ADDRESS_REFUSED] = 422, [ERROR_DOMAIN_BLOCKED] = 422,
    [ERROR_OVERLOADED] = 503,   [ERROR_UNAVAILABLE] = 503,     [ERROR_LIMIT_REACHED] = 403,
};

void reply_header(struct request *request, const char *name, const char *value)
{
    struct exchange *exchange = exchange_of(request);
    exchange->headers =
        arena_extend(&request->arena, exchange->headers, exchange->header_count, sizeof *exchange->headers);
    exchange->headers[exchange->header_count++] = (struct name_value){name, bytes_of(value)};
}

void reply_bytes(struct request *request, unsigned status, const char *content_type, struct bytes body)
{
    struct exchange *exchange = exchange_of(request);
    struct server *server = exchange->server;
    exchange->status = status;
    exchange->content_type = content_type;
    exchange->content = body;
    if (pthread_equal(pthread_self(), server->loop_thread) && server->handling == exchange)
        exchange->answered = true;
    else
        loop_post(exchange, MAIL_ANSWER);
}

void reply_empty(struct request *request, unsigned status)
{
    reply_bytes(request, status, NULL, BYTES(""));
}

void reply_as(struct request *request, unsigned status, const char *content_type)
{
    reply_bytes(request, status, content_type, buffer_bytes(&request->out));
}

void reply_json(struct request *request, unsigned status)
{
    buffer_add_char(&request->out, '\n');
    reply_as(request, status, "application/json");
}

void reply_stream(struct request *request, const struct stream_type *type, int64_t heartbeat)
{
    exchange_of(request)->stream = type;
    exchange_of(request)->timeout = heartbeat;
    reply_bytes(request, 200, type->content_type, BYTES(""));
}

void reply_open_problem(struct request *request, unsigned status, const char *code, const char *detail)
{
    struct buffer *out = &request->out;
    out->size = 0;
    json_open_object(out, NULL);
    json_put_string(out, "type", "about:blank");
    json_put_string(out, "title", MHD_get_reason_phrase_for(status));
    json_put_number(out, "status", status);
    json_put_string(out, "code", code);
    json_put_string(out, "detail", detail);
}

void reply_refusal(struct request *request, unsigned status, const char *code, const char *detail)
{
    if (exchange_of(request)->freshness == FRESHNESS_UNKNOWN &&
        (status == 401 || status == 404 || status == 410)) {
        status = 503;
        code = error_name(ERROR_UNAVAILABLE);
        detail = "this node does not know of that, but has no quorum to ask, so it may be wrong; try again";
    }
    reply_open_problem(request, status, code, detail);
    buffer_add_string(&request->out, "}\n");
    if (status == 500)
        log_error(request->app->log, "request failed", LOG_TEXT("error", detail));
    reply_as(request, status, PROBLEM_TYPE);
}

void reply_error_as(struct request *request, unsigned status, const struct error *error)
{
    reply_refusal(request, status, error_name(error->code), error->detail);
}

void reply_error(struct request *request, const struct error *error)
{
    reply_error_as(request, statuses[error->code] ? statuses[error->code] : 500, error);
}

__attribute__((format(printf, 3, 0))) static void set_error(struct error *error, enum error_code code,
                                                            const char *format, va_list arguments)
{
    struct buffer detail = {0};
    buffer_format_list(&detail, format, arguments);
    error_set(error, code, "%s", buffer_string(&detail));
    buffer_free(&detail);
}

void reply_problem(struct request *request, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(&request->error, code, format, arguments);
    va_end(arguments);
    reply_error(request, &request->error);
}

bool request_fail(struct request *request, enum error_code code, const char *format, ...)
{
    if (request->error.code)
        return false;
    va_list arguments;
    va_start(arguments, format);
    set_error(&request->error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool request_refused(struct request *request)
{
    if (!request->error.code)
        return false;
    reply_error(request, &request->error);
    return true;
}

void reply_from(struct request *request, struct txn *txn, unsigned status)
{
    struct error damage;
    if (!txn_is_sound(txn, &damage))
        error_set(&request->error, txn_is_open(txn) ? ERROR_SYSTEM : damage.code, "%s", damage.detail);
    txn_end(txn);
    if (!request_refused(request))
        reply_json(request, status);
}

static void add_default(struct MHD_Response *response, const char *name, const char *value)
{
    if (!MHD_get_response_header(response, name))
        MHD_add_response_header(response, name, value);
}

static struct MHD_Response *make_response(struct exchange *exchange)
{
    struct MHD_Response *response = memory_require(
        exchange->stream
            ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, waiting_read_stream, exchange,
                                                NULL)
            : MHD_create_response_from_buffer(exchange->content.size, (void *)exchange->content.data,
                                              MHD_RESPMEM_PERSISTENT));
    /* libmicrohttpd would send a last chunk even after HEAD, and the next reply would begin with it. */
    if (exchange->stream && exchange->head)
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    for (size_t i = 0; i < exchange->header_count; i++)
        MHD_add_response_header(response, exchange->headers[i].name, exchange->headers[i].value.data);
    if (exchange->content_type) {
        add_default(response, "Content-Type", exchange->content_type);
        add_default(response, "X-Content-Type-Options", "nosniff");
        add_default(response, "Cache-Control", "no-store");
    }
    if (exchange->status == 401)
        add_default(response, "WWW-Authenticate", "Bearer realm=\"tidings\"");
    if (exchange->status == 503)
        add_default(response, "Retry-After", RETRY_AFTER_SECONDS);
    if (exchange->server->stop_by)
        add_default(response, "Connection", "close");
    return response;
}

enum MHD_Result reply_send(struct exchange *exchange)
{
    struct server *server = exchange->server;
    struct connection *connection = exchange->connection;
    server->replies[exchange->status / 100]++;
    connection_enter(server, connection, PHASE_SENDING, server->options->client_timeout);
    connection_extend_deadline(server, connection, exchange->content.size);

    /* The route stands in for the path, which may hold a callback's token. */
    if (server->log->level == LOG_LEVEL_DEBUG)
        log_debug(server->log, "request",
                  LOG_TEXT("method", exchange->route ? exchange->route->method : NULL),
                  LOG_TEXT("route", exchange->route ? exchange->route->path : NULL),
                  LOG_NUMBER("status", exchange->status), LOG_NUMBER("ms", server->now - exchange->began));

    cors_add_headers(exchange);
    if (exchange->status == 204 && !exchange->header_count && !server->stop_by)
        return MHD_queue_response(connection->http, 204, server->no_content);
    struct MHD_Response *response = make_response(exchange);
    enum MHD_Result queued = MHD_queue_response(connection->http, exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}
