#include "server/http/core.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/owner.h"

static const char *trimmed(struct request *request, const char *value)
{
    struct bytes whole = bytes_of(value), text = bytes_trim(whole);
    return text.size == whole.size ? whole.data : arena_string(&request->arena, text);
}

const char *request_header(struct request *request, const char *name)
{
    const char *value =
        MHD_lookup_connection_value(exchange_of(request)->connection->http, MHD_HEADER_KIND, name);
    return value ? trimmed(request, value) : NULL;
}

struct bytes request_next_argument(struct request *request, const char *name, size_t *position)
{
    const struct exchange *exchange = exchange_of(request);
    while (*position < exchange->argument_count) {
        const struct name_value *argument = &exchange->arguments[(*position)++];
        if (string_equal(argument->name, name))
            return argument->value;
    }
    return (struct bytes){0};
}

struct bytes request_argument(struct request *request, const char *name)
{
    return request_next_argument(request, name, &(size_t){0});
}

struct author request_author(const struct request *request)
{
    const struct access *access = &request->access;
    return (struct author){access->token != 0, access->hash, request->subscriber, access->purges};
}

void request_submit(struct request *request, const struct command_type *type, const void *command,
                    command_done *done, void *context)
{
    struct author author = request_author(request);
    struct buffer encoded = {0};
    author_encode(&encoded, &author);
    store_submit_as(request->app->store, request_owner(request), buffer_bytes(&encoded), type, command, done,
                    context);
    buffer_free(&encoded);
}

uint64_t request_owner(struct request *request)
{
    const struct access *access = &request->access;
    return access->scope == SCOPE_NONE ? exchange_of(request)->connection->host
                                       : owner_of_token(access->subscriber, access->token);
}

static void run_next(struct pool_job *job)
{
    struct exchange *exchange = CONTAINER_OF(job, struct exchange, job);
    exchange->next(&exchange->request);
}

static struct pool_job *job_for(struct request *request, request_handler *next)
{
    struct exchange *exchange = exchange_of(request);
    exchange->job.run = run_next;
    exchange->job.owner = request_owner(request);
    exchange->next = next;
    return &exchange->job;
}

void request_continue(struct request *request, enum pool_queue queue, request_handler *next)
{
    pool_submit(request->app->pool, queue, job_for(request, next));
}

bool request_offer(struct request *request, request_handler *next)
{
    return pool_offer(request->app->pool, job_for(request, next));
}

struct server_status server_status(struct request *request)
{
    struct server *server = exchange_of(request)->server;
    struct server_status status = {
        .connections = server->connections,
        .max_connections = server->max_connections,
        .dropped = server->dropped,
        .certificate_expires_at = server->tls ? tls_expires_at(server->tls) : 0,
    };
    for (size_t i = 0; i < STATUS_CLASSES; i++)
        status.replies[i] = server->replies[i];
    return status;
}

const char *request_base_url(struct request *request)
{
    const struct server *server = exchange_of(request)->server;
    const char *base = request->options->public_url;
    if (string_is_empty(base)) {
        const char *host = request_header(request, "Host");
        const char *given =
            arena_format(&request->arena, "%s://%s", server->tls ? "https" : "http", host ? host : "");
        struct url_address address;
        struct error error;
        base = url_canonical(&request->arena, bytes_of(given), &address, &error)
                   ? address.url
                   : server->acceptors[0].listener.address;
    }
    struct bytes trimmed = bytes_of(base);
    while (bytes_end_with(trimmed, BYTES("/")))
        trimmed.size--;
    return arena_string(&request->arena, trimmed);
}
