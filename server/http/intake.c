/* Takes a request from its headers to its handler. libmicrohttpd calls intake_step() once for the headers,
 * once for each piece of the body, once at its end, and again whenever the connection is resumed. It takes a
 * reply at the first call, after which it closes the connection, or at the end, but not in between. */
#include "server/http/core.h"

#include "base/budget.h"
#include "base/memory.h"

#include <jansson.h>
#include <stdlib.h>

enum {
    SMALL_BODY = 64 * 1024,
    BUSY_REQUESTS = 8, /* with fewer under way, handing a quick one to a worker only delays it */
};

struct framing {
    uint64_t length;
    bool chunked;
    unsigned declarations; /* headers that say where the body ends */
    bool unknown_coding;
};

static enum MHD_Result note_framing(void *context, enum MHD_ValueKind kind, const char *name,
                                    size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    struct framing *framing = context;
    struct bytes header = {name, name_size}, text = {value, value_size};
    if (bytes_equal_any_case(header, BYTES("Content-Length"))) {
        framing->declarations++;
        if (!bytes_to_number(bytes_trim(text), &framing->length))
            framing->length = UINT64_MAX;
    } else if (bytes_equal_any_case(header, BYTES("Transfer-Encoding"))) {
        framing->declarations++;
        framing->chunked = true;
        framing->unknown_coding = !bytes_equal_any_case(text, BYTES("chunked"));
    }
    return MHD_YES;
}

struct body_limit {
    size_t size;
    const char *setting;
};

static struct body_limit limit_for(const struct exchange *exchange)
{
    const struct server_options *options = exchange->server->options;
    const struct body_limit limits[] = {
        [BODY_JSON] = {options->max_body, "max-body-size"},
        [BODY_OPML] = {options->max_opml, "max-opml-size"},
        [BODY_PUSH] = {options->max_push, "max-push-size"},
    };
    return limits[exchange->route->body];
}

static void release_body(struct exchange *exchange)
{
    budget_return(exchange->server->app.budget, exchange->body.size);
    shares_subtract(&exchange->server->body_shares, exchange->body_account, exchange->body.size);
    buffer_free(&exchange->body);
}

static bool check_size(struct exchange *exchange, uint64_t size)
{
    struct body_limit limit = limit_for(exchange);
    if (size <= limit.size)
        return true;
    if (exchange->route->body == BODY_PUSH)
        exchange->request.oversized = true;
    else
        request_fail(&exchange->request, ERROR_TOO_LARGE,
                     "the body is larger than the limit of %zu bytes (%s)", limit.size, limit.setting);
    return false;
}

/* An owner's small bodies are counted apart from its large ones. Behind a proxy all hubs and strangers are
 * one owner, and large bodies must not crowd out ordinary pushes there either. */
static uint64_t account_for(struct exchange *exchange, size_t size)
{
    return request_owner(&exchange->request) + (size > SMALL_BODY);
}

/* Large bodies leave an eighth of the budget to ordinary pushes, and an owner with several bodies leaves as
 * much free as it holds. A body that is alone always fits. */
static bool check_budget(struct exchange *exchange, size_t more)
{
    const struct budget *budget = exchange->server->app.budget;
    size_t used = budget->used, so_far = exchange->body.size, size = so_far + more;
    size_t limit = size > SMALL_BODY ? budget->limit - budget->limit / 8 : budget->limit;
    if (used == so_far)
        return true;
    if (used + more > limit)
        return request_fail(&exchange->request, ERROR_OVERLOADED,
                            "too many request bodies are in memory at once; try again");
    uint64_t account = account_for(exchange, size);
    size_t in_others = shares_held(&exchange->server->body_shares, account) -
                       (account == exchange->body_account ? so_far : 0);
    return !in_others || in_others + size <= limit - used - more ||
           request_fail(&exchange->request, ERROR_OVERLOADED,
                        "this caller's bodies have its share of body-memory; send fewer at once");
}

static void charge_body(struct exchange *exchange, size_t more)
{
    struct server *server = exchange->server;
    size_t size = exchange->body.size + more;
    budget_overdraw(server->app.budget, more);
    shares_subtract(&server->body_shares, exchange->body_account, exchange->body.size);
    exchange->body_account = account_for(exchange, size);
    shares_add(&server->body_shares, exchange->body_account, size);
}

static void take_upload(struct exchange *exchange, struct bytes piece)
{
    if (exchange->request.error.code || exchange->request.oversized)
        return;
    if (!check_size(exchange, exchange->body.size + piece.size) || !check_budget(exchange, piece.size)) {
        release_body(exchange);
        return;
    }
    charge_body(exchange, piece.size);
    buffer_add_piece(&exchange->body, piece, exchange->announced_size);
    connection_extend_deadline(exchange->server, exchange->connection, piece.size);
}

static bool admit_body(struct exchange *exchange, const struct framing *framing)
{
    struct request *request = &exchange->request;
    const struct route *route = exchange->route;
    if (route->body != BODY_PUSH) {
        const char *coding = request_header(request, "Content-Encoding");
        if (coding && !bytes_equal_any_case(bytes_of(coding), BYTES("identity")))
            return request_fail(request, ERROR_INVALID, "send the body as it is, without a Content-Encoding");
    }
    if (route->admit && (framing->chunked || framing->length > SMALL_BODY))
        route->admit(request);
    if (request->error.code || !check_size(exchange, framing->length) ||
        !check_budget(exchange, framing->length))
        return false;
    exchange->announced_size = framing->length;
    return true;
}

static bool is_busy(const struct server *server)
{
    return server->exchanges + server->ended_this_turn >= server->streams + BUSY_REQUESTS;
}

static void call_handler(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    if (!exchange->answered && exchange->body.size)
        admission_check_again(request);
    if (exchange->answered || request_refused(request))
        return;
    if (exchange->body.size)
        request->body = (struct bytes){buffer_string(&exchange->body), exchange->body.size};
    const struct route *route = exchange->route;
    if (!route->quick)
        request_continue(request, POOL_URGENT, route->handle);
    else if (!is_busy(exchange->server) || !request_offer(request, route->handle))
        route->handle(request);
}

static enum MHD_Result suspend(struct exchange *exchange, enum request_stage stage)
{
    exchange->stage = stage;
    connection_enter(exchange->server, exchange->connection, PHASE_WORKING, NEVER);
    MHD_suspend_connection(exchange->connection->http);
    return MHD_YES;
}

static enum MHD_Result dispatch(struct exchange *exchange)
{
    struct server *server = exchange->server;
    server->handling = exchange;
    call_handler(exchange);
    server->handling = NULL;
    return exchange->answered ? reply_send(exchange) : suspend(exchange, STAGE_HANDLER);
}

static void on_caught_up(struct catch_up *catch_up, enum freshness freshness)
{
    struct exchange *exchange = CONTAINER_OF(catch_up, struct exchange, catch_up);
    exchange->freshness = freshness;
    loop_post(exchange, MAIL_CAUGHT_UP);
}

/* The request is judged afresh afterwards: its token may have been made, or revoked, on another node. */
static enum MHD_Result catch_up(struct exchange *exchange)
{
    exchange->request.error.code = ERROR_NONE;
    exchange->request.access = (struct access){0};
    exchange->argument_count = 0;
    exchange->catch_up.done = on_caught_up;
    cluster_catch_up(exchange->server->app.cluster, &exchange->catch_up);
    return suspend(exchange, STAGE_CATCHING_UP);
}

static bool admit_headers(struct exchange *exchange, const struct framing *framing, const char *method,
                          const char *path)
{
    if (framing->declarations > 1 || framing->unknown_coding)
        return request_fail(&exchange->request, ERROR_INVALID,
                            "send either one Content-Length or \"Transfer-Encoding: chunked\"");
    if (exchange->freshness == FRESHNESS_BEHIND)
        return request_fail(&exchange->request, ERROR_UNAVAILABLE,
                            "this node is behind the cluster; try again, or ask another node");
    exchange->server->handling = exchange;
    bool admitted = admission_check(exchange, method, path);
    exchange->server->handling = NULL;
    return admitted;
}

static enum MHD_Result begin(struct exchange *exchange, const char *method, const char *path)
{
    struct server *server = exchange->server;
    struct connection *connection = exchange->connection;
    struct framing framing = {0};
    MHD_get_connection_values_n(connection->http, MHD_HEADER_KIND, note_framing, &framing);
    bool has_body = framing.chunked || framing.length || framing.declarations > 1;

    bool admitted = admit_headers(exchange, &framing, method, path);
    if (exchange->stage == STAGE_HEADERS && admission_needs_catch_up(exchange))
        return catch_up(exchange);
    exchange->stage = STAGE_BODY;

    /* Without a body a refusal can wait for the next call, which keeps the connection open. */
    if (!has_body || (admitted && admit_body(exchange, &framing))) {
        connection_enter(server, connection, PHASE_RECEIVING, server->options->client_timeout);
        return MHD_YES;
    }
    connection->unread = true;
    return dispatch(exchange);
}

static struct exchange *new_exchange(struct server *server, struct MHD_Connection *http)
{
    struct exchange *exchange = memory_zeroed(sizeof *exchange);
    exchange->request.app = &server->app;
    exchange->request.options = server->options;
    exchange->request.parameter = "";
    exchange->request.body = BYTES("");
    exchange->server = server;
    exchange->began = server->now;
    exchange->connection = MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange->connection->exchange = exchange;
    server->exchanges++;
    return exchange;
}

enum MHD_Result intake_step(void *context, struct MHD_Connection *http, const char *path, const char *method,
                            const char *version, const char *upload, size_t *upload_size,
                            void **request_context)
{
    (void)version;
    struct exchange *exchange = *request_context;
    if (!exchange)
        *request_context = exchange = new_exchange(context, http);
    if (exchange->stage < STAGE_BODY)
        return begin(exchange, method, path);
    if (*upload_size) {
        take_upload(exchange, (struct bytes){upload, *upload_size});
        *upload_size = 0;
        return MHD_YES;
    }
    return exchange->stage == STAGE_HANDLER ? reply_send(exchange) : dispatch(exchange);
}

void intake_end(void *context, struct MHD_Connection *http, void **request_context,
                enum MHD_RequestTerminationCode code)
{
    (void)http;
    (void)code;
    struct server *server = context;
    struct exchange *exchange = *request_context;
    if (!exchange)
        return;
    *request_context = NULL;
    if (exchange->stream && exchange->stream->release)
        exchange->stream->release(&exchange->request);
    loop_discard_mail(exchange);
    exchange->connection->exchange = NULL;
    connection_enter(server, exchange->connection, PHASE_IDLE, server->options->client_timeout);

    server->exchanges--;
    server->ended_this_turn++;
    if (exchange->claimed)
        waiting_return_stream(exchange);
    release_body(exchange);
    json_decref(exchange->request.json);
    buffer_free(&exchange->request.out);
    arena_free(&exchange->request.arena);
    free(exchange);
}
